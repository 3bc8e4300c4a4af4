"""Drawing plain letters, and the helpers that all effects share."""

import textwrap
from collections.abc import Iterator
from functools import lru_cache
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from twinread.boxes import Size
from twinread.synth._fonts import Face

LEADING = 1.2

Rectangle = tuple[int, int, int, int]
Levels = NDArray[np.float32]
"""How much ink each pixel holds, from 0 to 1."""


class Style(NamedTuple):
    """The parameters with which an effect is applied."""

    random: Random
    size: int
    """The size of the letters, in pixels."""
    strokes: int
    """How many strokes and gaps cross a letter: Chinese needs a finer grain than English."""
    strength: float
    """From 0, which is easy, to 1."""

    @property
    def stroke(self) -> float:
        return self.size / self.strokes

    def between(self, easy: float, hard: float) -> float:
        return easy + (hard - easy) * self.strength

    def noise(self, *shape: int) -> Levels:
        """Return uniform noise from 0 to 1."""
        return np.random.default_rng(self.random.getrandbits(32)).random(shape, np.float32)


def strokes_across(text: str) -> int:
    return 12 if max(text) >= "\u2e80" else 7


@lru_cache(maxsize=512)
def fit_text(text: str, face: Face, largest: int, area: Size) -> tuple[tuple[str, ...], int]:
    """Return the lines and the letter size with which a text best fills an area."""

    def size_for(lines: tuple[str, ...]) -> int:
        widest = max(map(face.at(100).getlength, lines)) / 100
        return int(min(largest, 0.96 * area[0] / widest, area[1] / (1.25 * len(lines))))

    # Use another line only if the letters become clearly larger.
    wrappings = dict.fromkeys(map(tuple, _wrappings(text)))
    lines = max(wrappings, key=lambda lines: size_for(lines) * 0.8 ** len(lines))
    return lines, size_for(lines)


@lru_cache(maxsize=256)
def draw_mask(lines: tuple[str, ...], face: Face, size: int, weight: float = 0) -> Image.Image:
    """Return a mask, cropped to its ink. `weight` thickens each side of a stroke, in pixels."""
    font = face.at(size)
    width = round(max(map(font.getlength, lines))) + 2 * size
    mask = Image.new("L", (width, round(size * LEADING * (len(lines) + 1))))
    for number, line in enumerate(lines, 1):
        middle = width // 2, round(number * size * LEADING)
        ImageDraw.Draw(mask).text(middle, line, 255, font, anchor="mm", stroke_width=weight)
    return mask.crop(mask.getbbox())


def pixel_axes(image: Image.Image) -> tuple[Levels, Levels]:
    """Return each pixel's x and y, as a row and a column."""
    return np.arange(image.width, dtype="f4")[None], np.arange(image.height, dtype="f4")[:, None]


def to_levels(mask: Image.Image) -> Levels:
    return np.asarray(mask, np.float32) / np.float32(255)


def to_mask(levels: NDArray[np.floating] | NDArray[np.bool]) -> Image.Image:
    return Image.fromarray((levels.clip(0, 1) * 255).astype(np.uint8))


def move_box(box: Rectangle, x: int, y: int) -> Rectangle:
    return box[0] + x, box[1] + y, box[2] + x, box[3] + y


def grow_box(box: Rectangle, margin: int, within: Size) -> Rectangle:
    left, top, right, bottom = box
    return (
        max(left - margin, 0),
        max(top - margin, 0),
        min(right + margin, within[0]),
        min(bottom + margin, within[1]),
    )


def _wrappings(text: str) -> Iterator[list[str]]:
    if text.isascii():
        for width in range(len(text), len(text) // 4, -1):
            yield textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    else:
        yield [text]
        if len(text) >= 6:
            yield [text[: len(text) // 2], text[len(text) // 2 :]]
