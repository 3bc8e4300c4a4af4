"""Drawing primitives for the demo's images: smooth shapes, shadows, textures and light."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from random import Random

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter

WIDTH, HEIGHT = 1280, 850
_SLACK = 200  # Textures are this much larger than an image, so that each gets a different crop.

Rectangle = tuple[int, int, int, int]


@cache
def mix(first: str, second: str, share: float) -> str:
    channels = zip(ImageColor.getrgb(first), ImageColor.getrgb(second), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in channels)


def inset(box: Rectangle, by: int) -> Rectangle:
    return box[0] + by, box[1] + by, box[2] - by, box[3] - by


def size_of(box: Rectangle) -> tuple[int, int]:
    return box[2] - box[0], box[3] - box[1]


class Canvas:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.image = Image.new("RGB", (WIDTH, HEIGHT))

    def fill(self, box: Rectangle, colour: str, radius: int = 0) -> None:
        self.image.paste(colour, box, _rounded(size_of(box), radius) if radius else None)

    def fade(self, box: Rectangle, top: str, bottom: str) -> None:
        ends = Image.new("RGB", (1, 2), top)
        ends.paste(bottom, (0, 1, 1, 2))
        column = ends.resize((1, size_of(box)[1]), Image.Resampling.BILINEAR, (0, 0.5, 1, 1.5))
        self.image.paste(column.resize(size_of(box), Image.Resampling.NEAREST), box)

    def disc(self, x: int, y: int, radius: int, colour: str, opacity: float = 1) -> None:
        self.image.paste(colour, (x - radius, y - radius), _disc(radius, opacity))

    def polygon(self, corners: Sequence[tuple[int, int]], colour: str, opacity: float = 1) -> None:
        left, top = min(x for x, _ in corners), min(y for _, y in corners)
        shape = tuple((x - left, y - top) for x, y in corners)
        self.image.paste(colour, (left, top), _polygon(shape, opacity))

    def glow(self, box: Rectangle, colour: str, spread: int, opacity: float) -> None:
        corner = box[0] - 2 * spread, box[1] - 2 * spread
        mask = _blurred(size_of(box), spread, opacity)
        self.image.paste(_plain(mask.size, colour), corner, mask)

    def shadow(self, box: Rectangle, drop: int) -> None:
        left, top, right, bottom = box
        self.glow(
            (left + drop // 2, top + drop, right + drop // 2, bottom + drop), "#000", drop, 0.5
        )

    def masonry(self, colour: str, joint: str, unit: tuple[int, int], width: int = WIDTH) -> None:
        """Cover the picture, from the left, with bricks, tiles or planks of this size."""
        wall = self._cut(_masonry(unit), width)
        ramp, stone = [*ImageColor.getrgb(joint)], ImageColor.getrgb(colour)
        ramp += [min(255, c * level // 200) for level in range(1, 256) for c in stone]
        wall.putpalette(ramp)
        self.image.paste(wall)

    def photograph(self) -> bytes:
        file = BytesIO()
        self.image.paste(_plain((WIDTH, HEIGHT), "#000"), mask=self._cut(_shade()))
        self.image.save(file, "JPEG", quality=88)
        return file.getvalue()

    def _cut(self, texture: Image.Image, width: int = WIDTH) -> Image.Image:
        left, top = self.random.randrange(_SLACK), self.random.randrange(_SLACK)
        return texture.crop((left, top, left + width, top + HEIGHT))


@cache
def _plain(size: tuple[int, int], colour: str) -> Image.Image:
    """Return a one-colour image. Pillow pastes that through a mask faster than a colour."""
    return Image.new("RGB", size, colour)


@cache
def _rounded(size: tuple[int, int], radius: int) -> Image.Image:
    mask = Image.new("L", (size[0] * 3, size[1] * 3))
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, mask.width - 1, mask.height - 1), radius * 3, 255)
    return mask.reduce(3)


@cache
def _disc(radius: int, opacity: float) -> Image.Image:
    mask = Image.new("L", (radius * 6, radius * 6))
    ImageDraw.Draw(mask).ellipse((0, 0, mask.width - 1, mask.height - 1), round(255 * opacity))
    return mask.reduce(3)


@cache
def _polygon(corners: tuple[tuple[int, int], ...], opacity: float) -> Image.Image:
    tripled = [(x * 3, y * 3) for x, y in corners]
    mask = Image.new("L", (max(x for x, _ in tripled), max(y for _, y in tripled)))
    ImageDraw.Draw(mask).polygon(tripled, round(255 * opacity))
    return mask.reduce(3)


@cache
def _blurred(size: tuple[int, int], spread: int, opacity: float) -> Image.Image:
    mask = Image.new("L", (size[0] + 4 * spread, size[1] + 4 * spread))
    mask.paste(round(255 * opacity), inset((0, 0, *mask.size), 2 * spread))
    return mask.filter(ImageFilter.GaussianBlur(spread * 0.8))


@cache
def _masonry(unit: tuple[int, int]) -> Image.Image:
    """Return a wall texture: brightness around 200 for each stone, and 0 in the joints."""
    generator = np.random.default_rng(0)
    y, x = np.ogrid[: HEIGHT + _SLACK, : WIDTH + _SLACK]
    row, down = np.divmod(y, unit[1])
    column, along = np.divmod(x + row % 2 * (unit[0] // 2), unit[0])
    stones = generator.normal(200, 7, (row.max() + 1, column.max() + 1))[row, column]
    stones += generator.normal(0, 3, stones.shape) + 10 * (down < 5) - 14 * (down >= unit[1] - 2)
    return Image.fromarray(np.where((down < 3) | (along < 3), 0, stones).astype(np.uint8))


@cache
def _shade() -> Image.Image:
    """Return a mask of grain and vignetting."""
    y, x = np.ogrid[-0.9 : 1.1 : (HEIGHT + _SLACK) * 1j, -1 : 1 : (WIDTH + _SLACK) * 1j]
    light = 252 - 42 * (x**2 + y**2)
    light += np.random.default_rng(0).normal(0, 3, light.shape)
    return Image.fromarray(255 - light.clip(0, 255).astype(np.uint8))
