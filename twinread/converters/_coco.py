"""The COCO export, with each transcription where COCO-Text and CVAT put it."""

from collections.abc import Iterator
from typing import Any

from twinread.converters._json import json_list
from twinread.converters._splits import split_field, split_lists
from twinread.formats.icdar import IGNORED_TEXT
from twinread.formats.release import Files, FrozenRelease, json_bytes
from twinread.formats.statements import title
from twinread.polygons import Shape, area_of, outline


def files(release: FrozenRelease) -> Files:
    yield from release.files()
    yield "annotations.json", _document(release)
    yield from split_lists(release)


def _document(release: FrozenRelease) -> Iterator[bytes]:
    facts = release.facts
    licences = {name: id_ for id_, name in enumerate(facts["rights"]["licences"], 1)}
    info = {"description": title(facts), "version": facts["version"], "date_created": facts["date"]}
    lists = {
        "licenses": ({"id": id_, "name": name, "url": ""} for name, id_ in licences.items()),
        # An annotation has exactly one category, and a region any number of labels.
        "categories": [{"id": 1, "name": "text", "supercategory": "text"}],
        "images": (
            _image(id_, item, licences) | split_field(facts, item)
            for id_, item in _number_items(release)
        ),
        "annotations": (
            {"id": id_, **annotation} for id_, annotation in enumerate(_regions(release), 1)
        ),
    }
    yield b'{"info": %b\n' % json_bytes(info)
    for key, rows in lists.items():
        yield b", %b: " % json_bytes(key)
        yield from json_list(rows)
    yield b"}\n"


def _number_items(release: FrozenRelease) -> Iterator[tuple[int, dict[str, Any]]]:
    """Number the items that have an image from 1, since COCOeval uses the id 0 for “no match”."""
    return enumerate((item for item in release.items() if item["image"]), 1)


def _image(id_: int, item: dict[str, Any], licences: dict[str, int]) -> dict[str, object]:
    return {
        "id": id_,
        "file_name": item["image"],
        **{key: item[key] for key in ("width", "height", "language")},
        **({"license": licences[item["licence"]]} if item.get("licence") in licences else {}),
        "twinread_id": item["id"],
    }


def _regions(release: FrozenRelease) -> Iterator[dict[str, object]]:
    for id_, item in _number_items(release):
        answer = item.get("answer", {})
        for region in answer.get("regions", ()):
            yield _annotation(id_, region, region["text"], is_ignored=False)
        for region in answer.get("ignored", ()):
            yield _annotation(id_, region, IGNORED_TEXT, is_ignored=True)


def _annotation(image: int, region: Shape, text: str, *, is_ignored: bool) -> dict[str, object]:
    left, top, right, bottom = region["box"]
    return {
        "image_id": image,
        "category_id": 1,
        "bbox": [left, top, right - left, bottom - top],
        "area": area_of(region) if "polygon" in region else (right - left) * (bottom - top),
        "segmentation": [[number for point in outline(region) for number in point]],
        "iscrowd": int(is_ignored),
        "utf8_string": text,
        "attributes": {"text": text, "labels": region.get("labels", [])},
    }
