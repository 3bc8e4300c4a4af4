"""Polygons, and the geometry of regions that may have one.

A polygon is a list of `[x, y]` points in pixels of the upright image. A shape is any mapping with
a `box` and, optionally, a `polygon`.
"""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field

from twinread.boxes import Box, Coordinate, Size, ints_where_whole, iou_matrix
from twinread.errors import Message

Points = list[list[float]]
Shape = Mapping[str, Any]
Geometries = NDArray[np.object_]

MIN_POINTS = 3
MAX_POINTS = 200

_NO_AREA: Points = [[0, 0]] * 4


def check_point_count(points: object) -> object:
    """Raise ValueError for a list with too few points for a polygon, or too many."""
    if isinstance(points, list | tuple) and not MIN_POINTS <= len(points) <= MAX_POINTS:
        raise ValueError(
            Message(
                "A polygon needs %(least)s to %(most)s points, and this one has %(count)s.",
                least=MIN_POINTS,
                most=MAX_POINTS,
                count=f"{len(points):,}",
            )
        )
    return points


def _check_simple(points: Points) -> Points:
    if not is_simple(points):
        raise ValueError(Message("The polygon crosses itself or has no area."))
    return [ints_where_whole(point) for point in points]


Point = Annotated[list[Coordinate], Field(min_length=2, max_length=2)]
Polygon = Annotated[
    list[Point],
    BeforeValidator(check_point_count),
    AfterValidator(_check_simple),
]


