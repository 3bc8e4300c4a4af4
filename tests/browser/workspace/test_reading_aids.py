"""Reading aids change the view and never the stored box."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from annotation.images.items import add_items, store_image
from annotation.models import Item
from tests.browser.workspace.driving import add_region, drag, press, saved, submit
from tests.browser.workspace.records import assignments, bodies
from tests.support.factories import make_project
from twinread.images import prepare

PATCH = (130, 110, 230, 160)


def project_with_a_patch(ink="red", paper="grey"):
    image, file = Image.new("RGB", (400, 300), paper), BytesIO()
    image.paste(ink, PATCH)
    image.save(file, "PNG")
    prepared = prepare(file.getvalue())
    project = make_project("regions")
    item = Item(image=store_image(prepared), name="patch.png", original_sha256=prepared.sha256)
    add_items(project, [item])
    return project


def pixels(page, selector="#viewer"):
    return np.asarray(Image.open(BytesIO(page.locator(selector).screenshot())).convert("RGB"), int)


def patch_on_screen(page):
    """Return the corners of the only coloured patch on screen."""
    rows, columns = np.nonzero(np.ptp(pixels(page), axis=2) > 127)
    frame = page.locator("#viewer").bounding_box()
    across, down = (frame["x"] + columns).tolist(), (frame["y"] + rows).tolist()
    return (min(across), min(down)), (max(across) + 1, max(down) + 1)


def test_drawing_stores_the_right_box_under_every_reading_aid(work):
    page = work(project_with_a_patch())
    views = ["t", "tt", "ttt", "m", "tm", "mt", "i", "l", "s", "z", ["+", "ArrowRight", "t", "m"]]

    for keys in views:
        press(page, "v", *keys)
        page.mouse.move(0, 0)
        drag(page, *patch_on_screen(page))
        saved(page)
        [drawn] = assignments().get().draft["regions"]
        assert drawn["box"] == pytest.approx(PATCH, abs=4 if keys == "s" else 1), keys
        press(page, "Escape", "Delete")
        saved(page)


@pytest.mark.firefox
def test_arrows_and_handles_follow_the_screen_in_a_turned_and_mirrored_view(work):
    page = work(project_with_a_patch())
    press(page, "z", "t", "m")  # The image's x now runs down the screen, and its y to the right.
    (left, top), (right, bottom) = patch_on_screen(page)
    drag(page, (left, top), (right, bottom))
    press(page, *"x", "Enter")

    drag(page, (right, (top + bottom) / 2), (right + 20, top))
    press(page, "Shift+ArrowDown", "Alt+ArrowDown")
    submit(page)

    assert bodies()[0]["regions"][0]["box"] == pytest.approx([140, 110, 241, 180], abs=1)


@pytest.mark.firefox
def test_contrast_brings_out_pale_text_on_a_pale_wall_in_the_view_and_the_crop(work):
    page = work(project_with_a_patch(ink=(228, 228, 228), paper=(240, 240, 240)))
    add_region(page, (100, 80, 260, 190), "pale")

    def middle_tones():
        views = [pixels(page), pixels(page, ".crop")]
        return [view[len(view) // 2 - 5, view.shape[1] // 2, 0] for view in views]

    assert middle_tones() == [228, 228]
    press(page, "c")
    assert max(middle_tones()) < 30
    press(page, "i")
    assert min(middle_tones()) > 225


def test_high_zoom_is_not_smoothed(work):
    page = work(project_with_a_patch(ink="black", paper="white"))
    page.mouse.move(0, 0)

    press(page, *"++++")

    assert set(np.unique(pixels(page)[2:-2, 2:-2])) == {0, 255}
