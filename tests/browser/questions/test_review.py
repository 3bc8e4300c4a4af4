import pytest
from playwright.sync_api import expect

from annotation.models import Answer, Flag
from questions.wordings import write
from tests.browser.workspace.driving import (
    finished,
    press,
    ready,
    reopen_last,
    saved,
    submitting,
    type_slowly,
)
from tests.questions.support import fresh, gold
from tests.support.browsing import axe_findings
from tests.support.factories import make_project, member

REVIEW = "/projects/signs/review"


@pytest.fixture
def project(live_server):
    return make_project("regions", taxonomy="advspot")


@pytest.fixture
def questions(project):
    """Return questions written by a lead, so that each lacks one acceptance."""
    lead, found = member(project, "lead", "lead"), gold(project, "OPEN", "<b>SALE</b>", "EXIT")
    texts = ("What does the top sign say?", "What is in the middle?", "Is it the exit?")
    for question, text in zip(found, texts, strict=True):
        write(question, text, lead.user, insist=True)
    return found


@pytest.fixture
def page(project, questions, visit):
    page = visit(member(project, "r1", "reviewer").user, REVIEW)
    ready(page)
    return page


def test_each_verdict_is_one_key(page, questions):
    expect(page.locator("#shapes .shape")).to_have_count(3)
    expect(page.locator("#shapes .current")).to_have_count(1)
    with submitting(page):
        press(page, "Enter")
    expect(page.locator("#answer")).to_have_text("<b>SALE</b>")
    press(page, "n")
    page.keyboard.type("It says SOLD.")
    with submitting(page):
        press(page, "Enter", "w")
    expect(page.locator("#warnings")).to_have_text("The question holds its own answer.")
    assert axe_findings(page) == []
    press(page, "x")

    finished(page)
    assert [fresh(question).state for question in questions] == [
        "accepted",
        "wrong_gold",
        "rejected",
    ]
    assert Flag.objects.get().note == "“<b>SALE</b>” It says SOLD."


def test_an_invalid_edit_stays_on_screen_until_it_is_fixed(page, questions, visits):
    press(page, "e", "Control+a")
    page.keyboard.type("Does it say open?")
    press(page, "Enter")
    expect(page.locator("#warnings")).to_have_text("The question holds its own answer.")
    expect(page.locator("#submit")).to_contain_text("Send anyway")
    assert "400" in visits.errors.pop()

    page.get_by_label("Question", exact=True).fill("What is above the others?")
    press(page, "Enter")
    expect(page.locator("#answer")).to_contain_text("SALE")
    saved(page)

    assert fresh(questions[0]).wording.text == "What is above the others?"
    assert Answer.objects.filter(assignment__stage="review").count() == 1


def test_an_unsent_edit_survives_a_reload_and_can_be_sent_despite_warnings(page, questions, visits):
    page.get_by_label("Question", exact=True).fill("Does it say open?")
    saved(page)
    page.reload()
    ready(page)

    press(page, "Enter")
    page.get_by_role("button", name="Send anyway").click()
    expect(page.locator("#answer")).to_contain_text("SALE")

    assert fresh(questions[0]).wording.warnings == ["holds-answer"]
    assert "400" in visits.errors.pop()


def test_an_accidental_verdict_can_be_revised(page, questions):
    with submitting(page):
        press(page, "x")
    press(page, "r")
    page.locator("#recent").get_by_role("button", name="Rejected").click()
    expect(page.locator("#answer")).to_have_text("OPEN")

    with submitting(page):
        press(page, "a")

    assert fresh(questions[0]).state == "accepted"


def test_typing_a_word_gives_no_verdict_and_a_double_click_gives_one(page, questions):
    for word in ("and", "what", "xerox", "max", "test", "Sale"):
        type_slowly(page, word)
        press(page, "Escape")
        expect(page.locator("#answer")).to_have_text("OPEN")
    expect(page.locator("#submit")).to_contain_text("Accept")

    page.locator("#submit").dblclick(delay=100)
    expect(page.locator("#answer")).to_contain_text("SALE")
    type_slowly(page, ["Enter", "Enter"])

    saved(page)
    assert Answer.objects.filter(assignment__stage="review").count() == 2


def test_revising_only_the_note_keeps_the_verdict(page, questions):
    with submitting(page):
        press(page, "x")
    reopen_last(page)

    with submitting(page):
        press(page, "n", *"vague", "Enter", "Enter")

    last = Answer.objects.filter(assignment__stage="review").latest("pk")
    assert (last.body["verdict"], last.note) == ("reject", "vague")


def test_checking_gold_shows_that_a_reviewer_reported_it(page, project, visit):
    with submitting(page):
        press(page, "w")

    check = visit(member(project, "judge", "adjudicator").user, "/projects/signs/check")

    expect(check.locator("#panel")).to_contain_text("A reviewer reported this gold as wrong.")