def bounding_box(points: Sequence[Sequence[float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return ints_where_whole([min(xs), min(ys), max(xs), max(ys)])


def corners(box: Box) -> Points:
    """Return a box's corners, clockwise from the top left."""
    left, top, right, bottom = box
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


def outline(shape: Shape) -> Points:
    """Return a shape's polygon, or the corners of its box if it has none."""
    return shape.get("polygon") or corners(shape["box"])


def is_simple(points: Points) -> bool:
    """Return whether a polygon has an area and does not cross or touch itself."""
    return len(points) >= MIN_POINTS and bool(shapely.is_valid(shapely.polygons(points)))


def repair(points: Points) -> Points | None:
    """Return a simple polygon that covers the same text, or None if the points have no area.

    Four corners in the wrong order are put in the right one. Any other polygon keeps its outer
    boundary if that is one piece, and otherwise becomes its convex hull.
    """
    if is_simple(points):
        return points
    if len(points) < MIN_POINTS:
        return None
    filled = shapely.make_valid(shapely.polygons(points), method="structure", keep_collapsed=False)
    return single_outline(filled, start=points[0])


def simplify(points: Points) -> Points:
    """Reduce a simple polygon to at most `MAX_POINTS`, moving its outline as little as possible."""
    if len(points) <= MAX_POINTS:
        return points
    polygon: shapely.geometry.base.BaseGeometry = shapely.Polygon(points)
    tolerance = 0.25
    while shapely.get_num_coordinates(reduced := polygon.simplify(tolerance)) > MAX_POINTS + 1:
        # A spiral cannot be simplified without crossing itself, but its hull can.
        polygon = reduced.convex_hull if tolerance > polygon.length else polygon
        tolerance *= 1.5
    return single_outline(reduced, start=points[0]) or points


def clip(points: Points, size: Size) -> Points | None:
    """Return the part of a simple polygon inside the image, or None if there is none.

    The points are moved onto the image's edges where that leaves a simple polygon, so that a
    quadrilateral stays one.
    """
    moved = [ints_where_whole(point) for point in np.clip(points, 0, size).tolist()]
    if is_simple(moved):
        return moved
    inside = shapely.intersection(shapely.Polygon(points), shapely.box(0, 0, *size))
    return single_outline(inside, start=moved[0])


def geometries(shapes: Sequence[Shape]) -> Geometries:
    """Convert shapes to valid Shapely geometries. A box becomes a rectangle."""
    if not shapes:
        return np.empty(0, object)
    # An inside-out box, which only a model gives, has no area.
    outlines = [outline(shape) if _is_in_order(shape["box"]) else _NO_AREA for shape in shapes]
    outlines = [[*points, points[0]] for points in outlines]
    owners = np.repeat(np.arange(len(outlines)), [len(points) for points in outlines])
    numbers = np.fromiter(chain.from_iterable(chain.from_iterable(outlines)), float)
    rings = shapely.linearrings(numbers.reshape(-1, 2), indices=owners)
    result: Geometries = np.asarray(shapely.polygons(rings))
    invalid = ~shapely.is_valid(result)  # Only a model's prediction can be invalid.
    if invalid.any():
        result[invalid] = shapely.make_valid(
            result[invalid], method="structure", keep_collapsed=False
        )
    return result


class Overlaps(NamedTuple):
    """The pairs of shapes that intersect, sorted by `first` and then by `second`."""

    first: NDArray[np.intp]
    second: NDArray[np.intp]
    area: NDArray[np.float64]
    first_area: NDArray[np.float64]
    second_area: NDArray[np.float64]

    @property
    def iou(self) -> NDArray[np.float64]:
        return self.area / (self.first_area + self.second_area - self.area)

    @property
    def first_share(self) -> NDArray[np.float64]:
        """Return the share of the first shape's area that lies in the second."""
        return self.area / self.first_area


def find_overlaps(first: Geometries, second: Geometries) -> Overlaps:
    """Find each geometry of `first` that shares some area with one of `second`."""
    rows, columns = shapely.STRtree(second).query(first, predicate="intersects")
    order = np.lexsort((columns, rows))
    area = shapely.area(shapely.intersection(first[rows[order]], second[columns[order]]))
    nonempty = order[area > 0]
    rows, columns = rows[nonempty], columns[nonempty]
    return Overlaps(
        rows, columns, area[area > 0], shapely.area(first)[rows], shapely.area(second)[columns]
    )


def shape_ious(first: Sequence[Shape], second: Sequence[Shape]) -> NDArray[np.float64]:
    """Return each two shapes' IoU: of their polygons if both have one, else of their boxes."""
    ious = iou_matrix([shape["box"] for shape in first], [shape["box"] for shape in second])
    rows, columns = ([i for i, s in enumerate(side) if "polygon" in s] for side in (first, second))
    if rows and columns:
        overlaps = find_overlaps(
            geometries([first[i] for i in rows]), geometries([second[j] for j in columns])
        )
        ious[np.ix_(rows, columns)] = 0
        ious[np.array(rows)[overlaps.first], np.array(columns)[overlaps.second]] = overlaps.iou
    return ious


def mostly_inside(inner: Sequence[Shape], outer: Sequence[Shape]) -> list[tuple[int, int]]:
    """Return each (inner, outer) pair of indexes where over half of the inner lies in the outer.

    The pairs come in order of that share, highest first, and then of the outer shape's area.
    """
    if not (inner and outer):
        return []
    overlaps = find_overlaps(geometries(inner), geometries(outer))
    share = overlaps.first_share.round(9)
    order = np.lexsort((overlaps.second_area, -share))
    order = order[share[order] > 0.5]
    return list(zip(overlaps.first[order].tolist(), overlaps.second[order].tolist(), strict=True))


def area_of(shape: Shape) -> float:
    if "polygon" in shape:
        edges = pairwise([*shape["polygon"], shape["polygon"][0]])
        return float(abs(sum(x * v - y * u for (x, y), (u, v) in edges)) / 2)
    left, top, right, bottom = shape["box"]
    return float((right - left) * (bottom - top))


def _is_in_order(box: Box) -> bool:
    return box[0] < box[2] and box[1] < box[3]


def single_outline(geometry: shapely.Geometry, start: Sequence[float]) -> Points | None:
    """Return one ring around a geometry, clockwise on screen from the point nearest to `start`."""
    if not shapely.area(geometry):
        return None
    whole = geometry if isinstance(geometry, shapely.Polygon) else shapely.convex_hull(geometry)
    ring = shapely.get_exterior_ring(whole)
    points = shapely.get_coordinates(ring)[:-1][:: 1 if shapely.is_ccw(ring) else -1]
    first = int(np.square(points - start).sum(axis=1).argmin())
    return [ints_where_whole(point) for point in np.roll(points, -first, axis=0).tolist()]
