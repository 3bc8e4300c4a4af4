"""Matching one annotator's regions with the other's, one to one."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from twinread.boxes import ROUNDING, edge_distances
from twinread.kinds.base import Rules
from twinread.polygons import Shape, geometries, shape_ious


class Match(NamedTuple):
    """Two regions that touch, by their indexes on each side."""

    a: int
    b: int
    iou: float
    are_partners: bool
    """Whether they overlap enough to count as the same region."""


def match_regions(
    a: Sequence[Shape],
    b: Sequence[Shape],
    rules: Rules,
    contents: tuple[Sequence[Hashable], Sequence[Hashable]] | None = None,
) -> list[Match]:
    """Return the best one-to-one matching.

    It has the most partners with equal `contents`, then the most partners, then the highest total
    IoU. Ties are broken by position in the lists.
    """
    if not (a and b):
        return []
    # SciPy takes half a second to import, which commands that compare nothing should not pay.
    from scipy.optimize import linear_sum_assignment

    ious, partners = _overlap_matrices(a, b, rules)
    # Each criterion outweighs the largest possible total of the criteria below it.
    step = min(len(a), len(b)) + 1
    weights = partners * step + ious
    if contents:
        numbers: dict[Hashable, int] = {}
        first, second = ([numbers.setdefault(c, len(numbers)) for c in side] for side in contents)
        weights += (partners & np.equal.outer(first, second)) * step**2
    rows, columns = linear_sum_assignment(weights, maximize=True)
    return [
        Match(i, j, ious.item(i, j), partners.item(i, j))
        for i, j in zip(rows.tolist(), columns.tolist(), strict=True)
        if weights.item(i, j) > 0
    ]


def _overlap_matrices(
    a: Sequence[Shape], b: Sequence[Shape], rules: Rules
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return each pair's IoU, and whether it may be partners."""
    ious = shape_ious(a, b)
    partners = ious >= rules.min_iou - ROUNDING
    distances = edge_distances([region["box"] for region in a], [region["box"] for region in b])
    for i, j in np.argwhere(~partners & (distances <= rules.edge_tolerance + ROUNDING)).tolist():
        partners[i, j] = _outlines_are_near(a[i], b[j], rules.edge_tolerance)
    return ious, partners


def _outlines_are_near(a: Shape, b: Shape, tolerance: float) -> bool:
    """Check two regions whose boxes are near. Polygons that slant opposite ways can share a box."""
    if "polygon" not in a or "polygon" not in b:
        return True
    first, second = geometries([a, b])
    return bool(shapely.hausdorff_distance(first, second) <= tolerance * math.sqrt(2) + ROUNDING)
