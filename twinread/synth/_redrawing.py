"""ReViCo's Edit step: replacing the text in one region of a photo. No other pixel changes."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageStat
from scipy import ndimage

from twinread.synth._fonts import Face
from twinread.synth._letters import Levels, Rectangle, grow_box, move_box, to_mask

if TYPE_CHECKING:
    from twinread.backends._editing import ImageEditor

_MIN_MATCH, _MIN_OWN_INK, _MAX_STRETCH = 0.3, 0.7, 2.5
_HEIGHT = 64
"""Every region is worked on at this height."""
_SLOPES = np.linspace(-0.2, 0.2, 21)
_BLURS = (0.5, 1, 1.6, 2.4, 3.2)
_MIN_CHANGE = 2
_PROMPT = (
    "Replace the text “%s” in the middle with “%s”, spelt exactly so, even if that is a mistake. "
    "Keep its font, size, colour, angle and sharpness, and change nothing else."
)


class _Line(NamedTuple):
    """The bounds of the ink, after removing a `slope` about the middle."""

    left: float
    top: float
    right: float
    bottom: float
    slope: float


def edit_with_model(
    photo: Image.Image, box: Rectangle, old: str, new: str, editor: "ImageEditor"
) -> Image.Image | None:
    """Have a model edit a square around the region. Return None if the region is unchanged."""
    width, height = box[2] - box[0], box[3] - box[1]
    side = 2 * max(width, height)
    left, top = box[0] - (side - width) // 2, box[1] - (side - height) // 2
    square = editor.edit(photo.crop(move_box((0, 0, side, side), left, top)), _PROMPT % (old, new))
    around = grow_box(box, rim := ceil(min(width, height) / 4), photo.size)
    patch = square.crop(move_box(around, -left, -top))
    change = ImageStat.Stat(ImageChops.difference(patch, photo.crop(around)).convert("L")).mean[0]
    if change < _MIN_CHANGE and old != new:
        return None
    mask = Image.new("L", patch.size)
    mask.paste(255, move_box(grow_box(box, rim // 2, photo.size), -around[0], -around[1]))
    result = photo.copy()
    result.paste(patch, around, mask.filter(ImageFilter.BoxBlur(rim // 2)))
    return result


def redraw_text(
    photo: Image.Image, box: Rectangle, old: str, new: str, faces: Sequence[Face]
) -> Image.Image | None:
    """Erase the old text, and draw the new one in its colour, slope and closest font.

    Return None if no font's `old` resembles the region: it is curved, vertical, or not one line.
    """
    around = grow_box(box, ceil((box[3] - box[1]) / 8), photo.size)
    crop, scale = photo.crop(around), _HEIGHT / (around[3] - around[1])
    size = ceil(crop.width * scale), _HEIGHT
    pixels = np.asarray(crop.resize(size, Image.Resampling.BICUBIC), np.float32)
    left, top, right, bottom = (round(e * scale) for e in move_box(box, -around[0], -around[1]))
    inside = np.zeros(pixels.shape[:2], bool)
    inside[top:bottom, left:right] = True
    inkiness = _inkiness(pixels, inside)
    ink, middle = _own_ink(inkiness > 0.5, inside), np.s_[_HEIGHT // 3 : -_HEIGHT // 3, left:right]
    if ink[middle].sum() <= _MIN_OWN_INK * (inkiness[middle] > 0.5).sum():
        return None

    line = _fit_line(ink)
    erased = ndimage.binary_dilation(ink, iterations=5)
    seen = inkiness.clip(0, 1) * erased
    trials = [
        (_match(ndimage.gaussian_filter(mask, blur), seen, inside), face, blur)
        for face in faces
        if 1 / _MAX_STRETCH < _stretch(old, face, line) < _MAX_STRETCH
        for mask in [_typeset(old, old, face, line, size)]
        for blur in _BLURS
    ]
    if not trials or max(trials)[0] < _MIN_MATCH:
        return None

    _, face, blur = max(trials)
    background = _inpaint(pixels, known=~erased & (inkiness < 0.5))
    colour = np.median(pixels[ink & (inkiness >= np.quantile(inkiness[ink], 0.8))], axis=0)
    letters = ndimage.gaussian_filter(_typeset(new, old, face, line, size), min(blur, scale * 0.6))
    letters = (letters / np.quantile(letters[letters > 0.05], 0.9)).clip(0, 1)
    drawn = background + (colour - background) * letters[..., None]
    grain = np.median(abs(pixels - ndimage.gaussian_filter(pixels, (2, 2, 0)))[~erased | ~inside])
    drawn += np.random.default_rng(0).normal(0, min(grain, 3), (*ink.shape, 1))
    patch = Image.fromarray(drawn.clip(0, 255).astype(np.uint8))
    cover = to_mask(ndimage.gaussian_filter(1.0 * (erased | (letters > 0.03)), 1) * 1.5)
    result = photo.copy()
    result.paste(patch.resize(crop.size), around, cover.resize(crop.size))
    return result


def _inkiness(pixels: Levels, inside: np.ndarray) -> Levels:
    """Return about 0 for background and 1 for ink, along the colours' main axis of variation."""
    within = pixels[inside]
    levels = pixels @ np.linalg.eigh(np.cov(within.T))[1][:, -1]
    low, high = np.quantile(levels[inside], [0.05, 0.95])
    levels = (levels - low) / max(high - low, 8)
    rim = inside & ~ndimage.binary_erosion(inside, iterations=2)
    return np.asarray(1 - levels if levels[rim].mean() > levels[inside].mean() else levels)


