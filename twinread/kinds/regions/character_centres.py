"""Estimating the position of each character in a region, from the region's outline alone."""

import numpy as np
import shapely
from numpy.typing import NDArray

from twinread.polygons import Points

_Array = NDArray[np.float64]

_VERTICAL_BELOW = 0.5
"""A quadrilateral whose width is under this share of its height is read downwards."""


def character_centres(points: Points, count: int) -> _Array:
    """Return `count` points, evenly spread along the text in a polygon.

    A quadrilateral starts at the top left of its text. So does a polygon that lists its upper
    edge and then its lower one, as datasets of curved text do. Any other is cut into slices.
    """
    ring = np.array(points, float)
    if len(ring) == 4:
        upright = aspect_ratio(points) >= _VERTICAL_BELOW
        return _between_edges(ring if upright else np.roll(ring, 1, axis=0), count)
    polygon = shapely.make_valid(shapely.Polygon(ring))
    if len(ring) % 2 == 0 and count:
        centres = _between_edges(ring, count)
        length = np.linalg.norm(np.subtract(*_between_edges(ring, 100)[[0, -1]]))
        if shapely.contains_xy(polygon, centres).all() and length > np.ptp(ring, axis=0).max() / 2:
            return centres
    return _in_slices(polygon, count)


def aspect_ratio(points: Points) -> float:
    """Return a quadrilateral's width over its height, or that of another polygon's box."""
    ring = np.array(points, float)
    if len(ring) == 4:
        top, right, bottom, left = np.linalg.norm(ring - np.roll(ring, -1, axis=0), axis=1)
        width, height = (top + bottom) / 2, (left + right) / 2
    else:
        width, height = np.ptp(ring, axis=0)
    return float((width + 1e-5) / (height + 1e-5))


def _between_edges(ring: _Array, count: int) -> _Array:
    half = len(ring) // 2
    middle = (ring[:half] + ring[half:][::-1]) / 2
    positions = (np.arange(count) + 0.5) * (half - 1) / max(count, 1)
    return np.column_stack([np.interp(positions, np.arange(half), axis) for axis in middle.T])


def _in_slices(polygon: shapely.Geometry, count: int) -> _Array:
    """Cut across the polygon's long axis, from the left or the top. Take a point on each cut."""
    corners = shapely.get_coordinates(shapely.oriented_envelope(polygon))
    if len(corners) < 5:
        return np.repeat(corners[:1], count, axis=0)
    along, across = sorted(np.diff(corners[:3], axis=0), key=lambda side: -np.hypot(*side))
    along = along * np.sign(along[np.abs(along).argmax()])
    axis = corners[:4].mean(axis=0) + np.outer((np.arange(count) + 0.5) / count - 0.5, along)
    cuts = shapely.linestrings(np.stack([axis - across, axis + across], axis=1))
    longest = [
        max(shapely.get_parts(cut), key=shapely.length)
        for cut in shapely.intersection(np.asarray(cuts), polygon)
    ]
    return shapely.get_coordinates(shapely.centroid(longest))
