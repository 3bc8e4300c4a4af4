"""Reading COCO JSON, with the attributes that CVAT and text data sets add to it."""

from collections.abc import Iterator
from typing import Annotated, Any, NotRequired

import pydantic
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from twinread.boxes import Size
from twinread.errors import InputError, Message
from twinread.formats.answers._converting import TEXT_FIELDS, Field, Mark, attribute_fields
from twinread.formats.answers._masks import decode_runs, join_pieces, mask_shape
from twinread.formats.answers._raw_answer import Given, ImportLog, NameSource, clean_name, validate
from twinread.formats.answers._shapes import (
    NO_AREA,
    Number,
    Shape,
    Side,
    polygon,
    rectangle,
    require_point_count,
    stated_size,
)
from twinread.text import fold

_Id = Annotated[int | str, pydantic.Field(union_mode="left_to_right")]
_Side = Annotated[int, pydantic.Field(le=10**8)]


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


class _Mask(TypedDict):
    counts: list[int]
    size: tuple[_Side, _Side]


_FILE, _ANNOTATION = TypeAdapter(_File), TypeAdapter(_Annotation)
_OUTLINES = TypeAdapter(dict[str, list[list[Number]]])
_MASK = TypeAdapter(dict[str, _Mask])
_ROTATION = TypeAdapter(dict[str, Number])


def is_coco(value: dict[str, object]) -> bool:
    return "images" in value and "annotations" in value


def read_coco(document: object, file: str, log: ImportLog, text_field: str) -> Iterator[Given]:
    try:
        coco = validate(_FILE, document)
    except InputError as error:
        raise error.at(file) from None
    categories = {category["id"]: category["name"] for category in coco.get("categories", ())}
    images: dict[int | str, Given] = {}
    for index, image in enumerate(coco["images"]):
        with log.collecting(where := f"{file}, images[{index}]"):
            if image["id"] in images:
                raise InputError(
                    Message("The id “%(id)s” is there more than once.", id=image["id"])
                )
            name = clean_name(image["file_name"], "file_name")
            size = stated_size(image.get("width"), image.get("height"))
            images[image["id"]] = Given(
                where, name, "", [], NameSource.PATH, size, may_be_unopened=True
            )
    text_fields = TEXT_FIELDS | {fold(text_field)}
    for index, raw in enumerate(coco["annotations"]):
        entry = f"annotations[{index}]"
        with log.collecting(f"{file}, {entry}"):
            annotation = validate(_ANNOTATION, raw)
            raw_answer = _lookup(images, annotation["image_id"], "images")
            fields = [
                Field(key.lower(), str(value), is_text=True)
                for key, value in raw.items()
                if key.lower() in text_fields and type(value) in (str, int)
            ]
            fields += _fields(annotation, categories)
            shape = _shape(annotation, raw.get("segmentation"), raw_answer.size)
            if shape is None and (raw.get("segmentation") or raw.get("keypoints")):
                log.note(NO_AREA)
            else:
                raw_answer.answer.append(
                    Mark(shape, fields, entry, bool(annotation.get("iscrowd")))
                )
    yield from images.values()


def _lookup(by_id: dict[int | str, Any], id_: int | str, key: str) -> Any:
    if id_ not in by_id:
        raise InputError(
            Message("Nothing in “%(key)s” has the id %(id)s.", key=key, id=repr(id_)[:80])
        )
    return by_id[id_]


def _fields(annotation: _Annotation, categories: dict[int | str, str]) -> Iterator[Field]:
    if categories and (category := annotation.get("category_id")) is not None:
        yield Field("category", _lookup(categories, category, "categories"))
    for label in annotation.get("labels", ()):
        yield Field("labels", label)
    for name, value in (annotation.get("attributes") or {}).items():
        if name not in ("occluded", "keyframe"):  # CVAT's built-in flags, which are not labels.
            for member in value if isinstance(value, list) else [value]:
                yield from attribute_fields(name, member)


def _shape(annotation: _Annotation, segmentation: object, size: Size | None) -> Shape | None:
    """Return the segmentation's outline, or the `bbox` if that outline is only an upright box."""
    outline = None
    if isinstance(segmentation, dict) and segmentation:
        outline = _mask(segmentation, size)
    elif isinstance(segmentation, list):
        outline = _polygon(segmentation)
    if (bbox := annotation.get("bbox")) and len(bbox) != 4:
        raise InputError(Message("“bbox” is [x, y, width, height]."))
    if not bbox or (outline and outline.polygon and outline.has_area()):
        return outline
    if degrees := (annotation.get("attributes") or {}).get("rotation"):
        degrees = validate(_ROTATION, {"rotation": degrees})["rotation"]
    return rectangle(bbox[0], bbox[1], bbox[2], bbox[3], degrees or 0)


def _polygon(segmentation: list[object]) -> Shape | None:
    pieces = list(filter(None, segmentation))
    if counts := [len(piece) // 2 for piece in pieces if isinstance(piece, list)]:
        require_point_count(min(counts))
        require_point_count(sum(counts))
    outlines = validate(_OUTLINES, {"segmentation": pieces})["segmentation"]
    if any(len(numbers) % 2 for numbers in outlines):
        raise InputError(Message("A polygon in “segmentation” is [x1, y1, x2, y2, …]."))
    points = [[numbers[i : i + 2] for i in range(0, len(numbers), 2)] for numbers in outlines]
    return polygon(points[0]) if len(points) == 1 else join_pieces(points)


def _mask(segmentation: dict[str, object], size: Size | None) -> Shape | None:
    if isinstance(counts := segmentation.get("counts"), str):
        segmentation = segmentation | {"counts": decode_runs(counts)}
    encoded = validate(_MASK, {"segmentation": segmentation})["segmentation"]
    height, width = encoded["size"]
    if size and size != (width, height):
        raise InputError(Message("The mask’s “size” must be the image’s height and width."))
    return mask_shape(encoded["counts"], width, height, by_columns=True)
