"""Checking a model on one drawn image, whose words and boxes are known."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from math import prod
from statistics import fmean

import numpy as np
from PIL import Image, ImageDraw

from twinread.backends import (
    Backend,
    BlockedError,
    BoxConvention,
    Frame,
    ModelSettings,
    NoAnswerError,
    Picture,
    Reply,
    cut_off_message,
    open_backend,
)
from twinread.boxes import Box, Size, iou
from twinread.errors import Message
from twinread.formats.benchmark import Benchmark
from twinread.kinds import KINDS
from twinread.kinds.scorers import Item
from twinread.replies import has_reasoning
from twinread.scoring import read_region_boxes
from twinread.strategies import STRATEGIES
from twinread.text import bare, contains_whole_words

# Each word's centre, as a share of the sides. None is near the diagonal, so x and y differ.
_WORDS = {"GARDEN": (0.66, 0.2), "MARKET": (0.33, 0.6), "RIVER": (0.74, 0.85)}
_MAX_SIDE = 4096
_PLAIN_PROMPT = "What words are written in this image?"
_MIN_IOU = 0.35
"""Lower than a match needs, since the known boxes are tight and a model may leave a margin."""
_MIN_SCALE = 0.95
"""Boxes at a smaller scale than this show that the server scaled the image down."""


@dataclass(frozen=True)
class Check:
    """What a model did with the drawn image."""

    settings: ModelSettings
    reply: Reply
    words_read: list[str]
    device: str = ""
    convention: BoxConvention | None = None
    """The one that fits its boxes, if any does."""
    mean_iou: float = 0
    size_seen: Size | None = None
    """The size to which its pixels refer, if the server scaled the image down."""

    @property
    def reasons(self) -> bool:
        reply = self.reply
        return bool(reply.reasoning or reply.reasoning_tokens or has_reasoning(reply.raw))

    @property
    def changes(self) -> dict[str, object]:
        """Return the settings to change, so that the model's boxes are read correctly."""
        changes: dict[str, object] = {}
        if self.convention not in (None, self.settings.box_convention) and not self.settings.is_ocr:
            changes["box_convention"] = str(self.convention)
        if self.convention and self.size_seen:
            # The server's limit may be on a side or on the area, and the estimate is not exact.
            size = [int(side * _MIN_SCALE) for side in self.size_seen]
            changed = replace(self.settings, box_convention=self.convention)
            if Frame.for_image(_size(changed), changed).size[0] * _MIN_SCALE > self.size_seen[0]:
                changes |= {"max_side": max(size), "max_pixels": prod(size)}
        return changes

    def findings(self) -> Iterator[Message]:
        yield Message("It answers, in %(seconds)s s.", seconds=f"{self.reply.seconds:.1f}")
        if self.device:
            yield Message("It runs on %(device)s.", device=self.device)
        if self.words_read:
            yield Message(
                "It sees images: it read %(read)s of %(total)s words (%(words)s).",
                read=len(self.words_read),
                total=len(_WORDS),
                words=", ".join(self.words_read),
            )
        elif not self.reply.cut_off:
            yield Message(
                "It may not see images: it read none of the words, and wrote: %(reply)s",
                reply="".join(filter(str.isprintable, " ".join(self.reply.text.split())))[:200],
            )
        if self.reasons:
            yield Message(
                "It reasons before it answers. That counts towards --max-tokens, now %(most)s.",
                most=self.settings.max_tokens,
            )
        elif not (self.settings.is_ocr or self.reply.cut_off):
            yield Message("It does not reason before it answers.")
        if self.reply.cut_off:
            yield cut_off_message(self.settings)
        if self.convention:
            yield Message(
                "Its boxes fit the convention %(convention)s, with a mean IoU of %(iou)s.",
                convention=self.convention.value,
                iou=f"{self.mean_iou:.2f}",
            )
        elif self.words_read:
            yield Message("It gave no boxes that fit any convention.")
        if self.size_seen:
            width, height = self.size_seen
            yield Message(
                "The server scaled the image down to about %(width)s × %(height)s pixels.",
                width=width,
                height=height,
            )


