"""Reading files that other tools write either as one JSON value or as JSON Lines."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from twinread.errors import InputError, Message
from twinread.formats.lines import parse_json, read_json_lines, read_lines

MAX_BYTES = 500_000_000
"""The limit for a JSON or XML file. JSON Lines can have any size."""
MAX_CONTAINERS = 20_000_000
"""The limit on lists and objects. Each takes twenty times as much memory as its text."""


def read_json_or_lines(path: Path) -> Iterator[tuple[str, object]]:
    """Yield the file's single value, or each line's value, with its location for a `Problem`."""
    if _is_lines(path):
        return ((f"{path.name}, line {number}", value) for number, value in read_json_lines(path))
    try:
        return iter([(path.name, parse_json(read_json_text(path)))])
    except InputError as error:
        raise error.at(path.name) from None


def read_json_text(path: Path) -> str:
    """Return the file's text. Raises InputError if parsing it would take too much memory."""
    try:
        require_small(path)
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(Message("This is not UTF-8 text. Save the file as UTF-8.")) from None
    except OSError as error:
        cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
        raise InputError(cause) from None
    if text.count("[") + text.count("{") > MAX_CONTAINERS:
        maximum = f"{MAX_CONTAINERS:,}"
        raise InputError(
            Message("The JSON holds more than %(most)s lists and objects.", most=maximum)
        )
    return text


def require_small(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(Message("The file is larger than %(most)s MB.", most=MAX_BYTES // 10**6))


def _is_lines(path: Path) -> bool:
    """Return whether the file is empty, or its first line is a whole value and more follows."""
    try:
        lines = list(islice(filter(str.strip, read_lines(path)), 2))
        return not lines or (len(lines) == 2 and parse_json(lines[0]) is not None)
    except InputError:
        return False
