"""COCO JSON, with the attributes that CVAT and text data sets add to it."""

from collections.abc import Iterator
from typing import Annotated, Any, NotRequired

import pydantic
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from twinread.errors import InputError, Message
from twinread.formats.answers._given import Given, Log, Naming, name_in, valid
from twinread.formats.answers._marks import TEXT_FIELDS, UNREADABLE, Field, Mark, attribute
from twinread.formats.answers._shapes import (
    NO_AREA,
    POLYGON,
    Number,
    Shape,
    Side,
    around,
    rectangle,
    stated_size,
)
from twinread.text import fold

_Id = Annotated[int | str, pydantic.Field(union_mode="left_to_right")]
_Outline = Annotated[list[Number], pydantic.Field(min_length=2)]


class _Image(TypedDict):
    id: _Id
    file_name: str
    width: NotRequired[Side]
    height: NotRequired[Side]


class _Category(TypedDict):
    id: _Id
    name: str


class _File(TypedDict):
    images: list[_Image]
    categories: NotRequired[list[_Category]]
    annotations: list[dict[str, Any]]


class _Annotation(TypedDict):
    image_id: _Id
    category_id: NotRequired[_Id | None]
    bbox: NotRequired[list[Number] | None]
    iscrowd: NotRequired[bool | None]
    labels: NotRequired[list[str]]
    attributes: NotRequired[dict[str, Any] | None]


_FILE, _ANNOTATION = TypeAdapter(_File), TypeAdapter(_Annotation)
_OUTLINES = TypeAdapter(dict[str, list[_Outline]])
_ROTATION = TypeAdapter(dict[str, Number])


def is_coco(value: dict[str, object]) -> bool:
    return "images" in value and "annotations" in value


def read_coco(document: object, file: str, log: Log, text_field: str) -> Iterator[Given]:
    try:
        coco = valid(_FILE, document)
    except InputError as error:
        raise error.at(file) from None
    categories = {category["id"]: category["name"] for category in coco.get("categories", ())}
    images: dict[int | str, Given] = {}
    for place, image in enumerate(coco["images"]):
        with log.collecting(where := f"{file}, images[{place}]"):
            if image["id"] in images:
                raise InputError(
                    Message("The id “%(id)s” is there more than once.", id=image["id"])
                )
            name = name_in(image["file_name"], "file_name")
            size = stated_size(image.get("width"), image.get("height"))
            images[image["id"]] = Given(where, name, "", [], Naming.PATH, size)
    text_fields = TEXT_FIELDS | {fold(text_field)}
    for place, raw in enumerate(coco["annotations"]):
        with log.collecting(f"{file}, annotations[{place}]"):
            annotation = valid(_ANNOTATION, raw)
            marks = _listed(images, annotation["image_id"], "images").answer
            fields = [
                Field(key.lower(), str(value), is_text=True)
                for key, value in raw.items()
                if key.lower() in text_fields and type(value) in (str, int)
            ]
            fields += _fields(annotation, categories)
            shape = _shape(annotation, raw.get("segmentation"))
            if annotation.get("iscrowd"):
                log.note(UNREADABLE)
            elif shape is None and (raw.get("segmentation") or raw.get("keypoints")):
                log.note(NO_AREA)
            else:
                marks.append(Mark(shape, fields))
    yield from images.values()


def _listed(things: dict[int | str, Any], id_: int | str, key: str) -> Any:
    if id_ not in things:
        raise InputError(
            Message("Nothing in “%(key)s” has the id %(id)s.", key=key, id=repr(id_)[:80])
        )
    return things[id_]


def _fields(annotation: _Annotation, categories: dict[int | str, str]) -> Iterator[Field]:
    if categories and (category := annotation.get("category_id")) is not None:
        yield Field("category", _listed(categories, category, "categories"))
    for label in annotation.get("labels", ()):
        yield Field("labels", label)
    for name, value in (annotation.get("attributes") or {}).items():
        if name not in ("occluded", "keyframe"):  # CVAT's own, which its XML keeps apart.
            for one in value if isinstance(value, list) else [value]:
                yield from attribute(name, one)


def _shape(annotation: _Annotation, segmentation: object) -> Shape | None:
    polygon = _polygon(segmentation) if segmentation and isinstance(segmentation, list) else None
    if not (bbox := annotation.get("bbox")):
        return polygon
    if len(bbox) != 4:
        raise InputError(Message("“bbox” is [x, y, width, height]."))
    if degrees := (annotation.get("attributes") or {}).get("rotation"):
        degrees = valid(_ROTATION, {"rotation": degrees})["rotation"]
    shape = rectangle(bbox[0], bbox[1], bbox[2], bbox[3], degrees or 0)
    if shape.conversion or not (polygon.conversion if polygon else segmentation):
        return shape
    return Shape(shape.box, POLYGON)


def _polygon(segmentation: list[object]) -> Shape | None:
    outlines = valid(_OUTLINES, {"segmentation": list(filter(None, segmentation))})["segmentation"]
    xs, ys = ([n for outline in outlines for n in outline[axis::2]] for axis in (0, 1))
    return around(xs, ys) if outlines else None
