"""Simulating handwriting: an unsteady pen follows the centre line of each printed stroke."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from twinread.synth._fonts import Face, bundled_face
from twinread.synth._letters import LEADING, Style

_EM = 80
_RING = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.uint8)
"""A bit for each neighbour of a pixel, clockwise from the one above."""

Points = NDArray[np.complex128]
"""Points in ems: x is the real part, and y the imaginary."""


class _Path(NamedTuple):
    points: Points
    ends: NDArray[np.intp]
    advance: float


def draw_handwriting(lines: tuple[str, ...], face: Face, style: Style) -> Image.Image:
    slant = style.random.uniform(-0.1, 0.25)
    rows = [_line(line, face, style) + 1j * LEADING * row for row, line in enumerate(lines)]
    written = [row - slant * (row.imag - row.imag.mean()) for row in rows]
    return _rasterise(np.concatenate(written), style)


def _line(text: str, face: Face, style: Style) -> Points:
    random, parts, x = style.random, [], 0.0
    sway, italic = style.between(0.4, 1), bundled_face("STIXGeneralItalic")
    last: Points | None = None
    for character in text:
        # Italic letters already look like handwriting.
        is_latin = character.isascii()
        path = _path(italic if is_latin else face, character)
        scale = 1 + random.uniform(-0.16, 0.16) * sway
        if path.points.size:
            rotation = np.exp(1j * (random.uniform(-0.13, 0.13) * sway - (0 if is_latin else 0.1)))
            lift = 1j * random.uniform(-0.06, 0.06) * sway
            points = _add_tremor(path.points, style) * scale * rotation + x + lift
            parts.append(points)
            if not is_latin:
                parts += _drags(points[path.ends], style)
            elif last is not None and character.islower():
                parts.append(_link(last, points))
        last = points if path.points.size and character.islower() else None
        x += path.advance * scale * (1.12 if character.islower() else 1.02)
    return np.asarray(np.concatenate(parts) - x / 2)


def _add_tremor(points: Points, style: Style) -> Points:
    for frequency, amplitude in ((5, 0.035), (6, 0.03), (13, 0.012), (15, 0.01)):
        across, push, phase = (style.random.uniform(0, 2 * np.pi) for _ in range(3))
        wave = np.sin(frequency * (points * np.exp(1j * across)).real + phase)
        points = points + style.between(0.4, 1.1) * amplitude * wave * np.exp(1j * push)
    return points


def _link(before: Points, after: Points) -> Points:
    """Return the stroke that leads from the foot of one letter into the next."""
    start = before[np.argmax(before.real + 0.6 * before.imag.clip(max=-0.05))]
    return _curve(start, after[np.argmin(abs(after - (start + 0.1 - 0.15j)))], 0.25)


def _drags(ends: Points, style: Style) -> list[Points]:
    """Return a few curves that join a character's strokes, as if the pen was not lifted."""
    order = ends[np.argsort(ends.imag)]
    near = [(a, b) for a, b in pairwise(order) if 0.1 < abs(a - b) < 0.3]
    chosen = style.random.sample(near, min(len(near), round(style.between(0, 3))))
    return [_curve(a, b, style.random.uniform(-0.3, 0.3)) for a, b in chosen]


def _curve(start: complex, end: complex, bend: float) -> Points:
    share = np.linspace(0, 1, 40)
    return np.asarray(start + (end - start) * (share + 2j * bend * share * (1 - share)))


def _rasterise(points: Points, style: Style) -> Image.Image:
    pixels = (points - complex(points.real.min(), points.imag.min()) + 0.1 + 0.1j) * _EM
    x, y = pixels.real.round().astype(int), pixels.imag.round().astype(int)
    pressure = np.sin(points.real * 4 + points.imag * 7 + style.random.uniform(0, 7))
    nib = _EM / style.strokes * (0.2 + 0.05 * pressure)
    ink = np.zeros((y.max() + _EM // 10, x.max() + _EM // 10), np.float32)
    for down, along in np.ndindex(9, 9):
        cover = (nib - np.hypot(down - 4, along - 4) + 0.5).clip(0, 1)
        at = y + down - 4, x + along - 4
        ink[at] = np.maximum(ink[at], cover)
    mask = Image.fromarray((ink * 255).astype(np.uint8))
    width, height = (round(side * style.size / _EM) for side in mask.size)
    return mask.resize((width, height), Image.Resampling.BICUBIC)


@lru_cache(maxsize=4096)
def _path(face: Face, character: str) -> _Path:
    mask = Image.new("L", (_EM * 3 // 2, _EM * 3 // 2))
    origin = _EM // 4, _EM * 9 // 8
    ImageDraw.Draw(mask).text(origin, character, 255, face.at(_EM), anchor="ls")
    middle = _thinned(np.asarray(mask.filter(ImageFilter.GaussianBlur(1.2))) > 70)
    y, x = middle.nonzero()
    neighbours = np.bitwise_count(ndimage.correlate(middle, _RING))[y, x]
    points = np.asarray(x - origin[0] + 1j * (y - origin[1]), np.complex128) / _EM
    return _Path(points, np.flatnonzero(neighbours == 1), face.at(_EM).getlength(character) / _EM)


def _thinned(shape: NDArray[np.bool]) -> NDArray[np.uint8]:
    """Apply Zhang and Suen's thinning (1984): erode each side in turn, but never cut a stroke."""
    ring = np.arange(256)[:, None] >> np.arange(8) & 1
    north, east, south, west = ring[:, ::2].T
    count, runs = ring.sum(1), (ring < np.roll(ring, -1, 1)).sum(1)
    removable = (count >= 3) & (count <= 6) & (runs == 1)
    sides = (east & south & (north | west), north & west & (east | south))
    pixels, before = shape.astype(np.uint8), -1
    while before != (before := int(pixels.sum())):
        for protected in sides:
            pixels[(removable & (protected == 0))[ndimage.correlate(pixels, _RING)]] = 0
    return pixels
