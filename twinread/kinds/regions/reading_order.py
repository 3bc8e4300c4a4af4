"""Sorting regions into reading order."""

import math
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import shapely

from twinread.polygons import Shape, geometries

_Shape = TypeVar("_Shape", bound=Shape)

_COLUMN_RATIO = 1.5
"""East Asian text that is this many times higher than wide is written downwards."""


class _Axis(NamedTuple):
    """The line through the middle of a region, along its text."""

    x: float
    y: float
    slope: float
    length: float
    """Measured along x."""
    thickness: float
    """Measured along y."""
    position: int


def in_reading_order(regions: Sequence[_Shape]) -> list[_Shape]:
    """Sort regions line by line from the top, and each line from the left.

    A line may be slanted. A line in Arabic or Hebrew runs from the right, and so do the columns
    of an image whose text is mostly vertical Chinese or Japanese. The order of the input makes no
    difference.
    """
    regions = sorted(regions, key=sort_key)
    if len(regions) < 2:
        return regions
    in_columns = 2 * sum(map(_is_column, regions)) > len(regions)
    if not in_columns and _is_one_box_on_each_line(regions):
        return regions
    lines = _group_into_lines(_axes(regions, in_columns))
    lines.sort(key=lambda line: sum(axis.y for axis in line) / len(line))
    ordered = []
    for line in lines:
        members = [regions[axis.position] for axis in line]
        ordered += members[::-1] if _is_right_to_left(members) else members
    return ordered


def sort_key(region: Shape) -> tuple[object, ...]:
    """Return a key that sorts regions from the top, and tells any two different ones apart."""
    left, top, right, bottom = region["box"]
    labels = sorted(set(region["labels"])) if region.get("labels") else []
    return top, left, bottom, right, region.get("text", ""), labels, region.get("polygon", [])


def _is_one_box_on_each_line(regions: Sequence[Shape]) -> bool:
    """Return whether each region is a box, at least a pixel high, below the one before it."""
    previous_bottom = -math.inf
    for region in regions:
        _, top, _, bottom = region["box"]
        if "polygon" in region or not previous_bottom <= top <= bottom - 1:
            return False
        previous_bottom = bottom
    return True


def _group_into_lines(axes: list[_Axis]) -> list[list[_Axis]]:
    """Add each region, from the left, to the line that it continues most closely."""
    lines: list[list[_Axis]] = []
    steepest = max(abs(axis.slope) for axis in axes)
    for axis in sorted(axes):
        closest, min_offset = None, 0.5
        for line in lines:
            last = line[-1]
            distance = axis.x - last.x
            if 4 * distance < last.length + axis.length:
                continue  # One is above the other.
            if abs(axis.y - last.y) > axis.thickness + distance * steepest:
                continue  # Too far above or below, which is quicker to see than the offset.
            share = last.length / (last.length + axis.length)
            rise = distance * (share * last.slope + (1 - share) * axis.slope)
            offset = abs(axis.y - last.y - rise) / min(last.thickness, axis.thickness)
            if offset < min_offset:
                closest, min_offset = line, offset
        if closest is None:
            lines.append([axis])
        else:
            closest.append(axis)
    return lines


def _axes(regions: Sequence[Shape], in_columns: bool) -> list[_Axis]:
    """Return each region's axis. Columns are first rotated, so that they become lines."""
    rectangles = {}
    if slanted := [index for index, region in enumerate(regions) if "polygon" in region]:
        envelopes = shapely.oriented_envelope(geometries([regions[index] for index in slanted]))
        for index, envelope in zip(slanted, envelopes, strict=True):
            rectangles[index] = shapely.get_coordinates(envelope)[:3].tolist()
    axes = []
    for index, region in enumerate(regions):
        left, top, right, bottom = region["box"]
        points = rectangles.get(index, [])
        if len(points) < 3 or points[0] == points[2]:
            points = [[left, top], [right, top], [right, bottom]]
        (ax, ay), (bx, by), (cx, cy) = [(y, -x) for x, y in points] if in_columns else points
        along, across = (bx - ax, by - ay), (cx - bx, cy - by)
        if abs(along[0]) < abs(along[1]):
            along, across = across, along
        length = max(abs(along[0]), 1e-6)
        slope = along[1] / length * math.copysign(1, along[0])
        thickness = max(math.hypot(*across) * math.hypot(1, slope), 1e-6)
        axes.append(_Axis((ax + cx) / 2, (ay + cy) / 2, slope, length, thickness, index))
    return axes


def _is_column(region: Shape) -> bool:
    left, top, right, bottom = region["box"]
    if bottom - top < _COLUMN_RATIO * (right - left):
        return False
    return sum(unicodedata.east_asian_width(c) == "W" for c in region.get("text", "")) > 1


def _is_right_to_left(line: Sequence[Shape]) -> bool:
    text = "".join(region.get("text", "") for region in line)
    if text.isascii():
        return False
    directions = [unicodedata.bidirectional(character) for character in text]
    return directions.count("R") + directions.count("AL") > directions.count("L")
