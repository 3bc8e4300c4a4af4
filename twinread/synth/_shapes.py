"""Effects on the letters' own shapes. Each returns its ink, and the prior that describes it."""

from collections.abc import Callable
from functools import cache
from math import ceil, cos, radians, sin
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from scipy.ndimage import binary_dilation

from twinread.boxes import Size
from twinread.synth._fonts import bundled
from twinread.synth._letters import Hand, Levels, Rectangle, axes_of, levels_of, mask_of

_HEAVY_SYMBOLS = ("#", "@", "#@%&", "$8B", "●◆■", "♥♣♠")
_LIGHT_SYMBOLS = (".", ".:", ".-", ".,'")
_LEAST_SYMBOL = 6

Letters = Callable[[int], Image.Image]
"""The text's mask, in letters of a given size."""


class Ink(NamedTuple):
    """Three masks of one size."""

    marks: Image.Image
    """All that is painted."""
    letters: Image.Image
    """What a reader has to make out."""
    field: Image.Image
    """What would be painted even without the text."""

    @classmethod
    def of(cls, marks: Image.Image, letters: Image.Image) -> "Ink":
        return cls(marks, letters, Image.new("L", marks.size))

    @property
    def box(self) -> Rectangle:
        return ImageChops.difference(self.marks, self.field).getbbox() or (0, 0, *self.marks.size)

    def each(self, change: Callable[[Image.Image], Image.Image]) -> "Ink":
        marks = change(self.marks)
        letters = marks if self.letters is self.marks else change(self.letters)
        if self.field.getbbox():
            return Ink(marks, letters, change(self.field))
        return Ink.of(marks, letters)


