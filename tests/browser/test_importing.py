from playwright.sync_api import expect

from annotation import jobs
from annotation.models import Job, Project
from tests.support.browsing import axe_findings
from tests.support.factories import make_project, member, picture
from tests.support.tools import write


def test_a_lead_previews_a_folder_of_answers_and_imports_it(visit, tmp_path):
    project = make_project("regions", images=1)
    for name in "ana", "ben":
        write(tmp_path / "team" / name / "gt_1.txt", "40,30,240,31,239,90,41,88,OPEN")
    page = visit(member(project, "lena", "lead").user, "/projects/signs/setup/answers")
    assert axe_findings(page) == []

    page.get_by_label("Choose a folder").set_input_files(tmp_path / "team")
    expect(page.locator("output")).to_have_text("Files chosen: 2")
    page.get_by_role("button", name="Preview").click()
    page.wait_for_url("**/answers/*")
    jobs.run(Job.objects.first().pk)
    expect(page.get_by_text("cannot sign in: ana, ben.")).to_be_visible(timeout=60_000)
    assert axe_findings(page) == []

    for name in "ana", "ben":
        page.get_by_label(name).select_option(label="Not a member")
    page.get_by_role("button", name="Import as previewed").click()
    page.wait_for_url("**/answers")
    jobs.run(Job.objects.first().pk)
    expect(page.get_by_text("Answers added: 2.")).to_be_visible(timeout=60_000)
    assert project.items.get().state == "gold"


def test_a_dropped_folder_keeps_its_name_and_a_finished_job_keeps_the_next_choice(visit, tmp_path):
    project = make_project()
    for name in "cats/a.png", "cats/more/b.png", "dogs/a.png":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(picture())
    page = visit(member(project, "lena", "lead").user, "/projects/signs/setup")
    devtools = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(tmp_path / "cats")], "dragOperationsMask": 1}
    for step in "dragEnter", "dragOver", "drop":
        devtools.send(
            "Input.dispatchDragEvent", {"type": step, "x": 700, "y": 300, "data": dragged}
        )
    expect(page.locator("output")).to_have_text("Files chosen: 2")
    page.get_by_role("button", name="Import images").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible(timeout=60_000)

    page.get_by_label("Choose a folder").set_input_files(tmp_path / "dogs")
    jobs.run(Job.objects.first().pk)
    expect(page.get_by_text("Added: 2.")).to_be_visible(timeout=60_000)
    page.get_by_role("button", name="Import images").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible(timeout=60_000)
    jobs.run(Job.objects.first().pk)

    expect(page.get_by_text("3 imported")).to_be_visible(timeout=60_000)
    assert {item.name for item in project.items.all()} == {
        "cats/a.png",
        "cats/more/b.png",
        "dogs/a.png",
    }


def test_typed_guidelines_and_labels_survive_an_expired_login(visit):
    project = make_project("regions", taxonomy="advspot")
    page = visit(member(project, "lena", "lead").user, "/projects/signs/setup/guidelines")
    notice = page.get_by_text("This is what you typed earlier.")

    def save_after_signing_in_again(button):
        address, cookies = page.url, page.context.cookies()
        page.context.clear_cookies(name="sessionid")
        page.get_by_role("button", name=button, exact=True).click()
        page.wait_for_url(lambda url: "/sign-in" in url)
        page.context.add_cookies(cookies)
        page.goto(address)
        expect(notice).to_be_visible()
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.locator(".notice.success")).to_be_visible(timeout=60_000)
        expect(notice).to_be_hidden()

    page.get_by_label("Guidelines, in Markdown").fill("Box each word. \n\nSkip logos.\n")
    save_after_signing_in_again("Publish a new version")
    page.goto("/projects/signs/setup/taxonomy")
    page.get_by_role("button", name="Add a label").click()
    page.locator(".label-rows tr").last.get_by_label("Category").fill("Ink")
    page.locator(".label-rows tr").last.get_by_label("Label", exact=True).fill("Faded")
    save_after_signing_in_again("Save")

    assert project.guidelines.get().text == "Box each word. \n\nSkip logos."
    assert "faded" in Project.objects.get().taxonomy.labels
