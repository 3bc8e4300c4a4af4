from playwright.sync_api import expect

from annotation.projects.members import invite_member
from tests.support.factories import make_project


def test_an_invited_person_signs_up_and_finds_their_work(visit):
    project = make_project(images=3)
    page = visit(None, f"/invitations/{invite_member(project, ['annotator'])}")

    page.get_by_label("Name").fill("标注员 1")
    page.get_by_label("Password").fill("quiet-lantern-42")
    page.keyboard.press("Enter")

    expect(page.get_by_role("link", name="Annotate 3")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Name").fill("标注员 1")
    page.get_by_label("Password").fill("quiet-lantern-42")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Annotate 3")).to_be_visible()
