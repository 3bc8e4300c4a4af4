"""Files that other tools write either as one JSON value or as JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

from twinread.errors import InputError, Message, Problem
from twinread.formats.lines import parse_json, read_json_lines

MAX_BYTES = 1_000_000_000


def json_or_lines(path: Path) -> Iterator[tuple[str, object]]:
    """The file's one value, or else each line's, with its place for a `Problem`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                Message("The file is larger than %(most)s MB.", most=MAX_BYTES // 10**6)
            )
        text = path.read_text("utf-8-sig").strip()
        if _goes_on(text):
            lines = read_json_lines(path)
        else:
            return iter([(path.name, parse_json(text))])
    except InputError as error:
        raise error.at(path.name) from None
    except UnicodeDecodeError:
        cause = Message("This is not UTF-8 text. Save the file as UTF-8.")
        raise InputError(Problem(path.name, cause)) from None
    except OSError as error:
        cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
        raise InputError(Problem(path.name, cause)) from None
    return ((f"{path.name}, line {number}", value) for number, value in lines)


def _goes_on(text: str) -> bool:
    """Whether the first line is a whole value, and more follows."""
    first, _, rest = text.partition("\n")
    try:
        return bool(rest) and json.loads(first) is not None
    except (ValueError, RecursionError):
        return False
