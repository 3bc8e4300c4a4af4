"""Reading ICDAR's and MLT's text files: one for each image, with a region on each line."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from twinread.errors import InputError
from twinread.formats import icdar
from twinread.formats.answers._marks import Field, Mark
from twinread.formats.answers._raw_answer import Given, NameSource, clean_name
from twinread.formats.answers._shapes import polygon, require_point_count
from twinread.formats.answers._sources import Source
from twinread.formats.lines import read_lines
from twinread.kinds.base import MAX_PARTS

_MAX_LINES = 30 * MAX_PARTS
"""Far too many for one answer, which validation will report."""
_PREFIX = re.compile(r"(?:poly_)?gt_(?=.)", re.IGNORECASE)


def matches(source: Source) -> bool:
    """Match by name or, since MLT 2019 names a file just like its image, by content."""
    return source.suffix == ".txt" and (
        bool(_PREFIX.match(source.file.path.stem)) or any(map(icdar.looks_like_line, source.head))
    )


def read(source: Source, *, has_polygons: bool = False) -> Iterator[Given]:
    lines = icdar.parse_lines(first_lines(source), has_polygons=has_polygons)
    yield answer_from_lines(source, lines.items())


def first_lines(source: Source) -> Iterator[str]:
    return islice(read_lines(source.file.path), _MAX_LINES)


def answer_from_lines(source: Source, lines: Iterable[tuple[int, icdar.Line]]) -> Given:
    marks = []
    for number, (points, text) in lines:
        try:
            if text != icdar.IGNORED_TEXT:  # An ignored point or line is only left out.
                require_point_count(len(points))
            marks.append(Mark(polygon(points), [Field("text", text, True)], f"line {number}"))
        except InputError as error:
            raise error.at(f"line {number}") from None
    stem = source.file.path.stem
    image = stem[prefix.end() :] if (prefix := _PREFIX.match(stem)) else stem
    return Given(source.file.name, clean_name(image, "image"), "", marks, NameSource.PATH)
