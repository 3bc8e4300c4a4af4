"""Reading the JSON file that LabelMe or X-AnyLabeling saves for each image."""

import math
import re
from collections.abc import Iterator
from typing import Any, NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from twinread.errors import Message
from twinread.formats.answers._documents import only_value
from twinread.formats.answers._marks import Field, Mark, attribute_fields
from twinread.formats.answers._raw_answer import Given, NameSource, clean_name, validate
from twinread.formats.answers._shapes import (
    NO_AREA,
    Number,
    Shape,
    Side,
    ellipse,
    polygon,
    require_point_count,
    stated_size,
)
from twinread.formats.answers._sources import Source
from twinread.polygons import bounding_box

_WITHOUT_AREA = ("point", "points", "line", "linestrip")
_PARENT_FOLDERS = re.compile(r"^(?:\.\.?/)+")
_MASKS = Message("LabelMe masks that became their bounding boxes: %(count)s.")


class _Shape(TypedDict):
    points: list[tuple[Number, Number]]
    label: NotRequired[str | int | None]
    shape_type: NotRequired[str | None]
    description: NotRequired[str | int | None]
    text: NotRequired[str | int | None]
    transcription: NotRequired[str | int | None]
    difficult: NotRequired[bool | None]
    flags: NotRequired[dict[str, Any] | None]
    attributes: NotRequired[dict[str, Any] | None]


class _File(TypedDict):
    shapes: list[_Shape]
    imagePath: str
    imageWidth: NotRequired[Side]
    imageHeight: NotRequired[Side]
    flags: NotRequired[dict[str, Any] | None]


_FILE = TypeAdapter(_File)


def matches(source: Source) -> bool:
    return source.has_keys("shapes") and any(map(source.has_keys, ("imagePath", "imageData")))


def read(source: Source) -> Iterator[Given]:
    file, marks = validate(_FILE, only_value(source.document)), []
    for index, drawn in enumerate(file["shapes"]):
        with source.reading.log.collecting(f"{source.file.name}, shapes[{index}]"):
            if drawn.get("shape_type") in _WITHOUT_AREA:
                source.reading.log.note(NO_AREA)
            else:
                marks.append(_mark(drawn, f"shapes[{index}]"))
    if flags := _ticked(file.get("flags")):
        marks.append(Mark(None, flags))
    # The path is relative to the JSON file, so its folders are those of the annotator's machine.
    image = _PARENT_FOLDERS.sub("", clean_name(file["imagePath"], "imagePath").replace("\\", "/"))
    size = stated_size(file.get("imageWidth"), file.get("imageHeight"))
    yield Given(source.file.name, image, "", marks, NameSource.ADDRESS, size)


def _mark(drawn: _Shape, entry: str) -> Mark:
    fields = _ticked(drawn.get("flags"))
    for name in ("description", "text", "transcription"):
        if (typed := drawn.get(name)) is not None:
            fields.append(Field(name, str(typed), is_text=True))
    for name, value in (drawn.get("attributes") or {}).items():
        fields += attribute_fields(name, value)
    caption = "" if (label := drawn.get("label")) is None else str(label).strip()
    return Mark(
        _shape(drawn), fields, entry, is_ignored=bool(drawn.get("difficult")), caption=caption
    )


def _ticked(flags: dict[str, Any] | None) -> list[Field]:
    return [Field("flags", name) for name, value in (flags or {}).items() if value is True]


def _shape(drawn: _Shape) -> Shape:
    match drawn.get("shape_type"), drawn["points"]:
        case "rectangle", [_, _, *_] as points:  # X-AnyLabeling gives all four corners.
            return Shape(bounding_box(points))
        case "mask", [_, _] as points:
            return Shape(bounding_box(points), conversion=_MASKS)
        case "circle", [centre, edge]:
            return ellipse(*centre, math.dist(centre, edge), math.dist(centre, edge), 0)
    require_point_count(len(drawn["points"]))
    return polygon(drawn["points"])
