"""Checking a model's suggestions with the keyboard."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.workspace.driving import (
    draw_box,
    draw_polygon,
    press,
    ready,
    saved,
    submitting,
    type_slowly,
)
from tests.browser.workspace.records import assignments, bodies
from tests.support.browsing import axe_findings
from tests.support.factories import make_project, region
from tests.support.suggesting import add_suggested_images, suggest

WORDS = [region(text, (40, 60 * n + 10, 220, 60 * n + 50)) for n, text in enumerate("ABC")]


@pytest.fixture
def page(work):
    project = make_project("regions")
    add_suggested_images(project, 2)
    suggest(project, {"regions": WORDS})
    return work(project)


@pytest.mark.firefox
def test_one_key_confirms_one_removes_and_enter_retypes(page):
    expect(page.locator("#shapes .suggested")).to_have_count(3)
    assert axe_findings(page) == []

    with submitting(page):
        press(page, "Tab", "Delete", "Enter", *"EXIT", "Enter", "Enter")

    assert bodies() == [{"regions": [WORDS[0], WORDS[2] | {"text": "EXIT"}]}]
    expect(page.locator(".rows .suggested")).to_have_count(3)


def test_what_is_not_confirmed_is_neither_in_the_draft_nor_submitted(page):
    press(page, "Tab", "Delete")
    saved(page)
    assert assignments()[0].draft == {"regions": [WORDS[0]], "unconfirmed": [2]}
    page.reload()
    ready(page)
    expect(page.locator(".rows .suggested input")).to_have_value("C")

    page.locator("#submit").click()
    expect(page.locator("#toast")).to_contain_text("Suggestions not confirmed: 1.")
    with submitting(page):
        press(page, "Control+Enter")

    assert bodies() == [{"regions": [WORDS[0]]}]


def test_one_key_confirms_as_unreadable_and_three_in_a_row_mark_only_one(page):
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    press(page, *"###")
    page.clock.resume()

    with submitting(page):
        press(page, "Tab", "Control+u", "Enter")

    ignored = [{"box": word["box"]} for word in WORDS[::2]]
    assert bodies() == [{"regions": [WORDS[1]], "ignored": ignored}]


@pytest.mark.firefox
def test_a_box_drawn_over_suggestions_joins_them_and_waits_for_confirmation(page):
    draw_box(page, (60, 22, 200, 105))
    expect(page.locator(".rows .suggested input").first).to_have_value("A B")
    saved(page)
    assert assignments()[0].draft["regions"] == []

    with submitting(page):
        press(page, "Enter", "Delete", "Enter")

    assert bodies() == [{"regions": [region("A B", (60, 22, 200, 105))]}]


def test_joined_suggestions_all_return_after_a_reload(page):
    draw_box(page, (60, 22, 200, 105))
    saved(page)

    page.reload()

    expect(page.locator(".rows .suggested")).to_have_count(3)


def test_redrawing_a_slanted_line_leaves_its_neighbour(work):
    project = make_project("regions")
    add_suggested_images(project)
    lines = [[[40, y + 120], [300, y], [300, y + 30], [40, y + 150]] for y in (20, 70)]
    suggest(project, {"regions": [{"polygon": line, "text": "A"} for line in lines]})
    page = work(project)

    draw_polygon(page, [[x, y + 2] for x, y in lines[0]])

    fields = page.locator(".rows .suggested input")
    expect(fields.first).to_be_focused()
    assert fields.evaluate_all("fields => fields.map(f => f.value)") == ["A", "A"]


def test_a_text_that_starts_with_the_unreadable_key_confirms_nothing(page):
    type_slowly(page, "#open", gap=0.001)

    expect(page.locator("#toast")).to_contain_text("those keys were ignored")
    expect(page.locator(".rows .suggested")).to_have_count(3)


def test_a_word_typed_outside_a_field_changes_nothing(page):
    for word in ("open", "door", "it", "I", "no", "24"):
        for last in ("Enter", "Tab", "Backspace", "Delete", "#"):
            type_slowly(page, [*word, last], gap=0.001)
            expect(page.locator(".rows .suggested")).to_have_count(3)
            page.locator(".rows li").first.click(position={"x": 4, "y": 4})
    saved(page)

    values = page.locator(".rows input").evaluate_all("fields => fields.map(f => f.value)")
    assert values == ["A", "B", "C"]
    assert bodies() == []
    assert '"text"' not in json.dumps([assignment.draft for assignment in assignments()])


def test_a_narrow_window_shows_the_text_that_is_to_be_confirmed(work):
    project = make_project("regions")
    add_suggested_images(project)
    suggest(project, {"regions": WORDS})
    page = work(project, size=(390, 700))
    press(page, "Tab", "Tab")
    saved(page)

    page.reload()

    expect(page.locator(".rows .suggested input")).to_be_in_viewport(ratio=1)


def test_a_suggested_label_takes_one_key(work):
    project = make_project("labels", taxonomy="revico")
    add_suggested_images(project)
    suggest(project, {"labels": ["letter-insertion"]})
    page = work(project)

    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("Nothing is marked")
    with submitting(page):
        press(page, "Tab")

    assert bodies() == [{"labels": ["letter-insertion"]}]
