"""The workspace on a phone."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.workspace.driving import on_screen, submitting
from tests.browser.workspace.records import bodies
from tests.support.factories import answer_twice, make_project, region
from tests.support.suggesting import add_suggested_images, suggest


def touch(page, *steps):
    """Move fingers through the steps, each a list of points. A finger may join at any step."""
    chromium, down = page.context.new_cdp_session(page), 0
    for points in (*steps, []):
        kind = "touchStart" if len(points) > down else "touchMove" if points else "touchEnd"
        fingers = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
        chromium.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        down = len(points)


@pytest.mark.chromium(needs="touch events")
def test_a_finger_draws_two_fingers_zoom_and_taps_do_the_rest(work):
    project = make_project("regions")
    add_suggested_images(project)
    suggest(project, {"regions": [region("OPEN"), region("JUNK", (300, 20, 380, 60))]})
    page = work(project, size=(390, 780), has_touch=True, is_mobile=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("button", name="Confirm").tap()
    page.get_by_role("button", name="Remove").tap()
    touch(page, *([on_screen(page, x, y)] for x, y in ((100, 200), (200, 230), (300, 260))))
    page.keyboard.type("EXIT")
    before = int(page.locator("#zoom").inner_text().rstrip("%"))
    x, y = on_screen(page, 200, 130)
    # The first finger has begun to draw when the second comes down.
    pinch = ([(x - gap, y), (x + gap, y)] for gap in (40, 60, 80))
    touch(page, [(x - 70, y - 20)], [(x - 40, y)], *pinch)

    expect(page.locator("#zoom")).to_have_text(
        re.compile(f"{2 * before - 1}|{2 * before}|{2 * before + 1}")
    )
    with submitting(page):
        page.locator("#submit").tap()
    assert bodies() == [{"regions": [region("OPEN"), region("EXIT", (100, 200, 300, 260))]}]


@pytest.mark.chromium(needs="touch events")
def test_a_phone_shows_and_names_both_sides_of_a_difference(work):
    project = make_project("regions", 1)
    answer_twice(project, {"regions": [region("OPEN")]}, {"regions": [region("OPEM")]})

    page = work(project, "adjudicate", size=(390, 700), has_touch=True, is_mobile=True)

    for side in "AB":
        name = page.locator(".differences .current > button").get_by_text(side, exact=True)
        expect(name).to_be_in_viewport(ratio=1)
