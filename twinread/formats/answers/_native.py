"""Reading answers in Twinread's own formats: JSON Lines and tables."""

import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from twinread.errors import InputError, Message, Problem
from twinread.formats.answers._raw_answer import Given, ImportLog, clean_name
from twinread.formats.tables import find_columns, read_table
from twinread.kinds import KINDS, Answer, Kind
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_NAMES = ("image", "annotator")


def read_objects(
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
    path: Path, file: str, kind: Kind, taxonomy: Taxonomy | None, log: ImportLog, *, anonymous: bool
) -> Iterator[Given]:
    if not kind.table_columns:
        cause = Message("Answers of the kind “%(kind)s” need JSON Lines.", kind=kind.name)
        raise InputError(Problem(path.name, cause))
    answers: dict[tuple[str, str], Given] = {}
    required = (*_required(anonymous), *kind.table_columns)
    for number, row in read_table(path, required, ["annotator"] * anonymous):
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


def infer_table_kind(path: Path, *, anonymous: bool) -> Kind:
    tabular = [kind for kind in KINDS.values() if kind.table_columns]
    wanted = [name for kind in tabular for name in kind.table_columns]
    columns = find_columns(path, _required(anonymous), wanted)
    kinds = [kind for kind in tabular if columns >= set(kind.table_columns)]
    if len(kinds) == 1:
        return kinds[0]
    if kinds:
        cause = Message(
            "The columns fit more than one kind (%(kinds)s). Say which with --kind.",
            kinds=", ".join(kind.name for kind in kinds),
        )
    else:
        cause = Message(
            "Beside image and annotator, the table needs one of these sets of columns: %(sets)s.",
            sets="; ".join(", ".join(kind.table_columns) for kind in tabular),
        )
    raise InputError(Problem(path.name, cause))
