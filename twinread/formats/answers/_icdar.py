"""Reading ICDAR's Robust Reading text files: one for each image, with a region on each line."""

from collections.abc import Iterator
from pathlib import Path

from twinread.formats import icdar
from twinread.formats.answers._converting import Field, Mark
from twinread.formats.answers._raw_answer import Given, ImportLog, NameSource, clean_name
from twinread.formats.answers._shapes import polygon
from twinread.formats.lines import read_lines
from twinread.kinds.base import MAX_PARTS


def read_icdar(path: Path, file: str, log: ImportLog) -> Iterator[Given]:
    lines: dict[str, icdar.Line] = {}
    for number, text in enumerate(read_lines(path), 1):
        if len(lines) > 10 * MAX_PARTS:
            break  # Far too many for one answer. Validation will report that.
        if not icdar.is_blank(text):
            with log.collecting(f"{file}, line {number}"):
                lines[f"line {number}"] = icdar.parse_line(text)
    marks = [
        Mark(polygon(line.points), [Field("text", line.text, is_text=True)], entry)
        for entry, line in zip(lines, icdar.remove_extra_columns([*lines.values()]), strict=True)
    ]
    with log.collecting(file):
        yield Given(file, clean_name(path.stem[len("gt_") :], "image"), "", marks, NameSource.PATH)
