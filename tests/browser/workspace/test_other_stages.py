"""Polygons and unreadable regions outside annotation, and the entry test's result."""

import re

import pytest
from playwright.sync_api import expect

from adjudication.models import Gold, Recheck
from annotation.models import Assignment
from annotation.queue import answering
from questions.models import Question
from questions.wordings import write
from study import practice
from study.checks import send_back
from study.models import Practice
from tests.browser.workspace.driving import (
    add_polygon,
    add_unreadable,
    finished,
    press,
    ready,
    submit,
    submit_nothing,
)
from tests.support.browsing import axe_findings
from tests.support.factories import answer_twice, make_project, member, region

TRIANGLE = [[40, 110], [220, 100], [220, 140]]
GOLD = {
    "regions": [region("SALE", (40, 100, 220, 140)) | {"polygon": TRIANGLE}],
    "ignored": [{"box": [300, 200, 380, 230]}],
}
THREE_CORNERS = re.compile(r"^M[^L]+L[^L]+L[^L]+Z$")


@pytest.fixture
def project(live_server):
    project = make_project("regions", 1)
    answer_twice(project, GOLD)
    return project


@pytest.fixture
def newcomer(project):
    practice.add(project, [project.items.get().pk], Practice.Use.ENTRY)
    project.pass_mark = 100
    project.save()
    return member(project, "new")


def test_a_second_look_keeps_polygons_and_unreadable_regions(work, project):
    send_back(project, [project.items.get().pk])
    page = work(project, "check")

    expect(page.locator("#shapes .shape:not(.ignored) .line")).to_have_attribute("d", THREE_CORNERS)
    expect(page.locator("#submit")).to_contain_text("Confirm")
    press(page, "k", "#", *"EXIT")
    expect(page.locator("#submit")).to_contain_text("Save the fix")
    press(page, *["Control+z"] * 5)
    submit(page)

    assert (Gold.objects.current().get().body, Recheck.objects.get().changed) == (GOLD, False)


def test_a_reviewer_sees_the_polygon_and_is_told_when_the_gold_changes(
    visit, project, failed_requests
):
    write(Question.objects.get(), "What is on the flag?", member(project, "lead", "lead").user)
    page = visit(member(project, "r1", "reviewer").user, "/projects/signs/review")
    for place in ("#shapes .current .line", ".crop .line"):
        expect(page.locator(place)).to_have_attribute("d", THREE_CORNERS)
    expect(page.locator("#shapes .ignored")).to_have_count(1)

    answering.submit(Assignment.objects.get(holder__username="a2"), {"regions": []})
    press(page, "Enter")

    expect(page.locator(".message")).to_contain_text("does not count")
    finished(page)


def test_the_entry_test_leads_to_the_work_once_it_is_passed(visit, newcomer):
    page = visit(newcomer.user, "/projects/signs/annotate")
    page.get_by_role("link", name="Entry test").click()
    add_polygon(page, TRIANGLE, "SALE")
    add_unreadable(page, GOLD["ignored"][0]["box"])
    submit(page)

    feedback = page.locator("#feedback")
    expect(feedback.locator(".line").first).to_have_attribute("d", THREE_CORNERS)
    expect(feedback.locator(".ignored")).to_have_count(1)
    feedback.get_by_role("button", name="Go on").click()
    expect(page.get_by_role("heading", name="You have passed")).to_be_visible()
    expect(page.locator("#score")).to_have_text("Right answers: 1 of 1.")
    page.get_by_role("link", name="Annotate").click()
    assert "done everything" in finished(page)


def test_a_failed_entry_test_shows_the_result_and_what_follows(visit, newcomer):
    page = visit(newcomer.user, "/projects/signs/entry")
    ready(page)
    submit_nothing(page)
    page.get_by_role("button", name="Go on").click()

    expect(page.get_by_role("heading", name="You have not passed")).to_be_visible()
    expect(page.locator("#score")).to_have_text("Right answers: 0 of 1.")
    expect(page.locator("#empty .done")).to_be_hidden()
    assert "can admit you" in finished(page)
    assert axe_findings(page) == []
