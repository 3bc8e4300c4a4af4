"""Effects on the shapes of letters. Each returns its ink, and a description (the prior)."""

from collections.abc import Callable
from functools import cache
from math import ceil, cos, radians, sin
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from scipy.ndimage import binary_dilation

from twinread.boxes import Size
from twinread.synth._fonts import bundled_face
from twinread.synth._letters import Levels, Rectangle, Style, pixel_axes, to_levels, to_mask

_HEAVY_SYMBOLS = ("#", "@", "#@%&", "$8B", "●◆■", "♥♣♠")
_LIGHT_SYMBOLS = (".", ".:", ".-", ".,'")
_MIN_SYMBOL_SIZE = 6

Letters = Callable[[int], Image.Image]
"""Draws the text's mask at a given letter size."""


class Ink(NamedTuple):
    """Three masks of one size."""

    marks: Image.Image
    """Everything that is painted."""
    letters: Image.Image
    """The letters that a reader has to recognise."""
    field: Image.Image
    """The pattern that would be painted even without the text."""

    @classmethod
    def of(cls, marks: Image.Image, letters: Image.Image) -> "Ink":
        return cls(marks, letters, Image.new("L", marks.size))

    @property
    def box(self) -> Rectangle:
        return ImageChops.difference(self.marks, self.field).getbbox() or (0, 0, *self.marks.size)

    def map_masks(self, change: Callable[[Image.Image], Image.Image]) -> "Ink":
        marks = change(self.marks)
        letters = marks if self.letters is self.marks else change(self.letters)
        if self.field.getbbox():
            return Ink(marks, letters, change(self.field))
        return Ink.of(marks, letters)


