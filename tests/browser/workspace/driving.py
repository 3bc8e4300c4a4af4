"""Helpers that drive the workspace with the pointer and the keyboard."""

import time
from contextlib import contextmanager

from playwright.sync_api import expect

FIT_MARGIN = 32


def ready(page):
    """Wait until an image is on screen, and return its short id."""
    expect(page.locator("body")).to_have_attribute("data-state", "ready")
    return page.locator("#name").inner_text()


def send_draft(page):
    """Leave the window, which sends a draft that is held back."""
    page.evaluate("dispatchEvent(new Event('blur'))")


def saved(page):
    """Wait until the server has everything."""
    send_draft(page)
    expect(page.locator("#saved")).to_have_attribute("data-state", "saved")


def finished(page):
    """Wait until the queue is empty, and return why."""
    expect(page.locator("body")).to_have_attribute("data-state", "empty")
    return page.locator("#reason").inner_text()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def on_screen(page, x, y):
    """Return the window position of an image pixel, in a fitted view with no reading aids."""
    frame = page.locator("#viewer").bounding_box()
    width, height = map(int, page.locator("#size").inner_text().split("×"))
    scale = min((frame["width"] - FIT_MARGIN) / width, (frame["height"] - FIT_MARGIN) / height)
    return (
        frame["x"] + frame["width"] / 2 + (x - width / 2) * scale,
        frame["y"] + frame["height"] / 2 + (y - height / 2) * scale,
    )


def drag(page, start, end):
    """Drag between two points of the window."""
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def draw_box(page, box):
    ready(page)
    drag(page, on_screen(page, *box[:2]), on_screen(page, *box[2:]))


def add_region(page, box, text, *labels):
    """Draw and describe a region. `labels` are the names that the page shows."""
    draw_box(page, box)
    describe_region(page, text, *labels)


def describe_region(page, text, *labels):
    page.keyboard.type(text)
    press(page, "Enter")
    for label in labels:
        pick_label(page, label)


def draw_polygon(page, points):
    """Click the corners, and then the first one again."""
    ready(page)
    press(page, "Escape", "p")
    for point in [*points, points[0]]:
        page.mouse.click(*on_screen(page, *point))
    page.locator("#polygon").click()


def add_polygon(page, points, text, *labels):
    draw_polygon(page, points)
    describe_region(page, text, *labels)


def add_unreadable(page, outline):
    """Mark a box, or a polygon's points, as unreadable."""
    (draw_polygon if isinstance(outline[0], list | tuple) else draw_box)(page, outline)
    press(page, "#")


def type_pair(page, wrong, correct):
    ready(page)
    press(page, "Escape", "p")
    page.keyboard.type(wrong)
    press(page, "Tab")
    page.keyboard.type(correct)


def pick_label(page, name):
    """Click a label. In a single-label project, this also submits it."""
    ready(page)
    page.locator(".palette").get_by_role("button", name=name, exact=True).click()


def side_with(page, text):
    """Return the key of the side that shows this text in the current difference."""
    option = page.locator(".differences .current > button").filter(has_text=text)
    return option.get_attribute("value")


def decide(page, *choices):
    """Press "a", "b" or "x" (neither) for each difference, or "Shift+A" for all of A."""
    ready(page)
    press(page, *choices)


def submit(page):
    """Submit. The Escape stops two submits in a row from counting as a double press."""
    with submitting(page):
        press(page, "Escape", "Control+Enter")


def submit_nothing(page):
    """Submit an empty answer. The last Escape ends the wait for more letters of a word."""
    with submitting(page):
        press(page, "Escape", "n", "Escape")


def reopen_last(page):
    """Revise the most recent answer."""
    saved(page)
    press(page, "Escape", "r")
    page.locator("#recent .choices button").first.click()
    expect(page.get_by_text("Revising")).to_be_visible()
    ready(page)


def type_slowly(page, text, gap=0.2):
    """Press keys whose time stamps are `gap` seconds apart, however busy the machine is."""
    if page.context.browser.browser_type.name != "chromium":  # Only it can set a time stamp.
        for key in text:
            page.keyboard.press(key)
        return
    chromium, start = page.context.new_cdp_session(page), time.time()
    for index, key in enumerate(text):
        event = {"key": key, "modifiers": 8 * key.isupper(), "timestamp": start + index * gap}
        chromium.send("Input.dispatchKeyEvent", {"type": "keyDown", **event})


@contextmanager
def submitting(page):
    """Assert that the block submits an answer that the server accepts."""
    ready(page)
    with page.expect_response("**/submit") as reply:
        yield
    assert reply.value.ok, reply.value.text()
    saved(page)
