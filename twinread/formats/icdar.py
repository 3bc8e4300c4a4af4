"""Parsing the lines of ICDAR's Robust Reading text files, for ground truth and for results."""

import re
from typing import NamedTuple

from twinread.errors import InputError, Message
from twinread.polygons import Points, corners

IGNORED_TEXT = "###"

_NUMBER = r"(-?\d{1,8}(?:\.\d+)?)"
# Four corners (2015), or two with the text in quotes (2013). Without quotes, the text of the
# second could be taken for more corners.
_LINES = (
    re.compile(r"\s*,\s*".join([_NUMBER] * 8) + r"(?:\s*,(.*))?"),
    re.compile(r"(?:\s*,\s*|\s+)".join([_NUMBER] * 4 + ['(".*")'])),
)
_MORE_CORNERS = re.compile(rf"(?:{_NUMBER}\s*,\s*){{4}}|(?:{_NUMBER},){{2}}[^\d\s]")
# The multilingual sets of 2017 and 2019 put the script before the text.
_SCRIPT = re.compile("(?:Arabic|Latin|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None),")


class Line(NamedTuple):
    points: Points
    """Four corners."""
    text: str


def is_blank(line: str) -> bool:
    return not line.replace(",", "").strip()


def parse_line(line: str) -> Line:
    """Parse one line that is not blank. Raises `InputError`."""
    line = line.strip()
    if not (match := _LINES[0].fullmatch(line) or _LINES[1].fullmatch(line)):
        raise InputError(Message("A line is x1,y1,x2,y2,x3,y3,x4,y4,text."))
    *fields, text = match.groups("")
    text = text.strip()
    if _MORE_CORNERS.match(text):
        raise InputError(
            Message("The line has more than four corners. If those numbers are text, quote it.")
        )
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = re.sub(r'\\(["\\])', r"\1", text[1:-1])
    numbers = list(map(float, fields))
    points = corners(numbers) if len(numbers) == 4 else [numbers[i : i + 2] for i in (0, 2, 4, 6)]
    return Line(points, text)


def remove_extra_columns(lines: list[Line]) -> list[Line]:
    """Remove an empty last column, and a column of scripts, if all of a file's lines have one."""
    if len(lines) > 1 and all(line.text.endswith(",") for line in lines):
        lines = [line._replace(text=line.text[:-1]) for line in lines]
    if all(_SCRIPT.match(line.text) for line in lines):
        lines = [line._replace(text=line.text.partition(",")[2]) for line in lines]
    return lines