def stylized(sized: Letters, hand: Hand) -> tuple[Ink, str]:
    random, stroke = hand.random, hand.stroke
    plain = levels_of(mask := ImageOps.expand(sized(hand.size), ceil(2 * stroke)))
    x, y = (axis.astype(int) for axis in axes_of(mask))
    wave = np.sin(x * 4 / hand.size + random.uniform(0, 7)) * hand.size * hand.between(0.02, 0.09)
    plain = plain[(y + wave.round().astype(int)).clip(0, len(plain) - 1), x]
    letters = mask_of(plain)
    match random.randrange(4):
        case 0:
            side = (y // (1.5 * stroke)) % 2 * 2 - 1
            shift = (side * stroke * hand.between(0.12, 0.4)).round().astype(int)
            ink, how = plain[y, (x + shift) % plain.shape[1]], "sliced, and the slices pushed apart"
        case 1:
            cuts = (x + random.choice([-1, 1]) * y) / (2.2 * stroke) % 1
            ink, how = plain * ((cuts - hand.between(0.05, 0.3)) * 8).clip(0, 1), "cut into pieces"
        case 2:
            # Holes on a lattice, since random ones could gather and swallow a whole letter.
            holes = np.sin((x * 0.9 + y * 0.4) * 2 / stroke) * np.sin(
                (y * 0.9 - x * 0.4) * 2 / stroke
            )
            ink = plain * ((hand.between(0.8, 0.35) - holes) * 4).clip(0, 1)
            how = "full of holes, so that pieces of their strokes are missing"
        case _:
            step = max(2, round(stroke * 0.4))
            shadow = np.maximum(
                np.roll(plain, (step, step), (0, 1)), np.roll(plain, (1, 1), (0, 1))
            )
            ink, how = (shadow - plain).clip(0, 1), "left out, so that only their shadows show"
            letters = mask_of(ink)
    return Ink.of(mask_of(ink), letters), f"The letters are bent and {how}."


def dot_encoded(sized: Letters, hand: Hand) -> tuple[Ink, str]:
    cell = max(4, round(hand.stroke * 0.55))
    letters, cells = _cells(sized(hand.size // cell), cell)
    y, x = np.indices((cell, cell)) - (cell - 1) / 2
    radii = np.linspace(0, cell * 0.52, 16)[:, None, None]
    dots = np.minimum(radii - np.hypot(x, y) + 0.5, radii).clip(0, 1).astype(np.float32)
    noise = hand.noise(*cells.shape)
    if hand.random.random() < 0.5:
        field = hand.between(3, 7) + noise * 2.5
        sizes, how = field + (13 + noise * 2 - field) * (cells * 1.4).clip(0, 1), "larger"
    else:
        # A stray dot that touched a stroke could make another character of it.
        field = 12.0 * ((noise < hand.between(0.1, 0.4)) & ~binary_dilation(cells > 0.42))
        sizes, how = np.where(cells > 0.42, 12, field), "closer together"
    marks, blank = (_tiled(dots[each.round().astype(int)]) for each in (sizes, field))
    return Ink(marks, letters, blank), f"The letters are where a field's dots are {how}."


def line_encoded(sized: Letters, hand: Hand) -> tuple[Ink, str]:
    gap = max(4, round(hand.stroke * 0.45))
    letters = ImageOps.expand(sized(hand.size), gap)
    inside = levels_of(letters.filter(ImageFilter.BoxBlur(gap / 6)))
    x, y = axes_of(letters)

    def ruled(across: Levels, width: float | Levels) -> Levels:
        return np.clip(width * gap / 2 - abs(across % gap - gap / 2) + 0.5, 0, 1)

    thin, style = 0.3, hand.random.randrange(3)
    if style == 0:
        field = ruled((x + y) * 0.7, thin)
        marks = field + (ruled((x - y) * 0.7, hand.between(0.85, 0.57)) - field) * inside
        how = "lean the other way"
    else:
        across = (
            (y - x) * 0.7 + np.sin((x + y) / gap / 3) * gap * 0.35
            if style == 1
            else x * 0.94 + y * 0.34
        )
        field = ruled(across, thin)
        marks, how = ruled(across, thin + inside * hand.between(0.5, 0.32)), "swell"
    ink = Ink(mask_of(marks), letters, mask_of(field))
    return ink, f"The letters are where the lines of a pattern {how}."


def symbol_encoded(sized: Letters, hand: Hand) -> tuple[Ink, str]:
    cell = max(_LEAST_SYMBOL, round(hand.stroke * 0.55))
    letters, cells = _cells(sized(hand.size // cell), cell)
    heavy, light = hand.random.choice(_HEAVY_SYMBOLS), hand.random.choice(_LIGHT_SYMBOLS)
    symbols = np.stack([_symbol(symbol, cell) for symbol in heavy + light])
    symbols[len(heavy) :] *= hand.between(0.3, 0.75)
    noise = hand.noise(*cells.shape)
    field = len(heavy) + (noise * len(light)).astype(int)
    chosen = np.where(cells > 0.42, (noise * len(heavy)).astype(int), field)
    ink = Ink(_tiled(symbols[chosen]), letters, _tiled(symbols[field]))
    return ink, f"The letters are large shapes, built of many small symbols ({heavy})."


def mirrored(ink: Ink, hand: Hand, room: Size) -> tuple[Ink, str]:
    if hand.random.random() < 0.65:
        return ink.each(ImageOps.mirror), "The text is mirrored, and runs from right to left."
    return ink.each(ImageOps.flip), "The text is flipped top to bottom, as if reflected in water."


def rotated(ink: Ink, hand: Hand, room: Size) -> tuple[Ink, str]:
    width, height = ink.marks.size

    def fits(angle: int) -> bool:
        across, up = abs(cos(radians(angle))), abs(sin(radians(angle)))
        needed = width * across + height * up, width * up + height * across
        return all(0.75 * need <= side for need, side in zip(needed, room, strict=True))

    angle = hand.random.choice([a for a in range(30, 331, 5) if a == 180 or fits(a)])
    # One end is further away: there, the picture's edge takes in more than the letters.
    far = height * hand.random.choice([0, hand.between(0.2, 0.55)])
    corners = 0, 0, 0, height, width, height + far, width, -far

    def turn(mask: Image.Image) -> Image.Image:
        if far:
            mask = mask.transform(
                mask.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC
            )
        return mask.rotate(angle, Image.Resampling.BICUBIC, expand=True)

    way = f"{angle}° anticlockwise" if angle <= 180 else f"{360 - angle}° clockwise"
    return ink.each(turn), f"The text is {'seen at a slant, and ' * bool(far)}turned {way}."


def _cells(small: Image.Image, cell: int) -> tuple[Image.Image, Levels]:
    """The letters at full size, and how full each cell is, from letters with a pixel for a cell.

    Those are drawn small, not shrunk, since a font's hinting then keeps its strokes apart.
    """
    small = ImageOps.expand(small, 1)
    return ImageOps.scale(small, cell, Image.Resampling.NEAREST), levels_of(small)


def _tiled(tiles: Levels) -> Image.Image:
    rows, columns, height, width = tiles.shape
    return mask_of(tiles.swapaxes(1, 2).reshape(rows * height, columns * width))


@cache
def _symbol(symbol: str, cell: int) -> Levels:
    tile = Image.new("L", (cell * 4, cell * 4))
    font = bundled("DejaVuSans-Bold").at(round(cell * 4.4))
    left, top, right, bottom = font.getbbox(symbol)
    corner = cell * 2 - (left + right) / 2, cell * 2 - (top + bottom) / 2
    ImageDraw.Draw(tile).text(corner, symbol, 255, font)
    return levels_of(tile.reduce(4))
