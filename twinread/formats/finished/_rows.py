"""Code shared by the formats that have a row for each question."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, ValidationError

from twinread.boxes import SCALE, Box
from twinread.errors import InputError, Message, Problem
from twinread.formats.finished._labels import Label, resolve_all
from twinread.formats.finished._records import Asked, Finished, Picture, Record
from twinread.formats.lines import MAX_PROBLEMS
from twinread.formats.predictions import Id
from twinread.images._entries import stored_name
from twinread.kinds.base import Text
from twinread.kinds.regions import Regions
from twinread.languages import language_tag
from twinread.taxonomy import MAX_LABELS, Taxonomy

MAX_ANSWERS = 100
NO_QUESTION = Message("The row asks no question. Import the release’s folder instead.")
"""The error for a row exported from a release without questions. Its `wording` is empty."""
_MAX_LIST_LENGTH = 100_000
_EDGE = re.compile("[0-9]{1,9}")

_Raw = TypeVar("_Raw")


class Row(BaseModel):
    id: Id
    question: Text
    answer: Annotated[list[Text], Field(max_length=MAX_ANSWERS)]
    bbox: Box | None
    labels: Annotated[list[Label], Field(max_length=MAX_LABELS)]
    language: str


def from_rows(
    path: Path,
    format: str,
    raws: Iterable[tuple[str, _Raw]],
    parse: Callable[[_Raw], tuple[Picture, dict[str, Any]]],
    taxonomy: Taxonomy | None,
) -> Finished:
    """Build finished gold from rows. `parse` returns a row's image and the fields of a `Row`."""
    rows: dict[str, tuple[str, Picture, Row]] = {}
    problems: list[Problem] = []
    for where, raw in raws:
        try:
            picture, fields = parse(raw)
            row = _validate_row(fields)
            if row.id in rows:
                raise InputError(Message("The id “%(id)s” is there more than once.", id=row.id))
            rows[row.id] = where, picture, row
        except InputError as error:
            problems += error.at(where).problems
            if len(problems) >= MAX_PROBLEMS:
                break
    if not rows and not problems:
        raise InputError(Problem(path.name, Message("The benchmark has no items.")))

    try:
        taxonomy, ids = resolve_all([x for *_, row in rows.values() for x in row.labels], taxonomy)
    except InputError as error:
        raise error.at(path.name) from None
    origin = {"imported": {"from": stored_name(path.name), "format": format, "partial": True}}
    records = []
    for where, picture, row in rows.values():
        text, *others = row.answer
        region = {
            "box": row.bbox or [0, 0, SCALE, SCALE],
            "text": text,
            "labels": sorted({ids[label] for label in row.labels}),
        }
        question = Asked(row.id, row.question, 0, others, boxless=row.bbox is None)
        records.append(
            Record(where, picture, {"regions": [region]}, [question], origin, row.language)
        )
    return Finished(Regions(), taxonomy, records, problems, of_rows=True)


def as_list(value: object) -> Sequence[object]:
    """Return a value as a list. Both tools write lists as text, in Python's or JSON's syntax."""
    if isinstance(value, str) and value.startswith("[") and len(value) <= _MAX_LIST_LENGTH:
        for parse in (json.loads, ast.literal_eval):
            with (
                suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
                warnings.catch_warnings(action="ignore"),
            ):
                if isinstance(members := parse(value), list):
                    return members
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]


def one_image(value: object) -> str:
    match as_list(value):
        case [str(image)]:
            return image
        case [_, _, *_]:
            raise InputError(Message("A question about several images cannot be imported."))
    raise InputError(Message("The row names no image."))


def _validate_row(fields: dict[str, Any]) -> Row:
    texts = (
        str(a).strip() if type(a) in (str, int, float) else a for a in as_list(fields["answer"])
    )
    answers = [text for text in texts if text != ""]
    edges = [
        int(e) if isinstance(e, str) and _EDGE.fullmatch(e) else e for e in as_list(fields["bbox"])
    ]
    try:
        row = Row.model_validate(fields | {"answer": answers, "bbox": edges or None})
    except ValidationError as error:
        raise InputError.from_validation(error) from None
    if not row.question or not row.answer:
        raise InputError(Message("Gold needs both a question and its answer."))
    if row.bbox and not 0 <= min(row.bbox) <= max(row.bbox) <= SCALE:
        raise InputError(Message("“bbox” is on a scale of 0 to 1000, not in pixels."))
    row.answer, row.language = list(dict.fromkeys(row.answer)), language_tag(row.language)
    return row
