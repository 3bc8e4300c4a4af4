"""Converting other tools' shapes to boxes and polygons."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, NamedTuple

import numpy as np
import shapely
from pydantic import Field

from twinread import polygons
from twinread.boxes import Box, Size
from twinread.errors import InputError, Message
from twinread.polygons import Points

Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e8, le=1e8)]
Side = Annotated[Number, Field(ge=0)] | None

MAX_POINTS_READ = 10_000
"""A polygon with up to this many points is simplified. One with more is refused."""

TRACED = Message("Masks and ellipses that became polygons: %(count)s.")
JOINED = Message("Shapes in several pieces that became one polygon around them all: %(count)s.")
NO_AREA = Message("Lines, points and other shapes with no box, left out: %(count)s.")
_ELLIPSE_POINTS = 32
_MAX_CROSSINGS = 1000


class Shape(NamedTuple):
    box: Box
    polygon: Points | None = None
    conversion: Message | None = None
    has_given_points: bool = False
    """False where the points are computed, like the corners of a rotated rectangle."""

    def has_area(self) -> bool:
        left, top, right, bottom = self.box
        if min(right - left, bottom - top) < 0.01:
            return False
        return self.polygon is None or polygons.repair(self.polygon) is not None


def stated_size(width: float | None, height: float | None) -> Size | None:
    """Return a file's stated image size, or None. Tools write 0 for an unknown size."""
    return (math.ceil(width), math.ceil(height)) if width and height else None


def require_point_count(count: int) -> None:
    if not polygons.MIN_POINTS <= count <= MAX_POINTS_READ:
        raise InputError(
            Message(
                "A polygon needs %(least)s to %(most)s points, and this one has %(count)s.",
                least=polygons.MIN_POINTS,
                most=f"{MAX_POINTS_READ:,}",
                count=f"{count:,}",
            )
        )


def require_few_crossings(points: Points) -> None:
    """Refuse a long scribble, since the time to repair it grows with its crossings."""
    if len(points) <= polygons.MAX_POINTS or polygons.is_simple(points):
        return
    edges = np.asarray(shapely.linestrings(np.stack([points, np.roll(points, -1, axis=0)], axis=1)))
    tree = shapely.STRtree(edges)
    counts = accumulate(len(tree.query(edge, predicate="crosses")) for edge in edges)
    if any(count > 2 * _MAX_CROSSINGS for count in counts):
        raise InputError(Message("The polygon crosses itself too often to be repaired."))


def polygon(vertices: Sequence[Sequence[float]], conversion: Message | None = None) -> Shape:
    """Return a polygon's shape. One that only lists the corners of an upright box is that box."""
    points = [list(point) for point in vertices]
    if len(points) > polygons.MIN_POINTS and points[0] == points[-1]:
        points.pop()
    require_few_crossings(points)
    box = polygons.bounding_box(points)
    if points == polygons.corners(box):
        return Shape(box)
    return Shape(box, points, conversion, has_given_points=conversion is None)


def rectangle(
    x: float, y: float, width: float, height: float, degrees: float = 0, pivot: float = 0.5
) -> Shape:
    """Return a rectangle rotated clockwise about its centre or, if `pivot` is 0, about (x, y)."""
    if not degrees % 360:
        right, bottom = x + width, y + height
        return Shape([min(x, right), min(y, bottom), max(x, right), max(y, bottom)])
    corners = polygons.corners([-pivot, -pivot, 1 - pivot, 1 - pivot])
    offsets = [(i * width, j * height) for i, j in corners]
    return _rotated(x + pivot * width, y + pivot * height, offsets, degrees)


def ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float) -> Shape:
    angles = (math.tau * step / _ELLIPSE_POINTS for step in range(_ELLIPSE_POINTS))
    offsets = [(-radius_x * math.cos(angle), -radius_y * math.sin(angle)) for angle in angles]
    return _rotated(x, y, offsets, degrees)._replace(conversion=TRACED)


def _rotated(x: float, y: float, offsets: Sequence[tuple[float, float]], degrees: float) -> Shape:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    points = [[x + dx * cos - dy * sin, y + dx * sin + dy * cos] for dx, dy in offsets]
    return Shape(polygons.bounding_box(points), points)
