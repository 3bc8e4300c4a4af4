"""A small study in the browser, with simulated answers, against a real `twinread serve`."""

import json
from zipfile import ZipFile

from playwright.sync_api import expect

from tests.browser.workspace import driving
from tests.browser.workspace.driving import finished, press, ready
from twinread.images import prepare

PASTE = """async (bytes) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
  document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""


class Study:
    """Of the seven `paths`, the last is much like the first. `look` is shown each new page."""

    def __init__(self, site, paths, look):
        self.site, self.lead, self.paths, self.look = site, site.lead, paths, look
        self.names = [path.name for path in paths]
        site.start_project("corrections")
        self.a1, self.a2 = (site.invite(name, "Annotator") for name in ("a1", "a2"))
        self.finder = site.invite("finder", "Annotator", "Reviewer")
        self.judge = site.invite("judge", "Adjudicator", "Reviewer")

    def collect_and_screen(self):
        self.switch_on("Screen images before they are annotated")
        finder, page = self.finder, self.a1
        finder.get_by_role("link", name="Twinread").click()
        finder.get_by_role("link", name="Add candidates").click()
        finder.get_by_label("Choose files").set_input_files(self.paths[:-1])
        finder.get_by_label("Source").fill("A walk")
        finder.get_by_role("button", name="Import images").click()
        expect(finder.get_by_text("Added: 6.")).to_be_visible()
        finder.evaluate(PASTE, list(self.paths[-1].read_bytes()))
        self.look(finder, "collect")
        finder.get_by_role("button", name="Import images").click()
        expect(finder.get_by_text("Added: 1.")).to_be_visible()

        self.work(page, "Screen")
        press(page, "l", "k", "1", "k", "x", "ArrowLeft", "k", "k", "t")
        expect(page.locator("#twin")).to_contain_text("came earlier")
        self.look(page, "screen")
        press(page, "d")
        finished(page)
        finder.goto("/")
        expect(finder.get_by_role("link", name="Annotate")).to_have_text("Annotate 0")

    def pilot(self):
        self.act_on(f"name={self.names[0]}", "Start a pilot")
        for page, correct in ((self.a1, "the"), (self.a2, "ten"), (self.finder, "the")):
            self.annotate(page, "Pilot", [correct])
        self.go("study/rounds").get_by_role("link", name="Pilot 1").click()
        expect(self.lead.locator(".figures")).to_contain_text("33.3%")
        self.look(self.lead, "pilot")
        self.lead.locator(".thumbnails a").click()
        expect(self.lead.locator(".abreast h2")).to_have_text(["a1", "a2", "finder"])
        self.look(self.lead, "pilot-image")

    def entry_test(self):
        self.act_on(f"name={self.names[4]}", "Use for practice")
        self.annotate(self.lead, "Give known answers", ["the"])
        self.go("study/quality").get_by_label("Pass mark").fill("100")
        self.press("Save")
        self.new = page = self.site.invite("new", "Annotator")
        expect(page.get_by_text("Finish the entry test first")).to_be_visible()
        self.look(page, "home")
        self.annotate(page, "Entry test", ["ten"])
        expect(page.locator("#feedback")).to_contain_text("teh → the")
        self.look(page, "feedback")
        self.go("study/quality")
        self.press("Admit")

    def annotate_in_batches(self):
        self.act_on(f"name={self.names[3]}", "Move", ("[name=batch-batch]", "Urgent"))
        self.go("study/balance").get_by_role("button", name="First").click()
        expect(self.lead.get_by_role("button", name="First", pressed=True)).to_be_visible()
        first, *_ = self.annotate(self.a1, "Annotate", [None, "the", "the", "the"])
        assert prepare(self.paths[3].read_bytes()).sha256.startswith(first)
        self.annotate(self.a2, "Annotate", [None, "ten", "the", "the"])
        self.work(self.judge, "Adjudicate")
        driving.decide(self.judge, "a")
        driving.submit(self.judge)

    def fresh_round(self):
        self.go("setup/guidelines").get_by_label("Guidelines, in").fill("Take the likeliest word.")
        self.press("Publish a new version")
        self.act_on("outcome=differed", "Start a round")
        for page in (self.a2, self.new):
            self.annotate(page, "Annotate", ["the"])
        self.look(self.go("study/rounds"), "rounds")

    def check(self):
        self.go("study/quality").get_by_label("Images", exact=True).fill("2")
        self.press("Draw")
        self.work(self.judge, "Check gold")
        for _ in range(2):
            driving.submit(self.judge)
        expect(self.go("study/quality").locator(".figures")).to_contain_text("0.0% to 65.8%")
        self.look(self.lead, "quality")
        self.act_on(f"name={self.names[1]}", "Send back", ("[name=back-note]", "Is it teh?"))
        self.work(self.judge, "Check gold")
        expect(self.judge.get_by_text("Is it teh?")).to_be_visible()
        self.look(self.judge, "sent-back")
        driving.submit(self.judge)

    def transcribe(self):
        self.switch_on("Collect oracle text")
        self.work(page := self.finder, "Transcribe")
        for _ in range(4):
            ready(page)
            expect(page.locator("#transcript")).to_be_focused()
            page.keyboard.type("Mind the gap")
            if page.locator("#errors .chip").count():
                press(page, "Control+Enter")
                expect(page.locator("#toast")).to_have_text("The text lacks “teh”.")
                page.locator("#transcript").fill("Mind teh gap")
            driving.submit(page)
        self.work(self.judge, "Proofread")
        self.look(self.judge, "proofread")
        for _ in range(4):
            driving.submit(self.judge)

    def clear_rights(self):
        self.act_on(f"name={self.names[0]}", "Set the rights", ("[name=rights-licence]", "CC0"))
        page = self.go(f"images/selected?name={self.names[1]}")
        page.get_by_label("Web address").fill("https://example.org/2")
        page.get_by_label("In a release").select_option(label="Address and hash")
        self.look(page, "selected")
        self.press("Set the rights")

        self.open_image(0).get_by_role("link", name="Black out a part").click()
        frame = page.locator(".canvas").bounding_box()
        x, y = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
        driving.drag(page, (x - 60, y - 30), (x + 60, y + 30))
        page.get_by_label("I understand").check()
        self.look(page, "black-out")
        self.press("Black out")
        expect(page.locator(".timeline")).to_contain_text("Blacked out a part")
        self.look(page, "image")
        self.open_image(2).get_by_role("link", name="Erase for good").click()
        page.get_by_label("I understand").check()
        self.press("Erase for good")
        self.look(self.go("study/rights"), "rights")

    def balance_and_release(self, folder):
        for gold, wanted in (("Something marked", "3"), ("Nothing marked", "1")):
            page = self.go("study/balance")
            page.get_by_label("Gold").select_option(label=gold)
            page.get_by_label("Wanted").fill(wanted)
            self.press("Set the target")
        page.get_by_label("Name").fill("Balanced")
        self.press("Draw a sample")
        self.look(page, "balance")
        expect(self.go("dashboard").get_by_text("1 short of 3", exact=True)).to_be_visible()
        expect(page.get_by_role("heading", name="Agreement by round")).to_be_visible()
        self.look(page, "dashboard")

        path = self.site.release("1.0.0", folder, selection="Balanced")
        expect(page.get_by_text("Images whose licence is unknown: 2.")).to_be_visible()
        self.look(page, "releases")
        self.look(self.go("study"), "funnel")
        with ZipFile(path) as archive:
            return json.loads(archive.read("benchmark.json"))

    def go(self, path):
        self.lead.goto(f"{self.site.project}/{path}")
        return self.lead

    def press(self, button):
        with self.lead.expect_event("load"):
            self.lead.get_by_role("button", name=button).click()
        expect(self.lead.locator(".notice.success")).to_be_visible()

    def switch_on(self, label):
        self.go("study").get_by_label(label).check()
        self.press("Save")

    def act_on(self, query, button, *fields):
        self.go(f"images?{query}").get_by_role("link", name="Act on these").click()
        for selector, text in fields:
            self.lead.locator(selector).fill(text)
        self.press(button)

    def open_image(self, number):
        self.go("images").get_by_role("link", name=self.names[number]).click()
        return self.lead

    @staticmethod
    def work(page, title):
        page.goto("/")
        page.locator(".work").get_by_role("link", name=title).click()
        ready(page)

    def annotate(self, page, title, corrections):
        """None is "nothing here". Returns the images' short ids, in the order that they came."""
        self.work(page, title)
        names = []
        for correct in corrections:
            names.append(ready(page))
            if correct:
                driving.type_pair(page, "teh", correct)
            (driving.submit if correct else driving.submit_nothing)(page)
        finished(page)
        return names

    def run(self, folder):
        """Returns the release's benchmark.json."""
        self.collect_and_screen()
        self.pilot()
        self.entry_test()
        self.annotate_in_batches()
        self.fresh_round()
        self.check()
        self.transcribe()
        self.clear_rights()
        return self.balance_and_release(folder)