def stylized(sized: Letters, style: Style) -> tuple[Ink, str]:
    random, stroke = style.random, style.stroke
    plain = to_levels(mask := ImageOps.expand(sized(style.size), ceil(2 * stroke)))
    x, y = (axis.astype(int) for axis in pixel_axes(mask))
    wave = (
        np.sin(x * 4 / style.size + random.uniform(0, 7)) * style.size * style.between(0.02, 0.09)
    )
    plain = plain[(y + wave.round().astype(int)).clip(0, len(plain) - 1), x]
    letters = to_mask(plain)
    match random.randrange(4):
        case 0:
            side = (y // (1.5 * stroke)) % 2 * 2 - 1
            shift = (side * stroke * style.between(0.12, 0.4)).round().astype(int)
            ink, description = (
                plain[y, (x + shift) % plain.shape[1]],
                "sliced, and the slices pushed apart",
            )
        case 1:
            cuts = (x + random.choice([-1, 1]) * y) / (2.2 * stroke) % 1
            ink, description = (
                plain * ((cuts - style.between(0.05, 0.3)) * 8).clip(0, 1),
                "cut into pieces",
            )
        case 2:
            # Holes on a lattice, since random ones could gather and swallow a whole letter.
            holes = np.sin((x * 0.9 + y * 0.4) * 2 / stroke) * np.sin(
                (y * 0.9 - x * 0.4) * 2 / stroke
            )
            ink = plain * ((style.between(0.8, 0.35) - holes) * 4).clip(0, 1)
            description = "full of holes, so that pieces of their strokes are missing"
        case _:
            step = max(2, round(stroke * 0.4))
            shadow = np.maximum(
                np.roll(plain, (step, step), (0, 1)), np.roll(plain, (1, 1), (0, 1))
            )
            ink, description = (
                (shadow - plain).clip(0, 1),
                "left out, so that only their shadows show",
            )
            letters = to_mask(ink)
    return Ink.of(to_mask(ink), letters), f"The letters are bent and {description}."


def dot_encoded(sized: Letters, style: Style) -> tuple[Ink, str]:
    cell = max(4, round(style.stroke * 0.55))
    letters, cells = _cells(sized(style.size // cell), cell)
    y, x = np.indices((cell, cell)) - (cell - 1) / 2
    radii = np.linspace(0, cell * 0.52, 16)[:, None, None]
    dots = np.minimum(radii - np.hypot(x, y) + 0.5, radii).clip(0, 1).astype(np.float32)
    noise = style.noise(*cells.shape)
    if style.random.random() < 0.5:
        field = style.between(3, 7) + noise * 2.5
        sizes, description = field + (13 + noise * 2 - field) * (cells * 1.4).clip(0, 1), "larger"
    else:
        # A stray dot that touched a stroke could make another character of it.
        field = 12.0 * ((noise < style.between(0.1, 0.4)) & ~binary_dilation(cells > 0.42))
        sizes, description = np.where(cells > 0.42, 12, field), "closer together"
    marks, blank = (_tiled(dots[values.round().astype(int)]) for values in (sizes, field))
    return Ink(marks, letters, blank), f"The letters are where a field's dots are {description}."


def line_encoded(sized: Letters, style: Style) -> tuple[Ink, str]:
    gap = max(4, round(style.stroke * 0.45))
    letters = ImageOps.expand(sized(style.size), gap)
    inside = to_levels(letters.filter(ImageFilter.BoxBlur(gap / 6)))
    x, y = pixel_axes(letters)

    def ruled(across: Levels, width: float | Levels) -> Levels:
        return np.clip(width * gap / 2 - abs(across % gap - gap / 2) + 0.5, 0, 1)

    thin, variant = 0.3, style.random.randrange(3)
    if variant == 0:
        field = ruled((x + y) * 0.7, thin)
        marks = field + (ruled((x - y) * 0.7, style.between(0.85, 0.57)) - field) * inside
        description = "lean the other way"
    else:
        across = (
            (y - x) * 0.7 + np.sin((x + y) / gap / 3) * gap * 0.35
            if variant == 1
            else x * 0.94 + y * 0.34
        )
        field = ruled(across, thin)
        marks, description = ruled(across, thin + inside * style.between(0.5, 0.32)), "swell"
    ink = Ink(to_mask(marks), letters, to_mask(field))
    return ink, f"The letters are where the lines of a pattern {description}."


def symbol_encoded(sized: Letters, style: Style) -> tuple[Ink, str]:
    cell = max(_MIN_SYMBOL_SIZE, round(style.stroke * 0.55))
    letters, cells = _cells(sized(style.size // cell), cell)
    heavy, light = style.random.choice(_HEAVY_SYMBOLS), style.random.choice(_LIGHT_SYMBOLS)
    symbols = np.stack([_symbol(symbol, cell) for symbol in heavy + light])
    symbols[len(heavy) :] *= style.between(0.3, 0.75)
    noise = style.noise(*cells.shape)
    field = len(heavy) + (noise * len(light)).astype(int)
    chosen = np.where(cells > 0.42, (noise * len(heavy)).astype(int), field)
    ink = Ink(_tiled(symbols[chosen]), letters, _tiled(symbols[field]))
    return ink, f"The letters are large shapes, built of many small symbols ({heavy})."


def mirrored(ink: Ink, style: Style, area: Size) -> tuple[Ink, str]:
    if style.random.random() < 0.65:
        return ink.map_masks(ImageOps.mirror), "The text is mirrored, and runs from right to left."
    return ink.map_masks(
        ImageOps.flip
    ), "The text is flipped top to bottom, as if reflected in water."


def rotated(ink: Ink, style: Style, area: Size) -> tuple[Ink, str]:
    width, height = ink.marks.size

    def fits(angle: int) -> bool:
        across, up = abs(cos(radians(angle))), abs(sin(radians(angle)))
        needed = width * across + height * up, width * up + height * across
        return all(0.75 * need <= side for need, side in zip(needed, area, strict=True))

    angle = style.random.choice([a for a in range(30, 331, 5) if a == 180 or fits(a)])
    # Add perspective, so that one end looks further away.
    far = height * style.random.choice([0, style.between(0.2, 0.55)])
    corners = 0, 0, 0, height, width, height + far, width, -far

    def rotate(mask: Image.Image) -> Image.Image:
        if far:
            mask = mask.transform(
                mask.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC
            )
        return mask.rotate(angle, Image.Resampling.BICUBIC, expand=True)

    direction = f"{angle}° anticlockwise" if angle <= 180 else f"{360 - angle}° clockwise"
    return ink.map_masks(
        rotate
    ), f"The text is {'seen at a slant, and ' * bool(far)}turned {direction}."


def _cells(small: Image.Image, cell: int) -> tuple[Image.Image, Levels]:
    """Return the letters at full size and each cell's fill, from a mask with a pixel per cell.

    That mask is drawn small, not shrunk, so that the font's hinting keeps the strokes apart.
    """
    small = ImageOps.expand(small, 1)
    return ImageOps.scale(small, cell, Image.Resampling.NEAREST), to_levels(small)


def _tiled(tiles: Levels) -> Image.Image:
    rows, columns, height, width = tiles.shape
    return to_mask(tiles.swapaxes(1, 2).reshape(rows * height, columns * width))


@cache
def _symbol(symbol: str, cell: int) -> Levels:
    tile = Image.new("L", (cell * 4, cell * 4))
    font = bundled_face("DejaVuSans-Bold").at(round(cell * 4.4))
    left, top, right, bottom = font.getbbox(symbol)
    corner = cell * 2 - (left + right) / 2, cell * 2 - (top + bottom) / 2
    ImageDraw.Draw(tile).text(corner, symbol, 255, font)
    return to_levels(tile.reduce(4))
