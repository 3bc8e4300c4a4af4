"""Reading PPOCRLabel's Label.txt, which is also PaddleOCR's format for training a detector.

Each line is an image's path, a tab, and a JSON list of its regions.
"""

import re
from collections.abc import Iterator
from typing import NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from twinread.errors import InputError, Message
from twinread.formats.answers._marks import Field, Mark
from twinread.formats.answers._raw_answer import Given, NameSource, clean_name, validate
from twinread.formats.answers._shapes import Number, polygon, require_point_count
from twinread.formats.answers._sources import Source
from twinread.formats.lines import parse_json, read_lines
from twinread.formats.paddleocr import ALSO_IGNORED, UNTRANSCRIBED

_START_OF_REGIONS = re.compile(r"[ \t]\[\s*(?:\{|\]\s*$)")
_LINE = re.compile(rf'[^"{{]*\w *{_START_OF_REGIONS.pattern}')


class _Region(TypedDict):
    points: list[tuple[Number, Number]]
    transcription: NotRequired[str | int | None]
    difficult: NotRequired[bool | None]
    key_cls: NotRequired[str | None]
    label: NotRequired[str | int | None]
    labels: NotRequired[list[str]]
    verbatim: NotRequired[bool]


_REGIONS = TypeAdapter(list[_Region])


def matches(source: Source) -> bool:
    """Match by content, since PaddleOCR also gives such files the suffix .json."""
    return any(map(_LINE.match, source.head))


def read(source: Source) -> Iterator[Given]:
    for number, line in enumerate(read_lines(source.file.path), 1):
        if line.isspace():
            continue
        with source.reading.log.collecting(where := f"{source.file.name}, line {number}"):
            if not (start := _START_OF_REGIONS.search(line)):
                raise InputError(Message("A line is an image’s path, a tab, and a JSON list."))
            try:
                regions = parse_json(line[start.start() :].strip())
            except InputError as error:  # Its line number is within the list.
                raise InputError(*(problem.cause for problem in error.problems)) from None
            marks = [_mark(r, f"region {n}") for n, r in enumerate(validate(_REGIONS, regions), 1)]
            # PPOCRLabel puts the name of the annotator's own folder before each image's.
            yield Given(
                where, clean_name(line[: start.start()], "image"), "", marks, NameSource.ADDRESS
            )


def _mark(region: _Region, entry: str) -> Mark:
    try:
        require_point_count(len(region["points"]))
        shape = polygon(region["points"])
    except InputError as error:
        raise error.at(entry) from None
    text = "" if (typed := region.get("transcription")) is None else str(typed)
    special = "" if region.get("verbatim") else text
    fields = [Field("transcription", "" if special in UNTRANSCRIBED else text, is_text=True)]
    fields += [Field("labels", label) for label in region.get("labels", ())]
    if (label := region.get("key_cls") or region.get("label")) not in (None, "None"):
        fields.append(Field("label", str(label)))
    is_ignored = bool(region.get("difficult")) or special == ALSO_IGNORED
    return Mark(shape, fields, entry, is_ignored=is_ignored)