def _own_ink(ink: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Remove the neighbours' ink, which lies mostly outside the box or continues beyond it."""
    components, count = ndimage.label(ink)
    shares = ndimage.mean(inside, components, np.arange(1, count + 1))
    is_own = np.append(False, shares > 0.7)
    is_own[components[[0, -1]][~inside[[0, -1]]]] = False
    return np.asarray(is_own[components])


def _fit_line(ink: np.ndarray) -> _Line:
    y, x = ink.nonzero()

    def rows(slope: float) -> np.ndarray:
        return np.asarray(y - slope * (x - ink.shape[1] / 2))

    def crowding(slope: float) -> int:
        return int((np.unique(rows(slope).round(), return_counts=True)[1] ** 2).sum())

    slope = max(_SLOPES, key=crowding)
    (left, right), (top, bottom) = (np.quantile(axis, [0.002, 0.998]) for axis in (x, rows(slope)))
    return _Line(left, top, right + 1, bottom + 1, slope)


def _typeset(text: str, old: str, face: Face, line: _Line, size: tuple[int, int]) -> Levels:
    """Draw `text` at the scale at which `old` fills the line, and narrower if necessary."""
    font = face.at(_HEIGHT)
    sheet = Image.new("L", (round(font.getlength(text + old)) + 2 * _HEIGHT, 2 * _HEIGHT))

    def drawn(words: str) -> tuple[Image.Image, Rectangle]:
        ImageDraw.Draw(mask := sheet.copy()).text((_HEIGHT, _HEIGHT // 3), words, 255, font)
        return mask, mask.getbbox() or (0, 0, 1, 1)

    (mask, new_box), (_, old_box) = drawn(text), drawn(old)
    across = max(old_box[2] - old_box[0], new_box[2] - new_box[0]) / (line.right - line.left)
    down = (old_box[3] - old_box[1]) / (line.bottom - line.top)
    x = (new_box[0] + new_box[2] - across * (line.left + line.right)) / 2
    y = old_box[1] - down * (line.top - line.slope * size[0] / 2)
    affine = across, 0, x, -down * line.slope, down, y
    placed = mask.transform(size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
    return np.asarray(placed, np.float32) / np.float32(255)


def _stretch(text: str, face: Face, line: _Line) -> float:
    left, top, right, bottom = face.at(_HEIGHT).getbbox(text)
    return (line.right - line.left) * (bottom - top) / ((line.bottom - line.top) * (right - left))


def _match(a: Levels, b: Levels, where: np.ndarray) -> float:
    """Return their correlation minus the difference in weight, which a correlation ignores."""
    means = a[where].mean(), b[where].mean()
    a, b = a[where] - means[0], b[where] - means[1]
    return float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1) - abs(means[0] - means[1]))


def _inpaint(pixels: Levels, known: np.ndarray) -> Levels:
    """Fill each pixel with a mean of the known ones, weighted strongly towards the nearest."""
    weighted = np.dstack([pixels, np.ones(known.shape)]) * known[..., None]
    sums = np.sum([ndimage.gaussian_filter(weighted, (s, s, 0)) / s**2 for s in (2, 6, 20)], 0)
    return np.asarray(sums[..., :3] / np.maximum(sums[..., 3:], 1e-12))
