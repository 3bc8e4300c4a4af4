from random import Random

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageOps

from twinread.errors import InputError
from twinread.synth import _lettering
from twinread.synth._fonts import bundled_face, faces
from twinread.synth._lettering import ENCODINGS, write

AREA = (20, 20, 400, 280)
TEXTS = {"en": "Quay 7", "zh": "清茶"}
INKED = ["rotated", "mirrored", "tiny", "stylized", "handwritten", "low-contrast"]
SURFACES = ["pattern-overlay", "capture-artifacts", "post-processing"]

in_both_languages = pytest.mark.parametrize("language", TEXTS)


def blank():
    return Image.new("RGB", (420, 300), "#f7dc3c")


def written(labels, language="en", seed=0, size=100):
    image, face = blank(), faces(language)[0]
    style = {"face": face, "size": size, "colour": "#1b2450", "random": Random(seed)}
    return image, write(image, AREA, TEXTS[language], labels, **style)


def changed(first, second):
    return ImageChops.difference(first, second).getbbox()


@in_both_languages
@pytest.mark.parametrize("label", INKED)
def test_a_box_is_exactly_around_the_pixels_that_changed(label, language):
    for seed in range(6):
        image, result = written([label], language, seed)

        assert changed(image, blank()) == result.box
        assert result.prior


@in_both_languages
@pytest.mark.parametrize("label", SURFACES)
def test_a_surface_keeps_the_box_of_the_ink_beneath_it(label, language, monkeypatch):
    for seed in range(6):
        image, result = written([label], language, seed)
        with monkeypatch.context() as patch:
            patch.setitem(_lettering._SURFACES, label, lambda picture, *_: (picture, ""))
            beneath, _ = written([label], language, seed)

        assert changed(beneath, blank()) == result.box
        assert changed(image, beneath)


@in_both_languages
@pytest.mark.parametrize("label", ENCODINGS)
def test_an_encodings_box_is_where_its_field_would_differ_without_the_text(
    label, language, monkeypatch
):
    def field_only(ink):
        return ink._replace(marks=ink.field)

    shrink = _lettering._shrink_to_fit
    for seed in range(4):
        image, result = written([label], language, seed, size=80)
        with monkeypatch.context() as patch:
            patch.setattr(_lettering, "STRENGTHS", [result.strength])
            patch.setattr(
                _lettering, "_shrink_to_fit", lambda *arguments: field_only(shrink(*arguments))
            )
            field, _ = written([label], language, seed, size=80)

        assert changed(image, field) == result.box


def test_mirrored_text_is_the_plain_text_flipped_as_its_prior_says():
    plain, result = written([])
    letters, flips = plain.crop(result.box), set()
    for seed in range(8):
        image, result = written(["mirrored"], seed=seed)
        flips.add(flip := ImageOps.flip if "top to bottom" in result.prior else ImageOps.mirror)

        assert not changed(flip(image.crop(result.box)), letters)
    assert len(flips) == 2


def test_turning_rotated_text_back_as_its_prior_says_makes_it_level():
    for seed in range(8):
        image, result = written(["rotated"], seed=seed, size=40)
        *_, angle, way = result.prior.split()
        back = int(angle.rstrip("°")) * (1 if way == "clockwise." else -1)
        level = image.crop(result.box).rotate(back, expand=True, fillcolor="#f7dc3c")
        _, top, _, bottom = changed(level, Image.new("RGB", level.size, "#f7dc3c"))

        assert bottom - top < 45


@in_both_languages
def test_tiny_text_is_tiny_and_faint_text_is_faint_but_there(language):
    _, top, _, bottom = written(["tiny"], language)[1].box
    darkest, lightest = written(["low-contrast"], language)[0].convert("L").getextrema()

    assert 8 <= bottom - top <= 14
    assert 10 <= lightest - darkest <= 20


def test_an_effect_that_destroys_the_text_is_weakened_until_it_is_legible(monkeypatch):
    def wipe(picture, style, colour):
        noise = np.random.default_rng(0).integers(0, 255, np.shape(picture), np.uint8)
        return Image.fromarray(noise) if style.strength > 0.5 else picture, "Wiped."

    monkeypatch.setitem(_lettering._SURFACES, "pattern-overlay", wipe)
    image, result = written(["pattern-overlay"])

    assert result.strength == 0.4
    assert not changed(image, written([])[0])


def test_a_font_serves_only_the_language_that_it_can_write():
    latin = bundled_face("DejaVuSerif")

    assert faces("en", [latin.path]) == [latin]
    assert faces("zh", [latin.path]) == faces("zh")
    assert not latin.covers("Tea 茶")


def test_a_file_that_is_no_font_is_named(tmp_path):
    (tmp_path / "notes.ttf").write_text("Not a font.")

    with pytest.raises(InputError, match=r"notes\.ttf: There is no TrueType"):
        faces("en", [tmp_path / "notes.ttf"])
