"""Converting other tools' shapes to boxes and polygons on the stored image."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, NamedTuple

import numpy as np
import shapely
from pydantic import Field

from twinread import polygons
from twinread.boxes import Box, Size, ints_where_whole, require_inside
from twinread.errors import InputError, Message
from twinread.formats.answers._raw_answer import Given, ImportLog
from twinread.formats.repairs import REPAIRED
from twinread.polygons import Points

Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e8, le=1e8)]
Side = Annotated[Number, Field(ge=0)] | None

MAX_POINTS_READ = 10_000
"""A polygon with up to this many points is simplified. One with more is refused."""
MAX_OVERSHOOT = 0.1
"""How far a polygon's point may lie outside the image, as a share of the image's side."""

TRACED = Message("Masks and ellipses that became polygons: %(count)s.")
JOINED = Message("Shapes in several pieces that became one polygon around them all: %(count)s.")
NO_AREA = Message("Lines, points and other shapes with no box, left out: %(count)s.")
_SIMPLIFIED = Message("Polygons with more than 200 points that were simplified: %(count)s.")
_CUT = Message("Shapes cut at the image’s edge: %(count)s.")
_SCALED = Message(
    "Answers drawn on a larger or smaller copy, and scaled to the image: %(count)s (%(names)s)."
)
_UNBOUNDED = (10**9, 10**9)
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


def fit_to_image(raw: Given, size: Size | None, log: ImportLog) -> None:
    """Scale an answer's shapes to an image of this size, and repair and clip them, in place."""
    size = size or raw.size or _UNBOUNDED
    drawn_on = raw.size or size
    if drawn_on != size and not raw.stretches:
        _require_same_proportions(drawn_on, size)
        log.note(_SCALED, raw.image)
    x_scale, y_scale = size[0] / drawn_on[0], size[1] / drawn_on[1]
    problems = []
    for entry, part, has_given_points in raw.drawn:
        left, top, right, bottom = part["box"]
        box = [
            round(n, 2) for n in (left * x_scale, top * y_scale, right * x_scale, bottom * y_scale)
        ]
        try:
            if "polygon" in part:
                points = [
                    [round(x * x_scale, 2), round(y * y_scale, 2)] for x, y in part["polygon"]
                ]
                if has_given_points:
                    _require_near(points, size)
                else:
                    _cut_box(box, size, is_size_stated=bool(raw.size))
                part["polygon"] = _fit_polygon(points, size, log)
                del part["box"]
            else:
                part["box"] = _cut_box(box, size, is_size_stated=bool(raw.size))
                if part["box"] is not box:
                    log.note(_CUT)
        except InputError as error:
            problems += (error.at(entry) if entry else error).problems
    if problems:
        raise InputError(*problems)


def _cut_box(box: Box, size: Size, *, is_size_stated: bool) -> Box:
    """Return the box itself if it is inside the image, and otherwise the part that is."""
    (left, top, right, bottom), (width, height) = box, size
    if left >= 0 and top >= 0 and right <= width and bottom <= height:
        return box
    cut = [max(left, 0), max(top, 0), min(right, width), min(bottom, height)]
    # With no size stated, a box that is mostly outside was drawn on some other picture.
    if _area(cut) <= (0 if is_size_stated else _area(box) / 2):
        require_inside(ints_where_whole(box), size)
    return cut


def _require_near(points: Points, size: Size) -> None:
    for point in points:
        if any(
            abs(n - side / 2) > side * (0.5 + MAX_OVERSHOOT)
            for n, side in zip(point, size, strict=True)
        ):
            raise _outside_error(point, size)


def _fit_polygon(points: Points, size: Size, log: ImportLog) -> Points:
    if (simple := polygons.repair(points)) is None:
        raise InputError(Message("The polygon has no area."))
    if simple is not points:
        log.note(REPAIRED)
    if outside := [[x, y] for x, y in simple if not (0 <= x <= size[0] and 0 <= y <= size[1])]:
        if (simple := polygons.clip(simple, size)) is None:
            raise _outside_error(outside[0], size)
        log.note(_CUT)
    if len(simple) > polygons.MAX_POINTS:
        simple = polygons.simplify(simple)
        log.note(_SIMPLIFIED)
    rounded = [[round(x, 2), round(y, 2)] for x, y in simple]
    return rounded if rounded == simple or polygons.is_simple(rounded) else simple


def _outside_error(point: list[float], size: Size) -> InputError:
    return InputError(
        Message(
            "The polygon’s point %(point)s is outside the image, which is %(width)s × %(height)s.",
            point=ints_where_whole(point),
            width=size[0],
            height=size[1],
        )
    )


def _area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _require_same_proportions(drawn_on: Size, size: Size) -> None:
    def same_ratio(a: Size, b: Size) -> bool:
        """Compare aspect ratios, allowing for one side being rounded to whole pixels."""
        return abs(a[0] * b[1] - a[1] * b[0]) <= max(*a, *b)

    if same_ratio(drawn_on, size):
        return
    sizes = {"drawn_on": "{} × {}".format(*drawn_on), "size": "{} × {}".format(*size)}
    if same_ratio((drawn_on[1], drawn_on[0]), size):
        raise InputError(
            Message(
                "The boxes were drawn on a picture of %(drawn_on)s, but the upright image is "
                "%(size)s. The tool showed it on its side, and the file does not say which.",
                **sizes,
            )
        )
    raise InputError(
        Message(
            "The boxes were drawn on a picture of %(drawn_on)s, but the image is %(size)s. It is "
            "another picture, or was cropped.",
            **sizes,
        )
    )
