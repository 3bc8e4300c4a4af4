"""Drawing polygons, changing them and rotating boxes."""

import re
from random import Random

import pytest
from playwright.sync_api import expect
from shapely import LinearRing

from tests.browser.workspace.driving import (
    add_polygon,
    add_region,
    add_unreadable,
    drag,
    draw_box,
    on_screen,
    press,
    reopen_last,
    saved,
    submit,
)
from tests.browser.workspace.records import assignments, bodies
from tests.support.factories import add_images, make_project, region

SLANTED = [[40, 60], [200, 30], [210, 80], [50, 110]]


def click(page, *points):
    for point in points:
        page.mouse.click(*on_screen(page, *point))


def polygons():
    return [found.get("polygon") for found in bodies()[-1]["regions"]]


def test_a_polygon_is_closed_by_its_first_corner_by_enter_or_by_a_double_click(work):
    page = work(make_project("regions", 1))
    press(page, "p")

    click(page, *SLANTED, SLANTED[0])
    press(page, *"one")
    click(page, (20, 200), (100, 200), (390, 20))
    press(page, "Backspace")
    click(page, (-3, 280))
    press(page, "Enter", *"two")
    click(page, (200, 200), (280, 200))
    page.mouse.dblclick(*on_screen(page, 240, 280))
    press(page, *"three")
    add_region(page, (300, 100, 380, 130), "upright")
    submit(page)

    assert bodies()[0]["regions"] == [
        region("one", (40, 30, 210, 110)) | {"polygon": SLANTED},
        region("two", (0, 200, 100, 280)) | {"polygon": [[20, 200], [100, 200], [0, 280]]},
        region("three", (200, 200, 280, 280)) | {"polygon": [[200, 200], [280, 200], [240, 280]]},
        region("upright", (300, 100, 380, 130)),
    ]


def test_a_polygon_that_crosses_itself_or_is_unfinished_is_refused(work):
    page = work(make_project("regions", 1))
    toast = page.locator("#toast")
    press(page, "p")

    click(page, (50, 50), (150, 50))
    press(page, "Enter")
    expect(toast).to_have_text("A polygon needs at least 3 corners.")
    click(page, (50, 150), (150, 150))
    press(page, "Enter")
    expect(toast).to_have_text("A polygon cannot cross itself.")
    press(page, "Control+Enter")
    expect(toast).to_contain_text("Close the polygon")
    press(page, "Control+z", "Control+z")
    click(page, (150, 150), (100, 10), (50, 150), (50, 50))
    press(page, *"x", "Enter", "p")
    click(page, (100, 100))
    drag(page, on_screen(page, 50, 50), on_screen(page, 250, 100))
    expect(toast).to_have_text("A polygon cannot cross itself.")
    submit(page)

    assert polygons() == [[[50, 50], [150, 50], [150, 150], [50, 150]]]


def test_the_editor_and_shapely_agree_on_which_polygons_cross_themselves(work):
    page, random = work(make_project("regions", 1)), Random(1)
    grid = [[x, y] for x in range(4) for y in range(4)]
    cases = [random.sample(grid, random.randint(3, 6)) for _ in range(2000)]

    found = page.evaluate(
        """async (cases) => {
          const main = document.querySelector("script[src$='main.js']").src;
          const { crossesItself } = await import(new URL("geometry/polygons.js", main));
          return cases.map((points) => crossesItself(points));
        }""",
        cases,
    )

    assert found == [not LinearRing(points).is_simple for points in cases]


def test_corners_are_moved_added_and_removed_and_stay_in_the_image(work):
    page = work(make_project("regions", 1))
    add_polygon(page, SLANTED, "slanted")
    click(page, (120, 70))
    drag(page, on_screen(page, 200, 30), on_screen(page, 220, -4))
    add_region(page, (100, 200, 200, 260), "box")
    click(page, (150, 230))

    page.keyboard.down("Alt")
    drag(page, on_screen(page, 200, 200), on_screen(page, 220, 180))
    drag(page, on_screen(page, 150, 260), on_screen(page, 150, 280))
    click(page, (100, 260))
    page.keyboard.up("Alt")
    press(page, *["Shift+ArrowDown"] * 3)
    submit(page)

    assert polygons() == [
        [[40, 60], [220, 0], [210, 80], [50, 110]],
        [[100, 220], [220, 200], [200, 280], [150, 300]],
    ]


