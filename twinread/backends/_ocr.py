"""The RapidOCR back end, which returns an image's lines or words with their quadrilaterals."""

import json
import threading
import time
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import Any

from PIL import Image

from twinread.backends._base import (
    Backend,
    ModelUnavailableError,
    Reply,
    call_failed_error,
)
from twinread.backends._pictures import Picture
from twinread.errors import Message
from twinread.polygons import area_of, bounding_box
from twinread.text import replace_unstorable

OCR_LINES, OCR_WORDS = "lines", "words"
TIGHT_OCR_PROMPTS = {OCR_LINES: "tight lines", OCR_WORDS: "tight words"}
"""The same requests with closer boxes and more small text, for people to check. Runs do not use
them, so that a score is that of RapidOCR's own settings."""

# `max_side` alone decides the size. By itself RapidOCR enlarges an image until its shorter side is
# 736 pixels, which takes gigabytes for a narrow strip.
_PARAMETERS: dict[str, object] = {
    "Global.log_level": "error",
    "Global.use_preprocess_img": False,
    "Det.limit_type": "max",
    "Det.limit_side_len": 8192,
}

# The values that PP-OCRv6's detector is published with. RapidOCR's own scale the colours unlike the
# detector's training, and put a wider margin around text than annotators do.
_TIGHT_PARAMETERS: dict[str, object] = {
    "Det.mean": [0.485, 0.456, 0.406],
    "Det.std": [0.229, 0.224, 0.225],
    "Det.thresh": 0.2,
    "Det.box_thresh": 0.45,
    "Det.unclip_ratio": 1.4,
    "Det.use_dilation": False,
}
_TIGHT_SHORTER_SIDE = 736

# The engine keeps state during a call, and one call already uses every core.
_engine_lock = threading.Lock()


class RapidOcr(Backend):
    """Returns boxes in pixels of the image sent. Its prompt is "" or one of those above."""

    def _generate(self, prompt: str, picture: Picture | None) -> Reply:
        is_tight = prompt in TIGHT_OCR_PROMPTS.values()
        if not (is_tight or prompt in ("", OCR_LINES, OCR_WORDS)) or picture is None:
            raise ModelUnavailableError(
                Message("RapidOCR only finds and reads text. Choose a model that takes a prompt.")
            )
        by_word = prompt in (OCR_WORDS, TIGHT_OCR_PROMPTS[OCR_WORDS])
        original = picture.decoded()
        image = _enlarge(original, self.settings.max_side) if is_tight else original
        with _engine_lock:
            engine = _engine(is_tight)
            started = time.perf_counter()
            try:
                result = engine(image, return_word_box=by_word)
            except Exception as error:  # RapidOCR's and OpenCV's errors have no common base.
                raise call_failed_error(error) from error
            seconds = time.perf_counter() - started
        texts = getattr(result, "txts", None) or ()
        if texts and by_word:
            found = list(_words(texts, result.word_results))
        else:
            found = [(text, result.boxes[i]) for i, text in enumerate(texts)]
        scale = original.width / image.width, original.height / image.height
        regions = [_region(text, corners, scale) for text, corners in found]
        return Reply(
            raw=replace_unstorable(json.dumps(regions, ensure_ascii=False)), seconds=seconds
        )


def _enlarge(image: Image.Image, max_side: int) -> Image.Image:
    """Enlarge a small image as RapidOCR does by default, but never beyond `max_side`."""
    factor = min(_TIGHT_SHORTER_SIDE / min(image.size), max_side / max(image.size))
    if factor <= 1:
        return image
    return image.resize((round(image.width * factor), round(image.height * factor)))


def _words(texts: Sequence[str], lines: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """Yield each word with its corners. RapidOCR boxes Chinese by character, so join those."""
    words_by_line = {"".join(text.split()): text.split() for text in texts}
    for pieces in lines:
        words = words_by_line.get("".join(text for text, _, _ in pieces), ())
        word_ends, end, waiting = set(accumulate(map(len, words))), 0, []
        for text, _, corners in pieces:
            waiting.append((text, corners))
            if (end := end + len(text)) in word_ends or not words:
                first, last = waiting[0][1], waiting[-1][1]
                across, down = [first[0], *last[1:3], first[3]], [*first[:2], *last[2:]]
                joined = max(across, down, key=lambda points: area_of({"polygon": points}))
                yield "".join(text for text, _ in waiting), joined
                waiting = []


def _region(text: str, corners: Any, scale: tuple[float, float]) -> dict[str, object]:
    points = [[round(float(x) * scale[0]), round(float(y) * scale[1])] for x, y in corners]
    return {"text": text, "bbox": bounding_box(points), "polygon": points}


@cache
def _engine(is_tight: bool) -> Any:
    try:
        import_module("onnxruntime")  # Otherwise RapidOCR fails later, in the middle of a call.
        from rapidocr import RapidOCR
    except ImportError as error:
        cause = Message(
            'RapidOCR needs the “ocr” extra. In Twinread\'s folder, run: pip install ".[ocr]"'
        )
        raise ModelUnavailableError(cause) from error
    return RapidOCR(params=_PARAMETERS | (_TIGHT_PARAMETERS if is_tight else {}))
