"""ArmorOCR's five views of an image, and the judge that picks one for the teacher."""

from collections.abc import Callable, Mapping
from io import BytesIO
from statistics import fmean, median

from PIL import Image, ImageOps
from rapidfuzz import fuzz

from twinread.backends import Backend, NoAnswerError
from twinread.kinds.scorers import Item
from twinread.strategies._base import prompt_language
from twinread.text import bare, fold
from twinread.training._prompts import PROMPTS

_EASY_HEIGHT = 24
"""In pixels. Encoded letters merge into strokes at this size, and tiny ones become legible."""


def _resized(image: Image.Image, item: Item) -> Image.Image:
    heights = [min(size) * image.width / item.size[0] for size in _text_sizes(item)]
    scale = min(4, max(0.25, _EASY_HEIGHT / median(heights))) if heights else 0.5
    return _scaled(image, scale, scale)


def _stretched(image: Image.Image, item: Item) -> Image.Image:
    return _scaled(image, 1, 0.5)


def _rotated(image: Image.Image, item: Item) -> Image.Image:
    is_vertical = sum(height - width for width, height in _text_sizes(item)) > 0
    return image.rotate(90 if is_vertical else 180, expand=True)


def _flipped(image: Image.Image, item: Item) -> Image.Image:
    return ImageOps.mirror(image)


def _compressed(image: Image.Image, item: Item) -> Image.Image:
    image.save(file := BytesIO(), "JPEG", quality=20)
    return Image.open(file).convert("RGB")


VIEWS: Mapping[str, Callable[[Image.Image, Item], Image.Image]] = {
    "resized": _resized,
    "stretched": _stretched,
    "rotated": _rotated,
    "flipped": _flipped,
    "compressed": _compressed,
}


def apply_view(image: Image.Image, item: Item, name: str, max_side: int) -> Image.Image:
    view = VIEWS[name](image, item)
    view.thumbnail((max_side, max_side), Image.Resampling.LANCZOS)
    return view


def judge_view(judge: Backend, image: Image.Image, item: Item, text: str, max_side: int) -> str:
    """Return the view in which the judge reads `text` best, without being given it.

    First wins ties.
    """
    prompt, scores = PROMPTS["transcription"][prompt_language(item)].substitute(), {}
    for name in VIEWS:
        apply_view(image, item, name, max_side).save(file := BytesIO(), "PNG", compress_level=1)
        try:
            reading = judge.ask(prompt, file.getvalue()).text
        except NoAnswerError:
            reading = ""
        scores[name] = fmean(
            _similarity(line, reading) for line in text.splitlines() if line.strip()
        )
        if scores[name] == 1:
            break
    return max(scores, key=scores.__getitem__)


def _similarity(line: str, reading: str) -> float:
    """Return how closely a line occurs anywhere in the reading, since a view reorders the lines."""
    form = bare if bare(line) else fold
    line, reading = form(line), form(reading)
    return (fuzz.partial_ratio if len(reading) > len(line) else fuzz.ratio)(line, reading) / 100


def _text_sizes(item: Item) -> list[tuple[float, float]]:
    boxes = (region["box"] for region in item.answer.get("regions", ()))
    return [(right - left, bottom - top) for left, top, right, bottom in boxes]


def _scaled(image: Image.Image, across: float, down: float) -> Image.Image:
    size = max(1, round(image.width * across)), max(1, round(image.height * down))
    return image.resize(size, Image.Resampling.LANCZOS)
