from base64 import b64encode
from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from twinread.backends import BoxConvention, Frame, ModelSettings, Picture, open_backend
from twinread.errors import InputError
from twinread.images import prepare


def saved(image, format, **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def shown(content, **settings):
    return Picture.of(content, ModelSettings(model="m", **settings))


def pixels(picture):
    return Image.open(BytesIO(picture.content))


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_stored_file_is_sent_byte_for_byte(endpoint, format):
    stored = prepare(saved(Image.effect_noise((64, 48), 60).convert("RGB"), format)).content

    with open_backend(ModelSettings(url=endpoint.url, model="m", max_side=64)) as backend:
        backend.ask("?", stored)

    assert endpoint.requests[0].image == stored
    assert f"data:image/{format.lower()};base64," in str(endpoint.requests[0].body)


def test_webp_becomes_a_png_of_the_same_pixels():
    webp = saved(Image.effect_noise((64, 48), 60).convert("RGB"), "WEBP")

    picture = shown(webp)

    assert (picture.media_type, pixels(picture).format) == ("image/png", "PNG")
    assert pixels(picture).tobytes() == Image.open(BytesIO(webp)).tobytes()


@pytest.mark.parametrize(
    ("image", "format", "colour"),
    [
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "PNG", (255, 255, 255)),
        (Image.new("I;16", (8, 8), 0x8000), "PNG", (128, 128, 128)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
    ],
)
def test_the_model_sees_the_colours_that_people_saw(image, format, colour):
    assert pixels(shown(saved(image, format))).getpixel((0, 0)) == colour


def test_a_photo_is_turned_upright():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6

    picture = shown(saved(Image.new("RGB", (40, 20)), "JPEG", exif=exif))

    assert picture.full_size == pixels(picture).size == (20, 40)


@pytest.mark.parametrize(("full", "small"), [((400, 200), (100, 50)), ((2, 900), (1, 100))])
def test_past_the_limit_an_image_is_scaled_down_into_a_png(full, small):
    picture = shown(saved(Image.new("RGB", full), "JPEG"), max_side=100)

    assert (pixels(picture).format, pixels(picture).size, picture.size) == ("PNG", small, small)


def noisy_photo(size):
    """Return a photo's worth of sensor noise, which a PNG cannot compress."""
    levels = np.random.default_rng(0).normal(128, 12, (size[1], size[0], 3))
    return Image.fromarray(levels.clip(0, 255).astype("uint8"))


@pytest.mark.parametrize(("format", "size"), [("PNG", (1400, 1400)), ("JPEG", (2100, 1500))])
def test_a_large_photo_fits_a_hosted_services_limit(endpoint, format, size):
    content = saved(noisy_photo(size), format, quality=98, compress_level=1)

    lossless, sent = shown(content), shown(content, url=endpoint.url)

    assert len(b64encode(lossless.content)) > 5 * 10**6 > 4 * 10**6 >= len(b64encode(sent.content))
    assert (sent.media_type, pixels(sent).format) == ("image/jpeg", "JPEG")
    assert pixels(sent).size == sent.size == lossless.size
    error = np.asarray(sent.decoded(), float) - np.asarray(lossless.decoded(), float)
    assert np.abs(error).mean() < 5


def test_a_damaged_file_is_bad_input():
    with pytest.raises(InputError, match="cut short"):
        shown(saved(Image.new("RGB", (40, 20)), "PNG")[:50])


@pytest.mark.parametrize(
    ("convention", "box", "format"),
    [
        ("xy-1000", [100, 250, 500, 1000], "[x1, y1, x2, y2], 0 ≤ x ≤ 1000, 0 ≤ y ≤ 1000"),
        ("yx-1000", [250, 100, 1000, 500], "[y1, x1, y2, x2], 0 ≤ x ≤ 1000, 0 ≤ y ≤ 1000"),
        ("xy-pixels", [20, 25, 100, 100], "[x1, y1, x2, y2], 0 ≤ x ≤ 200, 0 ≤ y ≤ 100"),
        ("xy-pixels-28", [19, 28, 98, 112], "[x1, y1, x2, y2], 0 ≤ x ≤ 196, 0 ≤ y ≤ 112"),
    ],
)
def test_a_box_is_written_in_the_models_convention(convention, box, format):
    content = saved(Image.new("RGB", (400, 200)), "PNG")

    picture = shown(content, max_side=200, box_convention=convention)

    assert (picture.box_for_model([40, 50, 200, 200]), picture.box_format) == (box, format)


def test_qwen_enlarges_a_tiny_image_before_it_counts_pixels():
    frame = Frame((60, 20), (60, 20), BoxConvention.XY_PIXELS_28)

    assert frame.box_for_model([0, 0, 60, 20]) == [0, 0, 112, 56]


def edges(side):
    return st.lists(st.integers(0, side), min_size=2, max_size=2, unique=True).map(sorted)


@given(st.sampled_from(BoxConvention), edges(6000), edges(3000))
def test_a_box_converted_both_ways_contains_the_original_within_one_step(convention, xs, ys):
    picture = Frame((2000, 1000), (6000, 3000), convention)

    left, top, right, bottom = picture.box_from_model(
        picture.box_for_model([xs[0], ys[0], xs[1], ys[1]])
    )

    assert all(0 <= gap < 6 for gap in (xs[0] - left, ys[0] - top, right - xs[1], bottom - ys[1]))
