"""Reading text files line by line, so that a problem can name its line."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from twinread.errors import InputError, Message, Problem
from twinread.text import is_storable

MAX_LINE_LENGTH = 5_000_000
MAX_PROBLEMS = 1000
"""A reader stops after this many problems, since the file is probably in another format."""


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, each with its line end."""
    try:
        # Bad bytes become surrogates. The decoder reads ahead, so its own error has no line.
        with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
                if cause := _check_line(line):
                    raise InputError(Problem(f"{path.name}, line {number}", cause))
                yield line
    except OSError as error:
        cause = Message("The file cannot be read: %(reason)s.", reason=error.strerror)
        raise InputError(Problem(path.name, cause)) from None


def read_json_lines(path: Path) -> Iterator[tuple[int, object]]:
    """Yield each line's number and value.

    Errors for invalid lines are raised together, at the end.
    """
    problems: list[Problem] = []
    for number, line in enumerate(read_lines(path), 1):
        if line.isspace():
            continue
        try:
            value = parse_json(line.strip())
        except InputError as error:
            where = f"{path.name}, line {number}"
            if number == 1 and line.strip() in ("[", "{", "[{"):
                cause = Message(
                    "This is JSON spread over several lines. JSON Lines has one whole object on "
                    "each line, with no brackets around them and no commas between."
                )
                raise InputError(Problem(where, cause)) from None
            problems += [Problem(where, problem.cause) for problem in error.problems]
            if len(problems) >= MAX_PROBLEMS:
                break
        else:
            yield number, value
    if problems:
        raise InputError(*problems)


def parse_json(text: str) -> object:
    with json_errors():
        return json.loads(text)


@contextmanager
def json_errors() -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        cause = Message(
            "This is not JSON: %(reason)s (column %(column)s).",
            reason=error.msg.removesuffix(" at"),
            column=error.colno,
        )
        raise InputError(Problem(f"line {error.lineno}", cause)) from None
    except RecursionError:
        raise InputError(Message("The JSON is nested too deeply.")) from None
    except ValueError:
        raise InputError(Message("A number in the JSON has too many digits.")) from None


def _check_line(line: str) -> Message | None:
    if len(line) > MAX_LINE_LENGTH:
        return Message("The line is longer than %(most)s characters.", most=f"{MAX_LINE_LENGTH:,}")
    if not is_storable(line):
        return Message("This is not UTF-8 text, or holds a NUL. Save the file as UTF-8.")
    return None
