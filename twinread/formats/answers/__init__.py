"""Files of answers, in Twinread's own formats or as other tools export them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from twinread.errors import InputError
from twinread.formats.answers._files import may_hold_answers
from twinread.formats.answers._labels import FoundLabels
from twinread.formats.answers._names import ImageIndex, loose_name, unify_image_names
from twinread.formats.answers._raw_answer import Given, format_names
from twinread.formats.answers._reader import AnswerReader
from twinread.kinds import Kind
from twinread.taxonomy import Taxonomy

__all__ = [
    "AnswerReader",
    "AnswerRow",
    "FoundLabels",
    "Given",
    "ImageIndex",
    "find_labels",
    "format_names",
    "loose_name",
    "may_hold_answers",
    "read_answers",
    "unify_image_names",
]


class AnswerRow(NamedTuple):
    where: str
    """The file and the row, for a `Problem`."""
    image: str
    annotator: str
    answer: object


def find_labels(paths: Sequence[Path], kind: Kind, **options: Any) -> FoundLabels:
    """Return every label that the files use. Problems are left for a later reading to report."""
    reader = AnswerReader(paths, kind, **options)
    with suppress(InputError), reader:
        for raw in reader:
            with suppress(InputError):
                reader.labels.add_from(kind, reader.read(raw))
    return reader.labels


def read_answers(
    path: Path, kind: Kind | None = None, taxonomy: Taxonomy | None = None
) -> tuple[Kind, list[AnswerRow]]:
    """Return the kind and the answers in a file, a folder or a zip, with their shapes validated.

    An annotator whose name is typed in several letter cases keeps the first spelling. With a
    `taxonomy`, a table's labels are checked here, where their rows are still known. All problems
    are raised in one `InputError`.
    """
    rows = []
    with AnswerReader([path], kind, taxonomy) as reader:
        for raw in reader:
            with reader.log.collecting(raw.where):
                rows.append(AnswerRow(*raw[:3], reader.read(raw)))
    assert reader.kind is not None
    return reader.kind, rows