def check_model(settings: ModelSettings) -> Check:
    """Ask for the words and their boxes as a spotting run would, without retries.

    The image is as large as any that a run sends, so that the server's limits show. Raises
    ModelError.
    """
    content, gold = _draw(_size(settings))
    picture = Picture.of(content, settings)
    benchmark = Benchmark(KINDS["regions"], [Item("", {}, size=picture.full_size)], unit="word")
    (case,) = STRATEGIES["spotting"].cases(benchmark, settings, {"": ""})
    with open_backend(replace(settings, retries=0)) as backend:
        reply = _ask(backend, case.prompt, picture)
        words = _words_in(reply)
        if not words and not settings.is_ocr:
            # A small model may read well, and still be lost in a request for JSON.
            plain = _ask(backend, _PLAIN_PROMPT, picture)
            if words := _words_in(plain):
                reply = plain
        check = Check(settings, reply, words, backend.device)
    return _fit_boxes(check, case.frame, gold)


def _size(settings: ModelSettings) -> Size:
    side = min(settings.max_side, _MAX_SIDE)
    return side, side * 3 // 4


def _draw(size: Size) -> tuple[bytes, dict[str, Box]]:
    """Return a PNG of the words, and each word's box."""
    image, file = Image.new("RGB", size, "white"), BytesIO()
    pen, font_size, boxes = ImageDraw.Draw(image), size[0] // 8, {}
    for word, (x, y) in _WORDS.items():
        centre = x * size[0], y * size[1]
        pen.text(centre, word, "black", anchor="mm", font_size=font_size)
        boxes[word] = list(pen.textbbox(centre, word, anchor="mm", font_size=font_size))
    image.save(file, "PNG")
    return file.getvalue(), boxes


def _ask(backend: Backend, prompt: str, picture: Picture) -> Reply:
    try:
        return backend.ask(prompt, picture)
    except NoAnswerError as error:
        if isinstance(error, BlockedError) or not error.reply.cut_off:
            raise
        return error.reply


def _words_in(reply: Reply) -> list[str]:
    return [word for word in _WORDS if contains_whole_words(reply.text, word)]


def _fit_boxes(check: Check, sent: Frame, gold: dict[str, Box]) -> Check:
    """Find the convention, and any smaller size of the image, that fits the reply's boxes."""
    gold = {bare(word): box for word, box in gold.items()}

    def pairs(frame: Frame) -> list[tuple[Box, Box]]:
        readings = read_region_boxes(check.reply.raw, frame) or []
        return [(r.box, gold[bare(r.text)]) for r in readings if r.box and bare(r.text) in gold]

    def mean_iou(frame: Frame) -> float:
        return fmean([iou(*pair) for pair in pairs(frame)] or [0])

    # One image cannot tell the two pixel conventions apart, so the settings or the id decide.
    is_qwen = "qwen25" in bare(check.settings.model)
    pixels = BoxConvention.XY_PIXELS_28 if is_qwen else BoxConvention.XY_PIXELS
    in_pixels = sent if sent.convention.is_pixels else replace(sent, convention=pixels)
    others = [replace(sent, convention=c) for c in BoxConvention if not c.is_pixels]
    frames = [sent] if check.settings.is_ocr else [sent, in_pixels, *others]
    best = max(frames, key=mean_iou)

    if (found := pairs(in_pixels)) and (best is in_pixels or mean_iou(best) < _MIN_IOU):
        # Compare the centres, which a habit of loose or tight boxes does not move.
        given, true = ((b[:, :2] + b[:, 2:]).ravel() for b in np.array(found).swapaxes(0, 1))
        scale = float(given @ true / (true @ true))
        size = round(sent.size[0] * scale), round(sent.size[1] * scale)
        smaller = replace(in_pixels, size=size)
        if 0.1 < scale < _MIN_SCALE and mean_iou(smaller) >= max(_MIN_IOU, mean_iou(best)):
            best, check = smaller, replace(check, size_seen=size)
    if mean_iou(best) < _MIN_IOU:
        return check
    return replace(check, convention=best.convention, mean_iou=mean_iou(best))
