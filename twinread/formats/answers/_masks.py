"""Converting run-length encoded masks, and shapes in several pieces, to one polygon each."""

from collections.abc import Iterator, Sequence

import shapely

from twinread.errors import InputError, Message
from twinread.formats.answers._shapes import JOINED, TRACED, Shape, polygon, require_few_crossings
from twinread.polygons import Points, corners, repair, simplify, single_outline

MAX_RUNS = 50_000
_STAIRCASE = 0.75
"""Simplifying by this many pixels turns the steps of a slanted edge into a straight line."""
_MAX_SHIFT = 40


def mask_shape(
    runs: Sequence[int],
    width: int,
    height: int,
    *,
    left: float = 0,
    top: float = 0,
    by_columns: bool = False,
) -> Shape | None:
    """Return the outline of a mask, or None if it is empty.

    `runs` counts unset and set pixels in turn. CVAT goes row by row, and COCO column by column.
    """
    if len(runs) > MAX_RUNS:
        raise InputError(Message("The mask has more than %(most)s runs.", most=f"{MAX_RUNS:,}"))
    if min(width, height) < 1 or min(runs, default=0) < 0 or sum(runs) > width * height:
        raise _damaged_error()
    boxes = list(_rectangles(runs, height if by_columns else width))
    if by_columns:
        boxes = [(y0, x0, y1, x1) for x0, y0, x1, y1 in boxes]
    pieces = [corners([left + x0, top + y0, left + x1, top + y1]) for x0, y0, x1, y1 in boxes]
    if not pieces:
        return None
    geometry = shapely.union_all(shapely.polygons(pieces))
    smooth = geometry.simplify(_STAIRCASE)
    # Smoothing would take too much from a mask that is only a few pixels thick.
    return _outline(smooth if smooth.area > 0.9 * geometry.area else geometry.simplify(0))


def join_pieces(pieces: Sequence[Points]) -> Shape | None:
    """Return one polygon around several, or None if none has an area."""
    for piece in pieces:
        require_few_crossings(piece)
    simple = [shapely.Polygon(points) for piece in pieces if (points := repair(piece))]
    shape = _outline(shapely.union_all(simple)) if simple else None
    return shape and shape._replace(conversion=JOINED, has_given_points=True)


def decode_runs(text: str) -> list[int]:
    """Decode COCO's compressed `counts`.

    Each number has 5 bits in a character, lowest first. The sixth bit says that more follow. From
    the fourth on, a number is the difference from the one two places before.
    """
    runs: list[int] = []
    number = shift = 0
    for character in text:
        if not 0 <= (code := ord(character) - 48) < 64 or shift > _MAX_SHIFT:
            raise _damaged_error()
        number |= (code & 0x1F) << shift
        shift += 5
        if not code & 0x20:
            number -= (1 << shift) if code & 0x10 else 0
            runs.append(number + (runs[-2] if len(runs) > 2 else 0))
            number = shift = 0
            if len(runs) > MAX_RUNS:
                break
    if shift:
        raise _damaged_error()
    return runs


def _damaged_error() -> InputError:
    return InputError(Message("The mask is damaged: its runs do not fit its size."))


def _rectangles(runs: Sequence[int], width: int) -> Iterator[tuple[int, int, int, int]]:
    """Yield each run of set pixels as its first row, its whole rows and its last row."""
    end = 0
    for index, length in enumerate(runs):
        start, end = end, end + length
        while index % 2 and start < end:
            row, column = divmod(start, width)
            rows = 1 if column else max((end - start) // width, 1)
            columns = min(width - column, end - start)
            yield column, row, column + columns, row + rows
            start += rows * columns


def _outline(geometry: shapely.Geometry) -> Shape | None:
    points = single_outline(geometry, start=shapely.bounds(geometry)[:2].tolist())
    conversion = TRACED if isinstance(geometry, shapely.Polygon) else JOINED
    return polygon(simplify(points), conversion) if points else None
