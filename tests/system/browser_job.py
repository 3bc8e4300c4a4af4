"""The steps of the main job in the browser, against a real `twinread serve`."""

from playwright.sync_api import expect

from twinread.kinds import KINDS


class Site:
    """A new installation. Its first admin leads the project."""

    def __init__(self, visits, address, first_link):
        self.visits, self.address = visits, address
        self.lead = self.sign_up(first_link, "lead")

    def sign_up(self, link, name):
        page = self.visits.new_page(self.address)
        page.goto(link)
        page.get_by_label("Name").fill(name)
        page.get_by_label("Password").fill("quiet-lantern-42")
        page.get_by_role("button", name="Continue").click()
        expect(page.get_by_role("heading", name="Your projects")).to_be_visible()
        return page

    def start_project(self, kind, taxonomy="", unit="any"):
        page = self.lead
        page.goto("/")
        page.get_by_role("link", name="New project").click()
        page.get_by_label("Name", exact=True).fill(kind.title())
        page.get_by_label("Short name").fill(kind)
        page.get_by_label(KINDS[kind].title).check()
        page.get_by_label("One region is").select_option(unit)
        page.get_by_label("Taxonomy").select_option(taxonomy)
        page.get_by_role("button", name="Create the project").click()
        self.project = f"/projects/{kind}"

    def upload(self, paths):
        self.lead.goto(f"{self.project}/setup")
        self.lead.get_by_label("Choose files").set_input_files(paths)
        self.lead.get_by_role("button", name="Import images").click()
        expect(self.lead.get_by_text(f"Added: {len(paths)}.")).to_be_visible()

    def invite(self, name, *roles):
        self.lead.goto(f"{self.project}/setup/members")
        self.lead.get_by_label("Annotator").uncheck()
        for role in roles:
            self.lead.get_by_label(role).check()
        self.lead.get_by_role("button", name="Add or invite").click()
        return self.sign_up(self.lead.locator(".copyable code").inner_text(), name)

    def read_kappa(self, kind):
        self.lead.goto(f"{self.project}/dashboard")
        tile = self.lead.locator(".tiles a").filter(has_text=KINDS[kind].kappa_title)
        return float(tile.locator("strong").inner_text())

    def release(self, version, folder, selection=""):
        self.lead.goto(f"{self.project}/releases")
        self.lead.get_by_label("Version").fill(version)
        if selection:
            self.lead.get_by_label("Selection").select_option(label=selection)
        self.lead.get_by_role("button", name="Freeze a release").click()
        with self.lead.expect_download() as download:
            self.lead.get_by_role("link", name="Download").click()
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path
