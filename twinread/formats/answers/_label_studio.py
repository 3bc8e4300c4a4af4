"""Reading Label Studio's JSON export: tasks, their annotations, and results joined by id."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NotRequired
from urllib.parse import parse_qs, unquote

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from twinread.boxes import SCALE, Size
from twinread.errors import InputError, Message
from twinread.formats.answers._marks import Field, Mark, field_name
from twinread.formats.answers._raw_answer import (
    Given,
    ImportLog,
    NameSource,
    Stamp,
    clean_name,
    format_names,
    validate,
)
from twinread.formats.answers._shapes import (
    NO_AREA,
    Number,
    Shape,
    Side,
    ellipse,
    polygon,
    rectangle,
    require_point_count,
    stated_size,
)
from twinread.formats.answers._sources import Source

_CHOICES = ("labels", "rectanglelabels", "polygonlabels", "ellipselabels", "choices", "taxonomy")
_NOT_BOXES = ("x", "points", "vertices", "rle", "imageDataURL", "start")
_IMAGE_SUFFIX = re.compile(r"\.(avif|bmp|gif|heic|jpe?g|png|tiff?|webp)$", re.IGNORECASE)
_FRACTION_OF_A_SECOND = re.compile(r":\d\d\.0*[1-9]")

_CANCELLED = Message("Skipped or cancelled annotations, left out: %(count)s.")
_GROUND_TRUTH = Message("Ground-truth annotations beside two others, left out: %(count)s.")
_UNANSWERED = Message("Tasks that nobody has submitted an annotation for: %(count)s.")


class _Value(TypedDict, total=False):
    x: Number
    y: Number
    width: Number
    height: Number
    radiusX: Number
    radiusY: Number
    rotation: Number | None
    points: list[tuple[Number, Number]]
    vertices: object
    rle: object
    imageDataURL: object
    start: object
    text: list[str] | str | None
    taxonomy: list[list[str]]
    labels: list[str]
    rectanglelabels: list[str]
    polygonlabels: list[str]
    ellipselabels: list[str]
    choices: list[str]


class _Result(TypedDict, total=False):
    id: str | int | None
    from_name: str
    to_name: str
    item_index: int | None
    original_width: Side
    original_height: Side
    value: _Value


class _User(TypedDict, total=False):
    id: int
    email: str


class _Annotation(TypedDict):
    id: NotRequired[int | str | None]
    result: list[_Result] | None
    completed_by: NotRequired[int | str | _User | None]
    created_at: NotRequired[object]
    was_cancelled: NotRequired[bool | None]
    ground_truth: NotRequired[bool | None]


class _Task(TypedDict):
    data: dict[str, Any]
    annotations: list[_Annotation]


_TASK = TypeAdapter(_Task)


def matches(source: Source) -> bool:
    return source.has_keys("data", "annotations")


def read(source: Source) -> Iterator[Given]:
    file, log = source.file.name, source.reading.log
    for index, raw in enumerate(source.document.values()):
        number = raw.get("id") if isinstance(raw, dict) else None
        where = f"{file}, task {number}" if type(number) is int else f"{file}, [{index}]"
        yield from read_task(raw, where, log)


def read_task(raw: object, where: str, log: ImportLog) -> Iterator[Given]:
    with log.collecting(where):
        task = validate(_TASK, raw)
        for annotation in _blind_annotations(task["annotations"], log):
            number = annotation.get("id")
            location = f"{where}, annotation {number}" if type(number) is int else where
            with log.collecting(location):
                yield _read_annotation(task, annotation, log)._replace(where=location)


def looks_like_image(address: str) -> bool:
    return bool(_IMAGE_SUFFIX.search(_path_from_url(address)))


def _blind_annotations(annotations: list[_Annotation], log: ImportLog) -> list[_Annotation]:
    submitted = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    others = [annotation for annotation in submitted if not annotation.get("ground_truth")]
    blind = others if len(others) >= 2 else submitted
    for _ in range(len(annotations) - len(submitted)):
        log.note(_CANCELLED)
    for _ in range(len(submitted) - len(blind)):
        log.note(_GROUND_TRUTH)
    if not blind:
        log.note(_UNANSWERED)
    return blind


def _read_annotation(task: _Task, annotation: _Annotation, log: ImportLog) -> Given:
    results = [result for result in annotation["result"] or () if "value" in result]
    size = next(filter(None, map(_size, results)), None)
    regions: dict[object, list[_Result]] = defaultdict(list)
    for index, result in enumerate(results):
        regions[result.get("id") or (index,)].append(result)
    marks, image_fields = [], []
    for number, (id_, joined) in enumerate(regions.items(), 1):
        entry = f"region {format_names([id_]) if isinstance(id_, str) else number}"
        fields = [field for result in joined for field in _fields(result)]
        try:
            shape = next(filter(None, (_shape(r["value"], size) for r in joined)), None)
        except InputError as error:
            raise error.at(entry) from None
        if shape:
            marks.append(Mark(shape, fields, entry))
        elif any(key in result["value"] for result in joined for key in _NOT_BOXES):
            log.note(NO_AREA)
        else:
            image_fields += fields
    image, created = _image(task["data"], results), str(annotation.get("created_at"))
    is_certain = bool(_FRACTION_OF_A_SECOND.search(created))
    return Given(
        "",
        image,
        _annotator(annotation.get("completed_by")),
        [*marks, Mark(None, image_fields)] if image_fields else marks,
        NameSource.ADDRESS,
        size or (SCALE, SCALE),
        stretches=size is None,
        stamp=Stamp(hash((image, created, is_certain or repr(results))), is_certain),
    )


def _size(result: _Result) -> Size | None:
    return stated_size(result.get("original_width"), result.get("original_height"))


def _shape(value: _Value, size: Size | None) -> Shape | None:
    """Return a result's shape. Percentages refer to the image as loaded, even in a rotated view."""
    x_scale, y_scale = (side / 100 for side in size or (SCALE, SCALE))
    if "points" in value:
        require_point_count(len(value["points"]))
        return polygon([(x * x_scale, y * y_scale) for x, y in value["points"]])
    if "x" not in value or "y" not in value:
        return None
    x, y, degrees = value["x"] * x_scale, value["y"] * y_scale, value.get("rotation") or 0
    if degrees % 360 and size is None:
        raise InputError(Message("A rotated shape needs “original_width” and “original_height”."))
    if "width" in value and "height" in value:
        return rectangle(
            x, y, value["width"] * x_scale, value["height"] * y_scale, degrees, pivot=0
        )
    if "radiusX" in value and "radiusY" in value:
        return ellipse(x, y, value["radiusX"] * x_scale, value["radiusY"] * y_scale, degrees)
    return None


