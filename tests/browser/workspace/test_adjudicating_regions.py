"""Splits, unreadable text and polygons in adjudication, and editing what a side gave."""

from playwright.sync_api import expect

from adjudication.models import Gold
from tests.browser.workspace.driving import (
    decide,
    draw_box,
    press,
    reopen_last,
    side_with,
    submit,
    submitting,
    type_slowly,
)
from tests.support.browsing import axe_findings
from tests.support.factories import answer_twice, make_project, pairs, region

EXIT = region("EXIT", (10, 250, 90, 280))
LINE = region("FRESH FISH", (40, 20, 300, 60))
WORDS = [region("FRESH", (40, 20, 160, 60)), region("FISH", (180, 20, 300, 60))]
BLURRED = region("SALE", (40, 100, 220, 140)) | {"polygon": [[40, 110], [220, 100], [220, 140]]}


def desk(work, first, second, kind="regions"):
    project = make_project(kind, 1)
    answer_twice(project, first, second)
    return work(project, "adjudicate")


def lines_against_words(work):
    ignored = [{"box": [30, 90, 230, 150]}]
    return desk(
        work, {"regions": [EXIT, LINE, BLURRED]}, {"regions": [EXIT, *WORDS], "ignored": ignored}
    )


def misread(work):
    return desk(work, {"regions": [EXIT, region("OPEN")]}, {"regions": [EXIT, region("OPEM")]})


def gold():
    return Gold.objects.current().get().body


def texts():
    return [found["text"] for found in gold()["regions"]]


def test_a_line_split_into_words_or_unreadable_text_is_one_difference(work):
    page = lines_against_words(work)
    cards = page.locator(".differences > li")
    expect(cards).to_have_count(2)
    expect(cards.first.locator(".part")).to_have_text(["FRESH", "FISH"])
    expect(cards.first.locator(".crop .line")).to_have_count(3)
    expect(cards.last.locator(".crop .ignored")).to_have_count(1)
    assert axe_findings(page) == []

    decide(page, side_with(page, "FRESH FISH"), "k", side_with(page, "FRESHFISH"))
    decide(page, side_with(page, "Unreadable"))
    submit(page)

    assert gold() == {"regions": [*WORDS, EXIT], "ignored": [{"box": [30, 90, 230, 150]}]}


def test_a_dispute_in_which_one_side_is_right_throughout_takes_two_keys(work):
    page = lines_against_words(work)
    side = side_with(page, "FRESH FISH").upper()

    with submitting(page):
        press(page, f"Shift+{side}", "Enter")
    assert gold() == {"regions": [LINE, BLURRED, EXIT]}

    reopen_last(page)
    expect(page.locator(".differences [aria-pressed=true]")).to_contain_text(["FRESH FISH", "SALE"])
    page.get_by_role("button", name=f"Take all of {'B' if side == 'A' else 'A'}").click()
    submit(page)
    assert texts() == ["FRESH", "FISH", "EXIT"]


def test_taking_a_side_replaces_an_edit_however_it_was_made(work):
    page = misread(work)
    rows, side = page.locator(".rows li"), side_with(page, "OPEN")

    press(page, "d", "End", "s", "Enter")
    draw_box(page, (30, 5, 230, 70))
    expect(rows).to_have_count(2)
    page.keyboard.down("Shift")
    draw_box(page, (60, 20, 100, 50))
    page.keyboard.up("Shift")
    press(page, *"OP", "Enter")
    expect(rows).to_have_count(3)
    decide(page, side)
    expect(rows).to_have_count(2)

    press(page, "d", "End", "s")
    submit(page)
    assert texts() == ["OPENs", "EXIT"]
    reopen_last(page)
    decide(page, side)
    submit(page)
    assert texts() == ["OPEN", "EXIT"]


def test_taking_a_side_replaces_an_edited_pair_in_a_revision(work):
    page = desk(work, pairs(("teh", "the")), pairs(("teh", "ten")), "corrections")
    press(page, "d", "Control+a", *"tea")
    submit(page)

    reopen_last(page)
    decide(page, side_with(page, "ten"))
    submit(page)

    assert [pair["correct"] for pair in gold()["pairs"]] == ["ten"]


def test_d_on_an_agreed_row_edits_that_row_and_decides_nothing(work):
    page = misread(work)

    page.get_by_label("Text in the box").click()
    press(page, "Escape", "d", "End", "S", "Enter")

    expect(page.get_by_text("0 of 1 decided")).to_be_visible()
    decide(page, side_with(page, "OPEN"))
    submit(page)
    assert texts() == ["OPEN", "EXITS"]


def test_editing_one_of_several_labels_replaces_it(work):
    page = desk(work, {"labels": ["tiny", "rotated"]}, {"labels": ["tiny"]}, "labels")

    press(page, "d", *"mirr", "Enter")
    submit(page)

    assert gold() == {"labels": ["mirrored", "tiny"]}


def test_taking_a_side_replaces_an_edited_label(work):
    page = desk(work, {"labels": ["tiny", "rotated"]}, {"labels": ["tiny"]}, "labels")

    press(page, "d", *"mirr", "Enter")
    decide(page, side_with(page, "Rotated"))
    submit(page)

    assert gold() == {"labels": ["rotated", "tiny"]}


def test_a_word_typed_outside_a_field_decides_nothing(work):
    page = lines_against_words(work)

    for word in ("Apple", "about", "box"):
        type_slowly(page, [*word, "Enter"])
        expect(page.get_by_text("0 of 2 decided")).to_be_visible()
