"""The PaddleOCR export: Label.txt, for training a detector or for PPOCRLabel."""

from collections.abc import Iterator

from twinread.converters._json import json_lines
from twinread.formats.icdar import IGNORED_TEXT
from twinread.formats.paddleocr import ALSO_IGNORED, LABEL_FILE, UNTRANSCRIBED
from twinread.formats.release import Files, FrozenRelease
from twinread.polygons import Shape, outline


def files(release: FrozenRelease) -> Files:
    yield from release.files()
    yield LABEL_FILE, _lines(release)


def _lines(release: FrozenRelease) -> Iterator[bytes]:
    for item in release.items():
        if item["image"]:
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
