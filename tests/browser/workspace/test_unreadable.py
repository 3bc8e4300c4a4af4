"""Unreadable regions, the project's unit, and boxes that lack something."""

import pytest
from playwright.sync_api import expect

from tests.browser.workspace.driving import add_region, draw_box, press, submit, submitting
from tests.browser.workspace.records import bodies
from tests.support.browsing import axe_findings
from tests.support.factories import make_project, region

BOX = (40, 12, 220, 64)


def test_an_unreadable_region_takes_one_drag_and_one_key(work):
    page = work(make_project("regions", 1, taxonomy="advspot"))

    draw_box(page, BOX)
    press(page, "#")
    draw_box(page, (40, 100, 220, 140))
    press(page, *"###")

    expect(page.locator(".rows .chip")).to_have_text(["Unreadable"] * 2)
    expect(page.locator("#shapes .ignored text")).to_have_text(["1 ###", "2 ###"])
    expect(page.locator("#shapes .ignored .halo").first).to_have_css("fill", 'url("#hatch")')
    assert axe_findings(page) == []
    submit(page)
    assert bodies() == [
        {"regions": [], "ignored": [{"box": list(BOX)}, {"box": [40, 100, 220, 140]}]}
    ]


def test_the_unreadable_mark_does_not_block_typing_and_can_be_removed(work):
    page = work(make_project("regions", 1))

    add_region(page, BOX, "#1 fan")
    draw_box(page, (40, 100, 220, 140))
    press(page, *"kept", "Control+u")
    expect(page.locator(".rows .chip")).to_have_text("Unreadable")
    press(page, "#")
    add_region(page, (40, 200, 220, 240), "#")
    press(page, "Control+u", "Enter")
    submit(page)

    [answer] = bodies()
    assert [found["text"] for found in answer["regions"]] == ["#1 fan", "kept", "#"]
    assert "ignored" not in answer


def test_the_page_names_the_projects_unit(work):
    page = work(make_project("regions", 1, unit="word"))
    expect(page.locator(".hint")).to_contain_text("Drag a box around each word.")

    add_region(page, BOX, "OPEN")

    expect(page.locator("#unit")).to_have_text("One box per word")


@pytest.mark.chromium(needs="a double click")
def test_a_box_without_a_label_gets_a_warning_even_after_a_double_click(work):
    page = work(make_project("regions", 2, taxonomy="advspot"))
    add_region(page, BOX, "OPEN")
    add_region(page, (40, 100, 220, 140), "EXIT", "Tiny")

    page.locator("#submit").dblclick()
    expect(page.locator("#toast")).to_contain_text("This box has no label")
    with submitting(page):
        press(page, "2", "Enter")
    add_region(page, BOX, "SALE")
    press(page, "Enter")
    expect(page.locator("#toast")).to_contain_text("This box has no label")
    submit(page)

    assert [body["regions"][0] for body in bodies()] == [
        region("OPEN", labels=["mirrored"]),
        region("SALE"),
    ]
