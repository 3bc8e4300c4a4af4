"""Reading answers in Twinread's own formats: JSON Lines and tables."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from twinread.errors import InputError, Message
from twinread.formats import tables
from twinread.formats.answers._raw_answer import Given, ImportLog, clean_name
from twinread.formats.answers._sources import Source
from twinread.formats.lines import read_json_lines
from twinread.kinds import KINDS, Answer, Kind
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_NAMES = ("image", "annotator")


def is_lines(source: Source) -> bool:
    """Return whether it is JSON Lines, which can have any suffix."""
    if source.suffix in (".jsonl", ".ndjson") or not source.file.path.is_file():
        return True
    return source.is_json and source.document.opening == "{" and is_list(source)


def is_list(source: Source) -> bool:
    if not source.is_json:
        return False
    keys = source.document.keys
    return keys is None or "answer" in {key.strip().lower() for key in keys}


def is_table(source: Source) -> bool:
    """Return whether it is a table with Twinread's own headings."""
    path, kind = source.file.path, source.reading.kind
    return (
        tables.is_table(path)
        and not any(source.reading.columns)
        and any(
            tables.has_columns(path, (*_required(source.anonymous), *candidate.table_columns))
            for candidate in ([kind] if kind else KINDS.values())
            if candidate.table_columns
        )
    )


def read_lines(source: Source) -> Iterator[Given]:
    file = source.file
    lines = ((f"{file.name}, line {n}", value) for n, value in read_json_lines(file.path))
    return _read_objects(lines, source.reading.log, anonymous=source.anonymous)


def read_list(source: Source) -> Iterator[Given]:
    objects = ((f"{source.file.name}, [{n}]", v) for n, v in enumerate(source.document.values()))
    return _read_objects(objects, source.reading.log, anonymous=source.anonymous)


def read_table(source: Source) -> Iterator[Given]:
    path, anonymous = source.file.path, source.anonymous
    kind = source.reading.kind = source.reading.kind or _infer_table_kind(path, anonymous)
    required = (*_required(anonymous), *kind.table_columns)
    rows = tables.read_table(path, required, ["annotator"] * anonymous)
    return read_rows(source, kind, rows, anonymous=anonymous)


def require_table_form(kind: Kind) -> None:
    if not kind.table_columns:
        raise InputError(Message("Answers of the kind “%(kind)s” need JSON Lines.", kind=kind.name))


def missing_columns_error(columns: Sequence[str]) -> InputError:
    return InputError(
        Message(
            "The table needs a header row with the columns %(required)s.",
            required=", ".join([*_NAMES, *columns]),
        )
    )


def _read_objects(
    objects: Iterable[tuple[str, object]], log: ImportLog, *, anonymous: bool
) -> Iterator[Given]:
    """Yield an answer for each object. With `anonymous`, the annotator's name is optional."""
    for where, value in objects:
        with log.collecting(where):
            line = normalise_keys(value, 1)
            if not isinstance(line, dict) or not isinstance(line.get("answer"), dict):
                raise InputError(
                    Message(
                        "Each line is an object with “image”, “annotator” and “answer”, and "
                        "the answer is an object too."
                    )
                )
            yield Given(where, *_names(line, anonymous), line["answer"])


def read_rows(
    source: Source, kind: Kind, rows: Iterable[tuple[int, dict[str, str]]], *, anonymous: bool
) -> Iterator[Given]:
    """Join the rows of each image and annotator into one answer."""
    file, taxonomy, log = source.file.name, source.reading.taxonomy, source.reading.log
    answers: dict[tuple[str, str], Given] = {}
    for number, row in rows:
        with log.collecting(where := f"{file}, row {number}"):
            image, annotator = _names(row, anonymous)
            filled = any(row[column] for column in kind.table_columns)
            parts = [_part(kind, taxonomy, row)] if filled else []
            key = unicodedata.normalize("NFC", image), fold(annotator)
            if (earlier := answers.get(key)) is None:
                answers[key] = Given(where, image, annotator, {kind.field: parts})
            elif filled == bool(earlier.answer[kind.field]):
                earlier.answer[kind.field] += parts
            else:
                raise InputError(
                    Message(
                        "%(annotator)s has both an empty row, which means “nothing here”, and "
                        "a filled one for %(image)s.",
                        image=image,
                        annotator=earlier.annotator or file,
                    )
                )
    yield from answers.values()


def _required(anonymous: bool) -> tuple[str, ...]:
    return _NAMES[:1] if anonymous else _NAMES


def _names(row: dict[str, Any], anonymous: bool) -> tuple[str, str]:
    image, annotator = clean_name(row.get("image"), "image"), row.get("annotator")
    return image, "" if anonymous and not annotator else clean_name(annotator, "annotator")


def _part(kind: Kind, taxonomy: Taxonomy | None, row: dict[str, str]) -> object:
    try:
        (part,) = kind.read({kind.field: [kind.part_from_row(row)]})[kind.field]
        if taxonomy:
            for label in kind.labels_of(part):
                taxonomy.resolve(label)
    except InputError as error:
        # The row number locates it. A path such as pairs[0] means nothing in a table.
        raise InputError(*(problem.cause for problem in error.problems)) from None
    return part


def normalise_keys(value: object, depth: int) -> Any:
    if depth and isinstance(value, list):
        return [normalise_keys(item, depth - 1) for item in value]
    if depth and isinstance(value, dict):
        plain = {k.strip().lower(): normalise_keys(v, depth - 1) for k, v in value.items()}
        if len(plain) < len(value):
            raise InputError(Message("Two keys differ only in letter case or padding."))
        return plain
    return value


def infer_answer_kind(answer: Answer) -> Kind:
    kinds = [kind for kind in KINDS.values() if kind.field in normalise_keys(answer, 1)]
    if len(kinds) != 1:
        fields = ", ".join(kind.field for kind in KINDS.values())
        raise InputError(Message("An answer holds exactly one of: %(fields)s.", fields=fields))
    return kinds[0]


def _infer_table_kind(path: Path, anonymous: bool) -> Kind:
    kinds = [
        kind
        for kind in KINDS.values()
        if kind.table_columns
        and tables.has_columns(path, (*_required(anonymous), *kind.table_columns))
    ]
    if len(kinds) > 1:
        raise InputError(
            Message(
                "The columns fit more than one kind (%(kinds)s). Say which with --kind.",
                kinds=", ".join(kind.name for kind in kinds),
            )
        )
    return kinds[0]
