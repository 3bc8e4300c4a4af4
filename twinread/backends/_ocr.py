"""The RapidOCR back end, which returns an image's lines or words with their quadrilaterals."""

import json
import threading
import time
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from itertools import accumulate
from typing import Any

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

# `max_side` alone decides the size. By itself RapidOCR enlarges an image until its shorter side is
# 736 pixels, which takes gigabytes for a narrow strip.
_PARAMETERS = {
    "Global.log_level": "error",
    "Global.use_preprocess_img": False,
    "Det.limit_type": "max",
    "Det.limit_side_len": 8192,
}

# The engine keeps state during a call, and one call already uses every core.
_engine_lock = threading.Lock()


class RapidOcr(Backend):
    """Returns boxes in pixels of the image sent. Its prompt is `OCR_WORDS`, `OCR_LINES` or ""."""

    def _generate(self, prompt: str, picture: Picture | None) -> Reply:
        if prompt not in ("", OCR_LINES, OCR_WORDS) or picture is None:
            raise ModelUnavailableError(
                Message("RapidOCR only finds and reads text. Choose a model that takes a prompt.")
            )
        image = picture.decoded()
        with _engine_lock:
            engine = _engine()
            started = time.perf_counter()
            try:
                result = engine(image, return_word_box=prompt == OCR_WORDS)
            except Exception as error:  # RapidOCR's and OpenCV's errors have no common base.
                raise call_failed_error(error) from error
            seconds = time.perf_counter() - started
        texts = getattr(result, "txts", None) or ()
        if texts and prompt == OCR_WORDS:
            regions = list(_words(texts, result.word_results))
        else:
            regions = [_region(text, result.boxes[i]) for i, text in enumerate(texts)]
        return Reply(
            raw=replace_unstorable(json.dumps(regions, ensure_ascii=False)), seconds=seconds
        )


def _words(texts: Sequence[str], lines: Sequence[Any]) -> Iterator[dict[str, object]]:
    """Yield a region for each word. RapidOCR boxes Chinese by character, so join those again."""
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
                yield _region("".join(text for text, _ in waiting), joined)
                waiting = []


def _region(text: str, corners: Any) -> dict[str, object]:
    points = [[round(float(x)), round(float(y))] for x, y in corners]
    return {"text": text, "bbox": bounding_box(points), "polygon": points}


@cache
def _engine() -> Any:
    try:
        import_module("onnxruntime")  # Otherwise RapidOCR fails later, in the middle of a call.
        from rapidocr import RapidOCR
    except ImportError as error:
        cause = Message(
            'RapidOCR needs the “ocr” extra. In Twinread\'s folder, run: pip install ".[ocr]"'
        )
        raise ModelUnavailableError(cause) from error
    return RapidOCR(params=_PARAMETERS)
