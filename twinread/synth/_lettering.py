"""Drawing a text with the effects that AdvSpot's labels name, as hard as is still legible."""

from collections.abc import Collection
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageFilter, ImageStat

from twinread.boxes import Size
from twinread.synth import _shapes, _surfaces
from twinread.synth._fonts import Face, bundled_face
from twinread.synth._handwriting import draw_handwriting
from twinread.synth._letters import (
    Rectangle,
    Style,
    draw_mask,
    fit_text,
    grow_box,
    move_box,
    strokes_across,
)
from twinread.synth._shapes import Ink

ENCODINGS = {
    "symbol-encoding": _shapes.symbol_encoded,
    "dot-encoding": _shapes.dot_encoded,
    "line-encoding": _shapes.line_encoded,
}
_SHAPES = {"stylized": _shapes.stylized, **ENCODINGS}
_ORIENTATIONS = {"mirrored": _shapes.mirrored, "rotated": _shapes.rotated}
_SURFACES = {
    "pattern-overlay": _surfaces.overlaid,
    "capture-artifacts": _surfaces.badly_captured,
    "post-processing": _surfaces.post_processed,
}

_COARSE = (*ENCODINGS, "capture-artifacts", "post-processing")
"""Serifs and hairlines do not survive these."""
_PATTERNS = (*_SHAPES, "pattern-overlay")

STRENGTHS = (1, 0.8, 0.6, 0.4, 0.2, 0)
MIN_CORRELATION = 0.78
_OVERLAYS, _MIN_OVERLAY_CORRELATION = ("pattern-overlay", "capture-artifacts"), 0.66
"""People can read through a regular pattern or uneven light, which lowers the correlation."""
_MIN_INK = 24
"""Fainter ink is cleared, since it would widen a box without being seen."""


class DrawnText(NamedTuple):
    box: Rectangle
    """The smallest box around the text's ink."""
    extent: Rectangle
    """The box around all the pixels that changed."""
    prior: str
    strength: float
    """Below 1 if the effect had to be weakened."""


def write(
    image: Image.Image,
    area: Rectangle,
    text: str,
    labels: Collection[str],
    *,
    face: Face,
    size: int,
    colour: str,
    random: Random,
    margin: int = 8,
) -> DrawnText:
    """Draw the text in the middle of `area`, in letters of at most `size` pixels.

    An effect may extend `margin` beyond the area. It is weakened until the letters are legible.
    """
    space, strokes = (area[2] - area[0], area[3] - area[1]), strokes_across(text)
    if text.isascii() and any(label in _COARSE for label in labels):
        face = bundled_face("DejaVuSans-Bold")
    lines, size = fit_text(text, face, _tiny_size(strokes) if "tiny" in labels else size, space)
    seed = random.getrandbits(32)
    minimum = (
        _MIN_OVERLAY_CORRELATION if any(label in _OVERLAYS for label in labels) else MIN_CORRELATION
    )
    for strength in STRENGTHS:
        style = Style(Random(seed), size, strokes, strength)
        ink, priors = _draw_ink(lines, face, labels, style, space)
        left = area[0] + (space[0] - ink.marks.width) // 2
        top = area[1] + (space[1] - ink.marks.height) // 2
        extent = grow_box(move_box((0, 0, *ink.marks.size), left, top), margin, image.size)
        rim = move_box(extent, -left, -top)
        patch, letters = image.crop(extent), ink.letters.crop(rim)
        patch, surface_priors = _paint(patch, ink.marks.crop(rim), colour, labels, style)
        if not labels or abs(correlation(patch, letters, style.stroke)) >= minimum:
            break
    image.paste(patch, extent)
    return DrawnText(
        move_box(ink.box, left, top), extent, " ".join(priors + surface_priors), strength
    )


def correlation(picture: Image.Image, letters: Image.Image, stroke: float) -> float:
    """Return how well a picture's light and dark areas follow the letters, from -1 to 1.

    It correlates only the detail that is about as large as a stroke.
    """

    def detail(image: Image.Image) -> np.ndarray:
        small = image.convert("L").reduce(max(1, round(stroke / 2)))
        fine, broad = (
            np.asarray(small.filter(ImageFilter.GaussianBlur(r)), float) for r in (0.7, 4)
        )
        return np.asarray(fine - broad)

    seen, intended = detail(picture), detail(letters)
    return float((seen * intended).sum() / (np.sqrt((seen**2).sum() * (intended**2).sum()) or 1))


def _tiny_size(strokes: int) -> int:
    """Return the smallest letter size at which every stroke and gap still has a pixel."""
    return max(9, strokes)


def _draw_ink(
    lines: tuple[str, ...], face: Face, labels: Collection[str], style: Style, area: Size
) -> tuple[Ink, list[str]]:
    priors = [f"The text is tiny: {style.size} pixels high."] * ("tiny" in labels)
    if "handwritten" in labels:
        priors.append("The text is handwritten, with uneven letters and strokes that run together.")

    def sized(size: int) -> Image.Image:
        if "handwritten" in labels:
            return draw_handwriting(lines, face, style._replace(size=size))
        # Chinese fonts are mostly light, and a stroke must be wide enough to survive a pattern.
        is_thin = style.strokes > 7 and any(label in _PATTERNS for label in labels)
        return draw_mask(lines, face, size, size / 90 if is_thin and size > 30 else 0)

    if shape := next((_SHAPES[label] for label in labels if label in _SHAPES), None):
        ink, prior = shape(sized, style)
        priors.append(prior)
    else:
        ink = Ink.of(mask := sized(style.size), mask)
    for label in (label for label in _ORIENTATIONS if label in labels):
        ink, prior = _ORIENTATIONS[label](ink, style, area)
        priors.append(prior)
    return _shrink_to_fit(ink, area), priors


def _shrink_to_fit(ink: Ink, area: Size) -> Ink:
    bounds = ink.marks.getbbox()

    def cut(mask: Image.Image) -> Image.Image:
        mask = mask.crop(bounds)
        mask.thumbnail(area, Image.Resampling.BICUBIC)
        return mask.point([0] * _MIN_INK + list(range(_MIN_INK, 256)))

    return ink.map_masks(cut)


def _paint(
    patch: Image.Image, marks: Image.Image, colour: str, labels: Collection[str], style: Style
) -> tuple[Image.Image, list[str]]:
    priors = []
    if "low-contrast" in labels:
        background = ImageStat.Stat(patch.convert("L")).mean[0]
        contrast = abs(np.mean(ImageColor.getcolor(colour, "L")) - background)
        opacity = min(1, style.between(28, style.random.uniform(12, 17)) / max(contrast, 1))
        marks = marks.point([level and max(round(level * opacity), 3) for level in range(256)])
        priors.append("The text has almost the colour of its background.")
    patch.paste(colour, mask=marks)
    for label in (label for label in _SURFACES if label in labels):
        patch, prior = _SURFACES[label](patch, style, colour)
        priors.append(prior)
    return patch, priors
