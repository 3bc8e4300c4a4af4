import pytest
from playwright.sync_api import expect

from tests.browser.workspace.driving import (
    add_region,
    drag,
    draw_box,
    on_screen,
    press,
    submit,
    submitting,
    type_pair,
)
from tests.browser.workspace.records import bodies, shown
from tests.support.factories import make_project, pairs, region


def test_boxes_are_moved_resized_nudged_and_deleted(work):
    page = work(make_project("regions", 1))
    add_region(page, (40, 20, 140, 60), "moved")
    add_region(page, (200, 100, 300, 160), "resized")
    add_region(page, (20, 200, 80, 240), "deleted")
    add_region(page, (380, 280, 300, 250), "nudged")

    press(page, *["Shift+ArrowRight"] * 3, "ArrowUp", "Alt+ArrowDown", "k", "Delete")
    drag(page, on_screen(page, 90, 40), on_screen(page, 0, 70))
    page.mouse.click(*on_screen(page, 250, 130))
    drag(page, on_screen(page, 300, 160), on_screen(page, 450, 180))
    submit(page)

    assert bodies()[0]["regions"] == [
        region("moved", (0, 50, 100, 90)),
        region("resized", (200, 100, 400, 180)),
        region("nudged", (320, 249, 400, 280)),
    ]


def test_shift_draws_inside_a_box_and_a_click_draws_nothing(work):
    page = work(make_project("regions", 1))
    add_region(page, (20, 20, 300, 200), "outer")

    page.keyboard.down("Shift")
    draw_box(page, (100, 100, 150, 120))
    page.keyboard.up("Shift")
    page.keyboard.type("inner")
    page.mouse.click(*on_screen(page, 350, 250))
    submit(page)

    assert bodies()[0]["regions"] == [
        region("outer", (20, 20, 300, 200)),
        region("inner", (100, 100, 150, 120)),
    ]


def test_undo_and_redo_step_through_boxes_words_and_labels(work):
    page = work(make_project("regions", 1, taxonomy="advspot"))
    add_region(page, (40, 12, 220, 64), "", "Tiny")
    press(page, "d")
    page.keyboard.insert_text("OPEN")
    field = page.get_by_label("Text in the box")

    press(page, "Control+z")
    expect(field).to_have_value("")
    press(page, "Control+z", "Control+z")
    expect(field).to_have_count(0)
    press(page, *["Control+Shift+z"] * 3)
    submit(page)

    assert bodies() == [{"regions": [region("OPEN", labels=["tiny"])]}]


def test_shortcuts_do_not_fire_while_typing(work):
    page = work(make_project("regions", 2, taxonomy="advspot"))
    every_key = "ntmcils fzvhgrjkd 123 ?/+-"

    draw_box(page, (40, 12, 220, 64))
    press(page, *every_key, "Shift+S", "Shift+F", "ArrowLeft", "Backspace")

    expect(page.locator("#aids [aria-pressed=true]")).to_have_text(["Fit F"])
    press(page, "Enter", "3")
    submit(page)
    assert bodies() == [{"regions": [region(every_key + "F", labels=["tiny"])]}]


@pytest.mark.chromium(needs="an input method")
def test_enter_that_confirms_an_input_method_candidate_never_submits(work):
    page = work(make_project("corrections", 2))
    chromium = page.context.new_cdp_session(page)

    def enter(code):
        for phase in ("rawKeyDown", "keyUp"):
            key = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": code}
            chromium.send("Input.dispatchKeyEvent", {"type": phase, **key})

    def compose(pinyin, character):
        end = len(pinyin)
        chromium.send(
            "Input.imeSetComposition", {"text": pinyin, "selectionStart": end, "selectionEnd": end}
        )
        enter(13)
        chromium.send("Input.insertText", {"text": character})
        enter(229)  # Safari sends it after the composition has ended.

    press(page, "Enter")
    compose("chu", "处")
    expect(page.get_by_label("As written").first).to_be_focused()
    press(page, "Enter")
    compose("cu", "醋")
    assert shown(page) == "1.png"
    with submitting(page):
        enter(13)

    assert bodies() == [pairs(("处", "醋"))]


def test_pairs_show_their_differing_letters_and_may_have_a_box(work):
    page = work(make_project("corrections", 1))
    type_pair(page, "tongues", "tongs")
    draw_box(page, (40, 12, 220, 64))
    expect(page.locator(".rows .selected .crop")).to_be_visible()
    press(page, "Tab", *"adress", "Enter", *"address")

    expect(page.locator(".rows mark")).to_have_text(["ue", "d"])
    submit(page)
    assert bodies()[0]["pairs"] == [
        {"wrong": "tongues", "correct": "tongs", "box": [40, 12, 220, 64]},
        {"wrong": "adress", "correct": "address"},
    ]


def test_undoing_a_word_keeps_the_keyboard_in_its_field(work):
    page = work(make_project("corrections", 1))
    press(page, "Enter", "x", "Control+z", *"adn", "Tab", *"and")

    submit(page)

    assert bodies() == [pairs(("adn", "and"))]


def test_an_unfinished_pair_is_not_submitted(work):
    page = work(make_project("corrections", 2))

    type_pair(page, "teh", "")
    press(page, "Enter")
    expect(page.locator("#toast")).to_have_text("A pair needs both of its words.")
    press(page, *"teh", "Enter")
    expect(page.locator("#toast")).to_have_text("The correction is the same as the word.")
    press(page, "Escape", "n")
    expect(page.locator("#toast")).to_contain_text("Something is marked")

    assert shown(page) == "1.png"


def test_enter_never_gives_an_empty_answer_and_warns_once_about_a_box_without_text(work):
    page = work(make_project("regions", 2))

    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("Press N")
    add_region(page, (40, 12, 220, 64), "")
    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("This box has no text")
    submit(page)

    assert bodies() == [{"regions": [region("")]}]


def test_labels_are_toggled_by_key_and_found_by_search(work):
    page = work(make_project("labels", 1))

    press(page, "1", "q", "1", "/", *"enc", "ArrowDown")
    expect(page.locator(".palette button:visible").first).to_contain_text("encoding")
    expect(page.locator(".definition")).to_contain_text("Dot encoding")
    press(page, "Enter")
    with submitting(page):
        press(page, "Enter")

    assert bodies() == [{"labels": ["dot-encoding", "symbol-encoding"]}]
