from playwright.sync_api import expect

from annotation.models import Flag, Ineligibility, Membership
from annotation.projects.guidelines import revise_guidelines
from tests.browser.workspace.driving import (
    finished,
    press,
    saved,
    submit,
    submit_nothing,
    type_pair,
)
from tests.browser.workspace.records import bodies, shown
from tests.support.factories import add_images, make_project, member, pairs


def test_skipping_and_flagging_move_on(work):
    page = work(make_project(images=3))

    press(page, "Shift+F", "1", "Escape", "Enter", "Escape", "Shift+S", "Escape")
    assert shown(page) == "2.png"
    press(page, "Shift+F", "2", "Tab", *"1 blur", "Enter")
    assert shown(page) == "3.png"

    saved(page)
    assert [bar.reason for bar in Ineligibility.objects.order_by("pk")] == ["skipped", "flagged"]
    flag = Flag.objects.get()
    assert (flag.item.name, flag.reason, flag.note) == ("2.png", "unreadable", "1 blur")


def test_a_recent_answer_is_revised_and_the_open_image_keeps_its_draft(work):
    page = work(make_project(images=2))
    type_pair(page, "teh", "th")
    submit(page)
    type_pair(page, "adn", "and")

    press(page, "Escape", "r")
    expect(page.locator("#recent .choices button")).to_contain_text("teh → th")
    press(page, "1")
    assert shown(page) == "1.png"
    press(page, "j", "d", "End", "e")
    page.reload()
    expect(page.get_by_text("Revising")).to_be_visible()
    submit(page)

    assert shown(page) == "2.png"
    expect(page.get_by_label("Should be").first).to_have_value("and")
    assert bodies() == [pairs(("teh", "th")), pairs(("teh", "the"))]
    assert page.locator("#today").inner_text() == "1 today"


def test_an_empty_queue_says_why_and_can_check_again(visit):
    project = make_project()
    page = visit(member(project, "me", languages=["zh"]).user, "/projects/signs/annotate")
    assert finished(page) == "This project has no images yet."

    add_images(project, 1, language="en")
    press(page, "Enter")
    expect(page.locator("#reason")).to_contain_text("languages that are not yours")
    add_images(project, 1, language="zh")
    press(page, "Enter")

    assert shown(page) == "2.png"


def test_someone_removed_from_the_project_is_told_and_keeps_their_answer(work, failed_requests):
    project = make_project(images=1)
    page = work(project)
    type_pair(page, "teh", "the")
    saved(page)
    Membership.objects.all().delete()

    press(page, "Enter")

    assert finished(page) == "This work is no longer yours."
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_label("Should be").first).to_have_value("the")


def test_new_guidelines_arrive_with_the_next_image(work):
    project = make_project("labels", 2)
    revise_guidelines(project, "Look **twice**.")
    page = work(project)
    unread = page.locator("#unread")
    expect(unread).to_be_visible()

    press(page, "g")
    expect(page.locator("#guidelines strong")).to_have_text("twice")
    expect(page.locator("#guidelines dt").first).to_have_text("Rotated")
    expect(unread).to_be_hidden()
    press(page, "g")
    revise_guidelines(project, "Look **thrice**.")
    submit_nothing(page)

    expect(page.locator("#version")).to_have_text("version 2")
    expect(unread).to_be_visible()
