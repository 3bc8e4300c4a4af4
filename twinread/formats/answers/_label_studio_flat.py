"""Reading Label Studio's CSV, TSV and JSON-MIN, by rebuilding the tasks of its JSON export.

A row is one annotation, with a column for each control and each field of the task's data. It has
lost the regions' ids. Shapes are therefore joined by their coordinates, and a list of plain texts
or choices by its order.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.formats import tables
from twinread.formats.answers._headings import Role, find_heading, role_of
from twinread.formats.answers._label_studio import looks_like_image, read_task
from twinread.formats.answers._marks import TEXT_FIELDS, field_name
from twinread.formats.answers._raw_answer import Given, format_names
from twinread.formats.answers._sources import Source
from twinread.formats.lines import parse_json

_Row = Mapping[str, Any]
_REQUIRED = ("annotation_id", "annotator", "lead_time")
_BOOKKEEPING = (*_REQUIRED, "id", "created_at", "updated_at", "agreement", "history")
_GEOMETRY = ("x", "y", "width", "height", "rotation", "radiusX", "radiusY", "points", "rle")
_VALUE_KEYS = frozenset({*_GEOMETRY, "choices", "text", "taxonomy", "labels", "vertices"})
_MAX_NAME = 200
_JSON_START = re.compile(r'\[\s*\{\s*"|\["|\{\s*"|\[\]$')

_COLUMNS = Message("Label Studio’s columns that are read as answers: %(names)s.")
_UNUSED = Message("Other columns, left out: %(names)s.")


class _Layout(NamedTuple):
    image: str
    texts: set[str]
    controls: list[str]
    per_region: set[str]
    """The controls that have a value for each region, rather than one for the image."""


def is_table(source: Source) -> bool:
    return tables.is_table(source.file.path) and tables.has_columns(source.file.path, _REQUIRED)


def is_json(source: Source) -> bool:
    return source.has_keys("annotation_id", "annotator") and not (
        source.has_keys("answer") and not source.has_keys("lead_time")
    )


def read_table(source: Source) -> Iterator[Given]:
    def rows() -> Iterator[tuple[str, _Row]]:
        for number, row in tables.read_table(
            source.file.path, _REQUIRED, _BOOKKEEPING, others=True
        ):
            yield (
                f"row {number}",
                {name: _decode(cell, f"row {number}, {name}") for name, cell in row.items()},
            )

    return _read(source, list(rows()))


def read_json(source: Source) -> Iterator[Given]:
    rows = []
    for index, row in enumerate(source.document.values()):
        if not isinstance(row, dict):
            raise InputError(Message("This must be an object.")).at(f"[{index}]")
        rows.append((f"[{index}]", row))
    return _read(source, rows)


def _decode(cell: str, where: str) -> object:
    """Return the list or object in a cell, or else its text."""
    try:
        return parse_json(cell) if _JSON_START.match(cell) else cell
    except InputError as error:  # Its line number is within the cell.
        raise InputError(*(Problem(where, problem.cause) for problem in error.problems)) from None


def _read(source: Source, rows: Sequence[tuple[str, _Row]]) -> Iterator[Given]:
    if not rows:
        return
    log, layout = source.reading.log, _find_layout(source, [row for _, row in rows])
    for location, row in rows:
        with log.collecting(where := f"{source.file.name}, {location}"):
            annotation = {
                "completed_by": _whole_number(row.get("annotator")) or None,
                "created_at": row.get("created_at"),
                "result": _results(row, layout),
            }
            task = {
                "data": {"image": _image_name(row.get(layout.image))},
                "annotations": [] if row.get("annotation_id") in (None, "") else [annotation],
            }
            yield from read_task(task, where, log)


def _whole_number(value: object) -> object:
    """Undo the 1.0 that pandas writes in a column with gaps."""
    return str(value).removesuffix(".0") if type(value) in (str, float) else value


def _image_name(value: object) -> object:
    """Shorten a long text, which identifies a task that has no image."""
    if isinstance(value, str) and len(value) > _MAX_NAME and not looks_like_image(value):
        digest = hashlib.sha256(value.encode(errors="replace")).hexdigest()[:16]
        return f"{digest} {value[:_MAX_NAME]}"
    return str(value) if type(value) is int else value


def _find_layout(source: Source, rows: Sequence[_Row]) -> _Layout:
    reading, values = source.reading, dict[str, list[Any]]()
    for row in rows:
        for name, value in row.items():
            if name not in _BOOKKEEPING and value not in (None, ""):
                values.setdefault(name, []).append(value)
    chosen = [find_heading(name, list(values)) for name in reading.columns.labels]
    image = _find_image_column(source, {n: v for n, v in values.items() if n not in chosen})
    values.pop(image, None)

    def members(name: str) -> Iterator[Any]:
        return (member for value in values[name] for member in _as_list(value))

    def has_key(name: str, keys: frozenset[str] | set[str]) -> bool:
        return any(isinstance(m, dict) and not keys.isdisjoint(m) for m in members(name))

    structured = [name for name in values if has_key(name, _VALUE_KEYS)]
    has_shapes = any(has_key(name, set(_GEOMETRY)) for name in structured)
    typed = {*TEXT_FIELDS, field_name(reading.text_field)}
    texts = {name for name in values if field_name(name) in typed or has_key(name, {"text"})}
    lists = {name for name in values if any(isinstance(v, list) for v in values[name])}
    plain = [name for name in values if name not in structured and name not in texts]
    if has_shapes:
        per_region = texts | lists
        if not texts and len(unknown := [name for name in plain if name in lists]) == 1:
            texts.update(set(unknown) - set(chosen))
        controls = {*structured, *per_region, *chosen}
        controls |= {name for name in plain if not chosen and field_name(name) == "choice"}
    else:
        per_region, is_correction = set(), "wrong" in map(field_name, texts)
        controls = {*chosen} or {*structured, *(texts if is_correction else ())}
        if not chosen and not is_correction:
            controls |= _find_choice_column(plain, is_needed=not structured)
    used = [name for name in values if name in controls]
    if not used:
        raise InputError(Message("No column of this Label Studio export holds any answers."))
    for name in values:
        reading.log.note(_COLUMNS if name in controls else _UNUSED, name)
    return _Layout(image, texts - set(chosen), used, per_region)


def _find_image_column(source: Source, values: Mapping[str, list[Any]]) -> str:
    if given := source.reading.columns.image:
        return find_heading(given, ["id", *values])
    plain = {name: cells for name, cells in values.items() if all(type(c) is str for c in cells)}
    found = [name for name, cells in plain.items() if looks_like_image(cells[0])]
    named = [name for name in found or plain if role_of(name) is Role.IMAGE or name == "ocr"]
    if len(candidates := named or found) > 1:
        raise InputError(
            Message(
                "Several columns could name the image: %(names)s. Say which with --image-column.",
                names=format_names(candidates),
            )
        )
    # A task's number differs from one Label Studio to the next, so its text identifies it better.
    return next(iter(candidates), "text" if "text" in plain else "id")


def _find_choice_column(plain: list[str], *, is_needed: bool) -> set[str]:
    """Return the control among columns that may just as well be the task's data."""
    named = [name for name in plain if role_of(name) is Role.LABEL]
    candidates = named or (plain if is_needed else [])
    if len(candidates) > 1:
        raise InputError(
            Message(
                "Several columns could hold the labels: %(names)s. Say which with --label-column.",
                names=format_names(candidates),
            )
        )
    return set(candidates)


