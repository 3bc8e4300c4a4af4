"""Reading Total-Text: its own text files, and the lists of corners that detectors convert it to.

Its own record is `x: [[1 2 3]], y: [[4 5 6]], ornt: [u'c'], transcriptions: [u'OPEN']`, as Python
2 printed it. A long one continues on the next line.
"""

import ast
import re
import warnings
from collections.abc import Iterator

from twinread.errors import InputError, Message
from twinread.formats.answers import _icdar
from twinread.formats.answers._raw_answer import Given
from twinread.formats.answers._sources import Source
from twinread.formats.icdar import IGNORED_TEXT, TOTAL_TEXT_IGNORED, Line

_NAME = re.compile(r"poly_gt_.+\.txt|.+\.(jpe?g|png)\.txt", re.IGNORECASE)
_START = re.compile(r"\s*x\s*:\s*\[", re.IGNORECASE)
_STRING = r"""u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_RECORD = re.compile(
    r"x\s*:\s*\[\[([^\]]*)\]\]\s*,\s*y\s*:\s*\[\[([^\]]*)\]\]\s*,\s*ornt\s*:\s*\[([^\]]*)\]\s*,"
    rf"\s*transcriptions\s*:\s*\[\s*({_STRING})?\s*\][\s,]*",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"-?\d{1,8}(?:\.\d*)?")


def matches(source: Source) -> bool:
    return source.suffix == ".txt" and (
        bool(_NAME.fullmatch(source.file.path.name)) or _has_records(source)
    )


def read(source: Source) -> Iterator[Given]:
    if not _has_records(source):
        yield from _icdar.read(source, has_polygons=True)
        return
    records: dict[int, list[str]] = {}
    pieces: list[str] = []
    for number, line in enumerate(_icdar.first_lines(source), 1):
        if _START.match(line) or (line.strip() and not records):
            records[number] = pieces = []
        pieces.append(line.strip())
    lines = []
    for number, pieces in records.items():
        with source.reading.log.collecting(f"{source.file.name}, line {number}"):
            lines.append((number, _parse(" ".join(pieces))))
    yield _icdar.answer_from_lines(source, lines)


def _has_records(source: Source) -> bool:
    return any(map(_START.match, source.head))


def _parse(record: str) -> Line:
    if not (match := _RECORD.fullmatch(record)):
        raise _malformed()
    xs, ys = (match[group].replace(",", " ").split() for group in (1, 2))
    if not all(map(_NUMBER.fullmatch, xs + ys)):
        raise _malformed()
    if not xs or len(xs) != len(ys):
        raise InputError(Message("“x” and “y” need the same number of values."))
    try:
        with warnings.catch_warnings(action="ignore"):  # About a backslash that escapes nothing.
            text = ast.literal_eval(match[4] or "''")
    except (SyntaxError, ValueError):
        raise _malformed() from None
    is_ignored = text == TOTAL_TEXT_IGNORED or TOTAL_TEXT_IGNORED in match[3]
    points = [[float(x), float(y)] for x, y in zip(xs, ys, strict=True)]
    return Line(points, IGNORED_TEXT if is_ignored else text)


def _malformed() -> InputError:
    form = "x: [[1 2 3]], y: [[4 5 6]], ornt: [u'h'], transcriptions: [u'OPEN']"
    return InputError(Message("A region is written as %(form)s.", form=form))