def test_a_box_is_rotated_by_its_handle_or_by_keys_and_stays_a_rectangle(work):
    page = work(make_project("regions", 1))
    add_region(page, (50, 80, 150, 120), "handle")
    click(page, (100, 100))
    x, y = on_screen(page, 100, 80)
    drag(page, (x, y - 22), on_screen(page, 190, 100))
    drag(page, on_screen(page, 100, 150), on_screen(page, 110, 170))
    add_region(page, (250, 80, 350, 120), "keys")
    press(page, *"]" * 15, *"}" * 5)
    add_region(page, (250, 230, 350, 270), "and back")
    press(page, *"]]][[[")
    submit(page)

    assert polygons() == [
        [[120, 50], [120, 170], [80, 170], [80, 50]],
        [[320, 50], [320, 150], [280, 150], [280, 50]],
        None,
    ]


def test_polygons_are_right_under_zoom_turn_and_mirror(work):
    page = work(make_project("regions", 1))
    frame = page.locator("#viewer").bounding_box()
    press(page, "z", "+", "+", "t", "m", "p")

    def turned(x, y):
        """At 200%, with the image's x running down the screen and its y to the right."""
        middle = frame["x"] + frame["width"] / 2, frame["y"] + frame["height"] / 2
        return middle[0] + 2 * (y - 150), middle[1] + 2 * (x - 200)

    for point in [*SLANTED, SLANTED[0]]:
        page.mouse.click(*turned(*point))
    press(page, "x", "Enter")
    page.mouse.click(*turned(120, 70))
    drag(page, turned(210, 80), turned(230, 90))
    drawn = page.locator("#shapes .selected .line")
    corner = turned(230, 90)[0] - frame["x"], turned(230, 90)[1] - frame["y"]
    expect(drawn).to_have_attribute("d", re.compile("L{:.1f} {:.1f}L".format(*corner)))
    expect(page.locator(".crop .line")).to_have_attribute("d", re.compile(r"^M[^L]+(L[^L]+){3}Z$"))
    submit(page)

    assert polygons() == [[[40, 60], [200, 30], [230, 90], [50, 110]]]


@pytest.mark.firefox
def test_undo_drafts_and_revisions_keep_polygons_and_unreadable_regions(work):
    page = work(make_project("regions", 1))
    triangle = [[200, 200], [280, 200], [240, 280]]
    add_polygon(page, SLANTED, "OPEN")
    add_unreadable(page, triangle)
    expected = {
        "regions": [region("OPEN", (40, 30, 210, 110)) | {"polygon": SLANTED}],
        "ignored": [{"box": [200, 200, 280, 280], "polygon": triangle}],
    }

    press(page, "Escape", "Delete", "j", "]", "Control+z", "Control+z")
    saved(page)
    assert assignments().get().draft == expected
    page.reload()
    submit(page)
    reopen_last(page)
    press(page, "k", "Delete")
    submit(page)

    assert bodies() == [expected, {"regions": expected["regions"]}]


@pytest.mark.parametrize(
    "second", [(626, 345, 673, 382), (623, 347, 673, 380), (570, 382, 620, 410)]
)
def test_a_drag_next_to_a_box_makes_a_second_box(work, second):
    project = make_project("regions")
    add_images(project, 1, size=(1280, 720))
    page = work(project)

    draw_box(page, (568, 347, 623, 380))
    press(page, *"one")
    add_region(page, second, "two")
    submit(page)

    assert bodies() == [{"regions": [region("one", (568, 347, 623, 380)), region("two", second)]}]
