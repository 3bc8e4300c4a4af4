"""Turning the options of `import answers`, from the command or the API, into a reader's."""

from collections.abc import Sequence
from typing import Any

from twinread.errors import InputError, Message
from twinread.formats.encodings import encoding_named


def reading_options(
    annotators: Sequence[str] | None,
    renames: Sequence[str] | None,
    text_field: str,
    skip_empty: bool,
    encoding: str,
    **columns: object,
) -> dict[str, Any]:
    """Return the `AnswerReader` options that are set. Each rename is OLD=NEW."""
    if not all("=" in rename for rename in renames or ()):
        raise InputError(Message("--rename takes OLD=NEW."))
    options = {
        "annotators": annotators,
        "renames": dict(rename.rsplit("=", 1) for rename in renames or ()),
        "text_field": text_field,
        "skip_empty": skip_empty,
        "encoding": encoding_named(encoding),
        "columns": {name: heading for name, heading in columns.items() if heading},
    }
    return {name: value for name, value in options.items() if value}


def import_options(
    reading: dict[str, Any],
    *,
    as_gold: bool,
    keep_empty: bool,
    add_labels: bool,
    ignore_labels: bool,
) -> dict[str, Any]:
    """Return `reading_options` with the choices that only an import has."""
    if keep_empty and reading.get("skip_empty"):
        raise InputError(Message("Give either --keep-empty or --skip-empty, not both."))
    if add_labels and ignore_labels:
        raise InputError(Message("Give either --add-labels or --ignore-labels, not both."))
    choices = {
        "keep_empty": keep_empty,
        "add_labels": add_labels,
        "ignore_labels": ignore_labels,
        "as_gold": as_gold,
    }
    return reading | {name: True for name, is_set in choices.items() if is_set}