def _fields(result: _Result) -> Iterator[Field]:
    name = field_name(result.get("from_name", ""))
    value: dict[str, Any] = result["value"]  # type: ignore[assignment]
    if texts := value.get("text"):
        for text in [texts] if isinstance(texts, str) else texts:
            yield Field(name, text, is_text=True)
    for key in _CHOICES:
        if key in value:
            for choice in filter(None, value[key]):
                yield Field(name, choice[-1] if key == "taxonomy" else choice)


def _annotator(user: int | str | _User | None) -> str:
    name_or_id = (user.get("email") or user.get("id")) if isinstance(user, dict) else user
    if str(name_or_id).isdecimal():
        return f"label-studio-{name_or_id}"
    return clean_name(name_or_id, "completed_by") if name_or_id else ""


def _image(data: dict[str, Any], results: list[_Result]) -> str:
    paths = {key: _path_from_url(value) for key, value in data.items() if isinstance(value, str)}
    keys = [key for key, path in paths.items() if _IMAGE_SUFFIX.search(path)]
    if len(keys) != 1:
        targets = {result.get("to_name") for result in results}
        keys = [key for key in paths if key in (targets or {"image"})] or keys or list(paths)
    if len(keys) != 1 or any(result.get("item_index") for result in results):
        raise InputError(Message("The task’s data must name exactly one image."))
    return clean_name(paths[keys[0]], keys[0][:80])


def _path_from_url(address: str) -> str:
    """Return the image's path. For local files and uploads to a bucket, it is in the query."""
    if address.lower().startswith(("s3://", "gs://", "azure-blob://")):
        return address
    path, _, query = address.partition("?")
    values = parse_qs(query) if query else {}
    return (values.get("d") or values.get("filepath") or [unquote(path)])[0]
