"""Reading COCO JSON, with the attributes that CVAT and text data sets add to it."""

from array import array
from collections.abc import Iterator
from typing import Annotated, Any, NotRequired

import pydantic
from pydantic import TypeAdapter
from typing_extensions import TypedDict

from twinread.boxes import Size
from twinread.errors import InputError, Message
from twinread.formats.answers._marks import TEXT_FIELDS, Field, Mark, attribute_fields
from twinread.formats.answers._masks import decode_runs, join_pieces, mask_shape
from twinread.formats.answers._raw_answer import Given, NameSource, clean_name, validate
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
from twinread.formats.answers._sources import Source
from twinread.formats.spool import Spool
from twinread.kinds.base import MAX_PARTS
from twinread.text import fold

Id = Annotated[int | str, pydantic.Field(union_mode="left_to_right")]
_Side = Annotated[int, pydantic.Field(le=10**8)]


class _Image(TypedDict):
    id: Id
    file_name: str
    width: NotRequired[Side]
    height: NotRequired[Side]


class _Category(TypedDict):
    id: Id
    name: str


class _Annotation(TypedDict):
    image_id: Id
    category_id: NotRequired[Id | None]
    bbox: NotRequired[list[Number] | None]
    iscrowd: NotRequired[bool | None]
    labels: NotRequired[list[str]]
    attributes: NotRequired[dict[str, Any] | None]


class _Mask(TypedDict):
    counts: list[int]
    size: tuple[_Side, _Side]


_IMAGE, _CATEGORY = TypeAdapter(_Image), TypeAdapter(_Category)
_ANNOTATION, _OBJECT = TypeAdapter(_Annotation), TypeAdapter(dict[str, Any])
_OUTLINES = TypeAdapter(dict[str, list[list[Number]]])
_MASK = TypeAdapter(dict[str, _Mask])
_ROTATION = TypeAdapter(dict[str, Number])


class ImageTable:
    """A file's images, with their marks on disk, since annotations come in any order."""

    def __init__(self, source: Source, key: str, *, may_be_unopened: bool) -> None:
        self._key, self._marks, log = key, Spool[Mark](), source.reading.log
        self._images: dict[int | str, Given] = {}
        problems = len(log.problems)
        for entry, raw in source.document.entries(key):
            with log.collecting(where := f"{source.file.name}, {entry}"):
                image = validate(_IMAGE, raw)
                if image["id"] in self._images:
                    raise InputError(
                        Message("The id “%(id)s” is there more than once.", id=image["id"])
                    )
                name = clean_name(image["file_name"], "file_name")
                size = stated_size(image.get("width"), image.get("height"))
                self._images[image["id"]] = Given(
                    where,
                    name,
                    "",
                    array("q"),
                    NameSource.PATH,
                    size,
                    may_be_unopened=may_be_unopened,
                )
        self.is_valid = problems == len(log.problems)

    def size_of(self, id_: int | str) -> Size | None:
        image: Given = _lookup(self._images, id_, self._key)
        return image.size

    def add_mark(self, id_: int | str, mark: Mark) -> None:
        _lookup(self._images, id_, self._key).answer.append(self._marks.put(mark))

    def answers(self) -> Iterator[Given]:
        for image in self._images.values() if self.is_valid else ():
            # Validation reports an image with far too many, so they need not all be in memory.
            keys = image.answer[: 10 * MAX_PARTS]
            yield image._replace(answer=list(map(self._marks.get, keys)))


def matches(source: Source) -> bool:
    return source.has_keys("images", "annotations")


def read(source: Source) -> Iterator[Given]:
    log, categories = source.reading.log, {}
    for entry, raw in source.document.entries("categories"):
        try:
            category = validate(_CATEGORY, raw)
        except InputError as error:
            raise error.at(entry) from None
        categories[category["id"]] = category["name"]
    images = ImageTable(source, "images", may_be_unopened=True)
    text_fields = TEXT_FIELDS | {fold(source.reading.text_field)}
    for entry, value in source.document.entries("annotations") if images.is_valid else ():
        with log.collecting(f"{source.file.name}, {entry}"):
            annotation, raw = validate(_ANNOTATION, value), validate(_OBJECT, value)
            size = images.size_of(annotation["image_id"])
            fields = [
                Field(key.lower(), str(text), is_text=True)
                for key, text in raw.items()
                if key.lower() in text_fields and type(text) in (str, int)
            ]
            fields += _fields(annotation, categories)
            degrees = (annotation.get("attributes") or {}).get("rotation")
            shape = outline_or_box(raw.get("segmentation"), annotation.get("bbox"), size, degrees)
            if shape is None and (raw.get("segmentation") or raw.get("keypoints")):
                log.note(NO_AREA)
            else:
                mark = Mark(shape, fields, entry, bool(annotation.get("iscrowd")))
                images.add_mark(annotation["image_id"], mark)
    yield from images.answers()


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


def outline_or_box(
    segmentation: object, bbox: list[float] | None, size: Size | None = None, degrees: Any = None
) -> Shape | None:
    """Return the segmentation's outline, or the `bbox` if that outline is only an upright box."""
    outline = None
    if isinstance(segmentation, dict) and segmentation:
        outline = _mask(segmentation, size)
    elif isinstance(segmentation, list):
        outline = _polygon(segmentation)
    if bbox and len(bbox) != 4:
        raise InputError(Message("“bbox” is [x, y, width, height]."))
    if not bbox or (outline and outline.polygon and outline.has_area()):
        return outline
    if degrees:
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
