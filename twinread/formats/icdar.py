"""The lines of ICDAR's Robust Reading text files, for ground truth and for results.

A line is the corners and then the text: two corners (2013), four (2015 and MLT), or any number
(Total-Text and other sets of curved text). Since text can hold numbers and commas too, a line is
read in the light of the file's other lines.
"""

import csv
import re
from collections.abc import Iterable
from typing import NamedTuple

from twinread.errors import InputError, Message, Problem
from twinread.formats.lines import MAX_PROBLEMS
from twinread.polygons import Points, corners, is_simple

IGNORED_TEXT = "###"
TOTAL_TEXT_IGNORED = "#"

_FRACTION = r"(?:\.\d+)?(?:[eE](?:-\d\d?|\+0?[0-7]))?"
_NUMBER = rf"(-?\d{{1,8}}{_FRACTION})"
# As a spreadsheet saves it: with tabs or semicolons, or with every cell in quotes.
_FROM_SPREADSHEET = re.compile(r'"?-?[\d.]+(?:"?([\t;])|"(,))"?-?[\d.]+"?(?:\1|\2)')
_QUADRILATERAL = re.compile(r"\s*,\s*".join([_NUMBER] * 8) + r"(?:\s*,(.*))?")
# Without the quotes, the text could be taken for more corners.
_RECTANGLE = re.compile(r"(?:\s*,\s*|\s+)".join([_NUMBER] * 4 + ['(".*")']))
# A number with a leading zero, like the end of 1,000, is text.
_COORDINATE = re.compile(rf"-?(?:0|[1-9]\d{{0,7}}){_FRACTION}")
_MORE_CORNERS = re.compile(rf"(?:{_NUMBER}\s*,\s*){{3}}{_NUMBER}(,|$)|(?:{_NUMBER},){{2}}[^\d\s]")
_PADDING = ",;\t \r\n\xa0\u3000"
_CLEARLY_TEXT = re.compile(r'".*"|###|####.*')
# The multilingual sets of 2017 and 2019 put the script before the text.
_SCRIPTS = "Arabic|Latin|Chinese|Japanese|Korean|Bangla|Hindi|Symbols|Mixed|None|null"
_SCRIPT = re.compile(rf"(?:{_SCRIPTS})\s*,", re.IGNORECASE)
_FIRST_FIELD, _HASHES = re.compile(r"^[^,]*,\s*"), re.compile("^####")
_NEEDS_QUOTES = re.compile(rf'"|#$|####|(?i:{_SCRIPTS})\s*,|{_NUMBER}\s*,|.*,$')


class Line(NamedTuple):
    points: Points
    text: str


def looks_like_line(line: str) -> bool:
    line = _with_commas(line)
    return bool(_QUADRILATERAL.fullmatch(line) or _RECTANGLE.fullmatch(line))


def parse_lines(written: Iterable[str], *, has_polygons: bool = False) -> dict[int, Line]:
    """Return each line that is not blank, by its number. Raises `InputError` with every problem.

    `has_polygons` says that lines may have any number of corners, even if none clearly does.
    """
    lines = {n: _with_commas(line) for n, line in enumerate(written, 1) if line.strip(_PADDING)}
    if len(lines) > 1 and all(line.endswith(",") for line in lines.values()):  # An empty column.
        lines = {number: line[:-1].rstrip() for number, line in lines.items()}
    has_polygons = has_polygons or any(map(_is_clearly_polygon, lines.values()))
    has_text = any(not _is_only_corners(line) for line in lines.values())
    parsed, problems = {}, list[Problem]()
    for number, line in lines.items():
        try:
            parsed[number] = _parse(line, has_polygons, has_text)
        except InputError as error:
            problems += error.at(f"line {number}").problems
            if len(problems) >= MAX_PROBLEMS:
                break
    if problems:
        raise InputError(*problems)
    parsed = _without_extra_column(parsed)
    return {n: x._replace(text=_plain_text(x.text, has_polygons)) for n, x in parsed.items()}


def format_line(points: Points, text: str) -> str:
    """Return a line without its end. The text is quoted only where it could be misread."""
    text = " ".join(text.splitlines()).strip()
    is_odd_shape = len(points) in (3, 5) and text != IGNORED_TEXT
    if is_odd_shape or _NEEDS_QUOTES.match(text):
        text = '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
    return ",".join([*(str(number) for point in points for number in point), text])


def _with_commas(line: str) -> str:
    line = line.strip()
    if not (start := _FROM_SPREADSHEET.match(line)) or _RECTANGLE.fullmatch(line):
        return line
    try:
        return ",".join(next(csv.reader([line], delimiter=start[1] or start[2])))
    except csv.Error:  # Parsing the line will report it.
        return line


def _without_extra_column(lines: dict[int, Line]) -> dict[int, Line]:
    """Remove MLT's script or the #### before each text, if most lines have it."""
    for sign, column in ((_SCRIPT, _FIRST_FIELD), (_HASHES, _HASHES)):
        if 2 * sum(bool(sign.match(line.text)) for line in lines.values()) > len(lines):
            return {n: x._replace(text=column.sub("", x.text, count=1)) for n, x in lines.items()}
    return lines


def _parse(line: str, has_polygons: bool, has_text: bool) -> Line:
    polygon = _as_polygon(line, has_text)
    if len(polygon.points) >= 3 and (has_polygons or _CLEARLY_TEXT.fullmatch(polygon.text)):
        return polygon
    if not (match := _QUADRILATERAL.fullmatch(line) or _RECTANGLE.fullmatch(line)):
        raise InputError(Message("A line is x1,y1,x2,y2,x3,y3,x4,y4,text."))
    *fields, text = match.groups("")
    if _MORE_CORNERS.match(text.strip()):
        raise InputError(
            Message("The line has more than four corners. If those numbers are text, quote it.")
        )
    numbers = list(map(float, fields))
    return Line(corners(numbers) if len(numbers) == 4 else _points(numbers), text.strip())


def _as_polygon(line: str, has_text: bool) -> Line:
    """Take as many pairs of numbers for corners as the line has before its text."""
    fields, count = line.split(","), 0
    while count < len(fields) - has_text and _COORDINATE.fullmatch(fields[count].strip()):
        count += 1
    count -= count % 2
    if count == 6 and len(fields) == 8 and _is_only_corners(line):
        count = 8  # A quadrilateral without text, rather than a triangle that says "12,34".
    return Line(_points(list(map(float, fields[:count]))), ",".join(fields[count:]).strip())


def _is_only_corners(line: str) -> bool:
    fields = line.split(",")
    return len(fields) % 2 == 0 and all(_COORDINATE.fullmatch(field.strip()) for field in fields)


def _is_clearly_polygon(line: str) -> bool:
    if line.count(",") < 11:
        return False
    points = _as_polygon(line, has_text=False).points
    return len(points) >= 6 and is_simple(points)


def _points(numbers: list[float]) -> Points:
    return [numbers[index : index + 2] for index in range(0, len(numbers), 2)]


def _plain_text(text: str, has_polygons: bool) -> str:
    if len(text) > 1 and text[0] == text[-1] == '"':
        return re.sub(r'\\(["\\])', r"\1", text[1:-1])
    return IGNORED_TEXT if has_polygons and text == TOTAL_TEXT_IGNORED else text
