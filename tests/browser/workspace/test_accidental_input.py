"""Stray words, double clicks and other accidents never answer or skip an image."""

import pytest
from playwright.sync_api import expect

from annotation.models import Ineligibility
from tests.browser.workspace.driving import (
    add_region,
    drag,
    draw_box,
    finished,
    on_screen,
    press,
    ready,
    saved,
    submit,
    submitting,
    type_pair,
    type_slowly,
)
from tests.browser.workspace.records import assignments, bodies, short_id, shown
from tests.support.factories import answer, make_project, member, pairs, region

WORDS = ["Speical", "nite", "onion", "sin", "tin", "return", "No", "quiet", "a Sign", "strong"]
BOX = (40, 12, 220, 64)


@pytest.mark.parametrize(
    ("kind", "stage", "settings"),
    [
        ("corrections", "annotate", {}),
        ("labels", "annotate", {"taxonomy": "revico"}),
        ("labels", "screen", {"screens": True}),
    ],
)
def test_typing_a_word_never_skips_or_submits(work, kind, stage, settings):
    page = work(make_project(kind, 6, **settings), stage)

    for word in WORDS:
        type_slowly(page, word)
        press(page, "Escape", "Escape")
        assert shown(page) == "1.png", word

    saved(page)
    assert (bodies(), Ineligibility.objects.count()) == ([], 0)


def test_a_word_on_the_last_image_and_the_enter_after_a_word_submit_nothing(work):
    page = work(make_project("regions", 1))
    type_slowly(page, "nite")
    expect(page.locator("#toast")).to_contain_text("No text field is selected")
    add_region(page, BOX, "OPEN")

    for word in ("list", "open", "Street"):
        type_slowly(page, [*word, "Enter"])
    type_slowly(page, [*"yes", "Backspace"])

    saved(page)
    assert (bodies(), assignments().get().draft) == ([], {"regions": [region()]})


def test_a_skip_is_undone_with_its_draft_by_undo_or_from_recent(work):
    page = work(make_project(images=2))
    type_pair(page, "teh", "the")

    with page.expect_response("**/skip"):
        press(page, "Escape", "Shift+S")
    assert shown(page) == "2.png"
    press(page, "Control+z")
    expect(page.get_by_label("Should be").first).to_have_value("the")
    press(page, "Shift+S", "Escape")
    assert shown(page) == "2.png"
    press(page, "n")
    finished(page)
    press(page, "r")
    page.locator("#recent").get_by_role("button", name="Skipped").click()
    submit(page)

    assert bodies() == [{"pairs": []}, pairs(("teh", "the"))]
    assert not Ineligibility.objects.exists()


def test_a_skip_that_can_no_longer_be_undone_says_so(work, failed_requests):
    project = make_project(images=1)
    page = work(project)
    press(page, "Shift+S")
    finished(page)
    for name in ("a1", "a2"):
        answer(member(project, name), pairs())

    page.get_by_role("button", name="Undo").click()

    expect(page.locator(".refusal")).to_contain_text(f"The skip of {short_id('1.png')} cannot be")


def hold_down(page, key):
    for _ in range(5):
        page.keyboard.down(key)
    page.keyboard.up(key)


@pytest.mark.parametrize(
    "slip",
    [
        lambda page: page.get_by_role("button", name="Nothing here").dblclick(delay=100),
        lambda page: page.locator(".palette button").first.dblclick(delay=100),
        lambda page: type_slowly(page, "nn"),
        lambda page: type_slowly(page, "22"),
        lambda page: hold_down(page, "n"),
    ],
    ids=["button", "label's button", "key", "label's key", "held key"],
)
@pytest.mark.chromium(needs="a double click")
def test_a_double_click_or_press_answers_one_image(work, slip):
    page = work(make_project("labels", 3, taxonomy="revico"))
    page.wait_for_load_state("networkidle")

    slip(page)

    expect(page.locator("#today")).to_have_text("1 today")
    saved(page)
    assert (len(bodies()), shown(page), assignments()[1].draft) == (1, "2.png", None)


def test_a_narrow_window_shows_the_picture_and_a_tiny_one_cannot_submit(work):
    page = work(make_project("regions", 2, taxonomy="advspot"), size=(390, 700))
    frame = page.locator("#viewer").bounding_box()
    assert (frame["width"], page.evaluate("document.body.scrollWidth")) == (390, 390)
    assert frame["height"] > 200
    expect(page.locator("#submit")).to_be_in_viewport(ratio=1)

    page.set_viewport_size({"width": 80, "height": 700})
    page.reload()
    ready(page)
    press(page, "n")
    expect(page.locator("#toast")).to_have_text("Enlarge the window to see the image.")
    page.set_viewport_size({"width": 390, "height": 700})
    with submitting(page):
        page.get_by_role("button", name="Nothing here").click()


def test_panning_with_space_types_no_space(work):
    page = work(make_project("regions", 1))
    draw_box(page, BOX)
    press(page, *"NO WA")

    for _ in range(3):
        page.keyboard.down("Space")
    drag(page, on_screen(page, 300, 200), on_screen(page, 320, 220))
    page.keyboard.down("Space")
    page.keyboard.up("Space")
    press(page, "Y")

    expect(page.locator("#aids [name=fit]")).to_have_attribute("aria-pressed", "false")
    submit(page)
    assert bodies() == [{"regions": [region("NO WAY")]}]
