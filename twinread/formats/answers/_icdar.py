"""ICDAR's Robust Reading text files: one for each image, with a region on each line."""

import re
from collections.abc import Iterator
from pathlib import Path

from twinread.errors import InputError, Message
from twinread.formats.answers._given import Given, Log, Naming, name_in
from twinread.formats.answers._marks import Field, Mark
from twinread.formats.answers._shapes import around
from twinread.formats.lines import read_lines
from twinread.kinds.base import MAX_PARTS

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


def read_icdar(path: Path, file: str, log: Log) -> Iterator[Given]:
    rows: list[tuple[list[float], str]] = []
    for number, line in enumerate(read_lines(path), 1):
        if len(rows) > 10 * MAX_PARTS:
            break  # Far too many for one answer, as checking it will say.
        if line.replace(",", "").strip():
            with log.collecting(f"{file}, line {number}"):
                rows.append(_row(line.strip()))
    if len(rows) > 1 and all(text.endswith(",") for _, text in rows):  # An empty last column.
        rows = [(numbers, text[:-1]) for numbers, text in rows]
    has_scripts = all(_SCRIPT.match(text) for _, text in rows)
    marks = [
        Mark(
            around(numbers[::2], numbers[1::2]),
            [Field("text", text.partition(",")[2] if has_scripts else text, is_text=True)],
        )
        for numbers, text in rows
    ]
    with log.collecting(file):
        yield Given(file, name_in(path.stem[len("gt_") :], "image"), "", marks, Naming.PATH)


def _row(line: str) -> tuple[list[float], str]:
    if not (found := _LINES[0].fullmatch(line) or _LINES[1].fullmatch(line)):
        raise InputError(Message("A line is x1,y1,x2,y2,x3,y3,x4,y4,text."))
    *numbers, text = found.groups("")
    text = text.strip()
    if _MORE_CORNERS.match(text):
        raise InputError(
            Message("The line has more than four corners. If those numbers are text, quote it.")
        )
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = re.sub(r'\\(["\\])', r"\1", text[1:-1])
    return list(map(float, numbers)), text