def _results(row: _Row, layout: _Layout) -> list[dict[str, Any]]:
    cells = {name: _as_list(row.get(name)) for name in layout.controls}
    members = [member for cell in cells.values() for member in cell]
    shapes = dict.fromkeys(filter(None, map(_region_id, members)))
    regions = {shape: number for number, shape in enumerate(shapes, 1)}
    results = []
    for name, cell in cells.items():
        is_by_order = name in layout.per_region and not all(map(_region_id, cell))
        if is_by_order and regions and len(cell) != len(regions):
            cause = Message(
                "It has %(count)s values for %(regions)s regions, and this format does not say "
                "which region each belongs to. Export as JSON instead.",
                count=len(cell),
                regions=len(regions),
            )
            raise InputError(cause).at(name)
        for index, member in enumerate(cell):
            key = "text" if name in layout.texts else "choices"
            value = member if isinstance(member, dict) else {key: [str(member)]}
            id_ = index + 1 if is_by_order and regions else regions.get(_region_id(member))
            size = {k: value[k] for k in ("original_width", "original_height") if k in value}
            results.append({"id": id_, "from_name": name, "value": value, **size})
    return results


def _region_id(member: object) -> str:
    """Return a shape's coordinates as text, or "" for anything else."""
    if isinstance(member, dict) and any(key in member for key in _GEOMETRY):
        return json.dumps([member.get(key) or 0 for key in _GEOMETRY])
    return ""


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value in (None, "") else [value]
