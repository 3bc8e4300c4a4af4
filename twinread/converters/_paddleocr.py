"""The PaddleOCR export: Label.txt, for training a detector or for PPOCRLabel."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from twinread.converters._json import json_lines
from twinread.converters._splits import items_in, split_names
from twinread.formats.icdar import IGNORED_TEXT
from twinread.formats.paddleocr import ALSO_IGNORED, LABEL_FILE, UNTRANSCRIBED
from twinread.formats.release import Files, FrozenRelease
from twinread.polygons import Shape, outline


def files(release: FrozenRelease) -> Files:
    yield from release.files()
    yield LABEL_FILE, _lines(release.items())
    for split, name in split_names(release.facts).items():
        if split not in release.facts.get("hidden_splits", ()):
            yield f"Label-{name}.txt", _lines(items_in(release, split))


def _lines(items: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    for item in items:
        if item["image"] and "answer" in item:
            regions = [_region(region, region["text"]) for region in item["answer"]["regions"]]
            regions += [_region(shape, IGNORED_TEXT) for shape in item["answer"].get("ignored", ())]
            yield f"{item['image']}\t".encode()
            yield from json_lines([regions])


def _region(shape: Shape, text: str) -> dict[str, object]:
    region = {"transcription": text, "points": outline(shape), "difficult": False}
    # PaddleOCR skips these two keys, which make the file read back the same.
    if shape.get("labels"):
        region["labels"] = shape["labels"]
    if text in (ALSO_IGNORED, *UNTRANSCRIBED):
        region["verbatim"] = True
    return region
