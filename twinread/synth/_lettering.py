"""Writing a text with the effects that AdvSpot's labels name, as hard as it can be and be read."""

from collections.abc import Collection
from random import Random
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageFilter, ImageStat

from twinread.boxes import Size
from twinread.synth import _shapes, _surfaces
from twinread.synth._fonts import Face, bundled
from twinread.synth._handwriting import handwritten
from twinread.synth._letters import Hand, Rectangle, fitted, grown, moved, printed, strokes_across
from twinread.synth._shapes import Ink

ENCODINGS = {
    "symbol-encoding": _shapes.symbol_encoded,
    "dot-encoding": _shapes.dot_encoded,
    "line-encoding": _shapes.line_encoded,
}
_SHAPES = {"stylized": _shapes.stylized, **ENCODINGS}
_PLACINGS = {"mirrored": _shapes.mirrored, "rotated": _shapes.rotated}
_SURFACES = {
    "pattern-overlay": _surfaces.overlaid,
    "capture-artifacts": _surfaces.badly_captured,
    "post-processing": _surfaces.post_processed,
}

_COARSE = (*ENCODINGS, "capture-artifacts", "post-processing")
"""Serifs and hairlines do not survive these."""
_PATTERNS = (*_SHAPES, "pattern-overlay")

STRENGTHS = (1, 0.8, 0.6, 0.4, 0.2, 0)
LEAST_LIKENESS = 0.78
_LOOKED_PAST, _LEAST_BEHIND = ("pattern-overlay", "capture-artifacts"), 0.66
"""The eye looks past a regular pattern or uneven light, which a correlation cannot do."""
_FAINTEST = 24
"""Fainter ink is cleared, since it would widen a box without being seen."""


class Written(NamedTuple):
    box: Rectangle
    """The smallest around the text's ink."""
    extent: Rectangle
    """Around all that changed."""
    prior: str
    strength: float
    """Below 1 where the effect had to be eased."""


def write(
    image: Image.Image,
    room: Rectangle,
    text: str,
    labels: Collection[str],
    *,
    face: Face,
    size: int,
    colour: str,
    random: Random,
    margin: int = 8,
) -> Written:
    """Write in the middle of `room`, in letters of at most `size` pixels.

    An effect may reach `margin` beyond the room. It is eased until the letters show through it.
    """
    space, strokes = (room[2] - room[0], room[3] - room[1]), strokes_across(text)
    if text.isascii() and any(label in _COARSE for label in labels):
        face = bundled("DejaVuSans-Bold")
    lines, size = fitted(text, face, _tiny(strokes) if "tiny" in labels else size, space)
    seed = random.getrandbits(32)
    least = _LEAST_BEHIND if any(label in _LOOKED_PAST for label in labels) else LEAST_LIKENESS
    for strength in STRENGTHS:
        hand = Hand(Random(seed), size, strokes, strength)
        ink, priors = _shaped(lines, face, labels, hand, space)
        left = room[0] + (space[0] - ink.marks.width) // 2
        top = room[1] + (space[1] - ink.marks.height) // 2
        extent = grown(moved((0, 0, *ink.marks.size), left, top), margin, image.size)
        rim = moved(extent, -left, -top)
        patch, letters = image.crop(extent), ink.letters.crop(rim)
        patch, more = _painted(patch, ink.marks.crop(rim), colour, labels, hand)
        if not labels or abs(likeness(patch, letters, hand.stroke)) >= least:
            break
    image.paste(patch, extent)
    return Written(moved(ink.box, left, top), extent, " ".join(priors + more), strength)


def likeness(picture: Image.Image, letters: Image.Image, stroke: float) -> float:
    """How well a picture's light and dark follow the letters, when both are seen with a squint.

    A correlation, from -1 to 1, of the detail that is about as large as a stroke.
    """

    def detail(image: Image.Image) -> np.ndarray:
        small = image.convert("L").reduce(max(1, round(stroke / 2)))
        fine, broad = (
            np.asarray(small.filter(ImageFilter.GaussianBlur(r)), float) for r in (0.7, 4)
        )
        return np.asarray(fine - broad)

    seen, meant = detail(picture), detail(letters)
    return float((seen * meant).sum() / (np.sqrt((seen**2).sum() * (meant**2).sum()) or 1))


def _tiny(strokes: int) -> int:
    """The smallest letters in which every stroke and gap still has a pixel."""
    return max(9, strokes)


def _shaped(
    lines: tuple[str, ...], face: Face, labels: Collection[str], hand: Hand, room: Size
) -> tuple[Ink, list[str]]:
    priors = [f"The text is tiny: {hand.size} pixels high."] * ("tiny" in labels)
    if "handwritten" in labels:
        priors.append("The text is handwritten, with uneven letters and strokes that run together.")

    def sized(size: int) -> Image.Image:
        if "handwritten" in labels:
            return handwritten(lines, face, hand._replace(size=size))
        # Chinese fonts are mostly light, and a stroke must be wide enough to survive a pattern.
        is_thin = hand.strokes > 7 and any(label in _PATTERNS for label in labels)
        return printed(lines, face, size, size / 90 if is_thin and size > 30 else 0)

    if shape := next((_SHAPES[label] for label in labels if label in _SHAPES), None):
        ink, prior = shape(sized, hand)
        priors.append(prior)
    else:
        ink = Ink.of(mask := sized(hand.size), mask)
    for label in (label for label in _PLACINGS if label in labels):
        ink, prior = _PLACINGS[label](ink, hand, room)
        priors.append(prior)
    return _within(ink, room), priors


def _within(ink: Ink, room: Size) -> Ink:
    bounds = ink.marks.getbbox()

    def cut(mask: Image.Image) -> Image.Image:
        mask = mask.crop(bounds)
        mask.thumbnail(room, Image.Resampling.BICUBIC)
        return mask.point([0] * _FAINTEST + list(range(_FAINTEST, 256)))

    return ink.each(cut)


def _painted(
    patch: Image.Image, marks: Image.Image, colour: str, labels: Collection[str], hand: Hand
) -> tuple[Image.Image, list[str]]:
    priors = []
    if "low-contrast" in labels:
        ground = ImageStat.Stat(patch.convert("L")).mean[0]
        apart = abs(np.mean(ImageColor.getcolor(colour, "L")) - ground)
        opacity = min(1, hand.between(28, hand.random.uniform(12, 17)) / max(apart, 1))
        marks = marks.point([level and max(round(level * opacity), 3) for level in range(256)])
        priors.append("The text has almost the colour of its background.")
    patch.paste(colour, mask=marks)
    for label in (label for label in _SURFACES if label in labels):
        patch, prior = _SURFACES[label](patch, hand, colour)
        priors.append(prior)
    return patch, priors
