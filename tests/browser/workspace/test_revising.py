"""Revising answers, and the notices when a revision is refused or outdates other work."""

import pytest
from playwright.sync_api import expect

from adjudication.models import Gold
from annotation.models import Assignment
from annotation.queue import answering
from tests.browser.workspace.driving import (
    decide,
    finished,
    press,
    reopen_last,
    side_with,
    submit,
    submit_nothing,
    submitting,
    type_pair,
)
from tests.browser.workspace.records import answers, bodies, short_id, shown
from tests.support.factories import answer, answer_twice, make_project, member, pairs, signed_in

pytestmark = pytest.mark.usefixtures("failed_requests")

THE, TEN, TEA = (pairs(("teh", correct)) for correct in ("the", "ten", "tea"))


def revise(name, body):
    answering.submit(Assignment.objects.get(holder__username="a2", subject__item__name=name), body)


def test_a_revision_of_only_the_note_is_stored(work):
    project = make_project(images=1)
    answer_twice(project, THE, TEN)
    page = work(project, "adjudicate")
    decide(page, "a")
    submit(page)

    reopen_last(page)
    press(page, "n", *"faint")
    submit(page)

    assert [given.note for given in answers()] == ["", "faint"]


def test_a_single_label_can_be_revised_to_nothing(work):
    page = work(make_project("labels", 1, taxonomy="revico"))
    with submitting(page):
        press(page, "2")

    reopen_last(page)
    submit_nothing(page)

    assert bodies() == [{"labels": ["letter-insertion"]}, {"labels": []}]


def test_an_unsent_revision_is_discarded_only_after_confirmation(work):
    page = work(make_project(images=2))
    submit_nothing(page)
    reopen_last(page)
    type_pair(page, "teh", "the")
    expect(page.locator("#saved")).to_have_text("Not submitted")
    question = page.get_by_role("dialog", name="Discard your changes?")

    page.locator("#actions").get_by_role("button", name="Cancel").click()
    expect(question).to_be_visible()
    press(page, "Enter", "Escape", "r")
    page.locator("#recent .choices button").click()
    question.get_by_role("button", name="Keep editing").click()
    with page.expect_event("dialog") as leaving:
        page.close(run_before_unload=True)
    leaving.value.dismiss()
    expect(page.get_by_label("Should be").first).to_have_value("the")
    press(page, "Escape", "Shift+S")
    question.get_by_role("button", name="Discard").click()

    assert shown(page) == "2.png"
    assert bodies() == [{"pairs": []}]


def test_an_adjudicator_is_told_that_the_open_image_changed_and_gets_the_new_one(work):
    project = make_project(images=1)
    answer_twice(project, THE, TEN)
    page = work(project, "adjudicate")

    revise("1.png", TEA)
    decide(page, side_with(page, "ten"))

    expect(page.locator(".message")).to_contain_text("Somebody revised an answer")
    expect(page.locator(".differences")).to_contain_text("tea")
    decide(page, side_with(page, "tea"))
    submit(page)
    expect(page.locator(".message")).to_have_count(0)
    assert Gold.objects.get().body["pairs"][0]["correct"] == "tea"


def test_a_decision_on_outdated_answers_is_reported_and_a_preloaded_image_is_replaced(work):
    project = make_project(images=2)
    for _ in range(2):
        answer_twice(project, THE, TEN)
    page = work(project, "adjudicate")
    page.route("**/draft", lambda route: route.fulfill(json={"draft_version": 0}))

    revise("1.png", THE)
    revise("2.png", TEA)
    press(page, "a", "Enter")

    messages = page.locator(".message")
    expect(messages.first).to_contain_text(f"Your answer for {short_id('1.png')} does not count.")
    expect(page.locator(".differences")).to_contain_text("tea")
    expect(messages.last).to_contain_text(short_id("2.png"))
    assert shown(page) == "2.png"


def test_a_lead_who_has_seen_the_results_is_told_that_they_cannot_revise(visit):
    project = make_project(images=1)
    lead = member(project, "me", "lead", "annotator")
    answer(member(project, "a1"), TEN)
    page = visit(lead.user, "/projects/signs/annotate")
    submit_nothing(page)
    finished(page)
    assert (
        signed_in(lead.user).get(f"/projects/signs/images/{project.items.get().key}").status_code
        == 200
    )

    reopen_last(page)
    type_pair(page, "teh", "ten")
    press(page, "Enter")

    expect(page.locator(".refusal")).to_contain_text("You have seen")
    expect(page.locator("#saved")).to_have_text("Not accepted")
    expect(page.get_by_role("button", name="Reopen")).to_be_hidden()
