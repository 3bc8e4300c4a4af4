"""Matching one annotator's regions with the other's, one to one."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from twinread.boxes import ROUNDING, edge_distances, iou_matrix
from twinread.kinds.base import Rules
from twinread.polygons import Shape, find_overlaps, geometries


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
    # Each step up outweighs everything that the steps below it can add up to.
    step = min(len(a), len(b)) + 1
    worth = partners * step + ious
    if contents:
        numbers: dict[Hashable, int] = {}
        first, second = ([numbers.setdefault(c, len(numbers)) for c in side] for side in contents)
        worth += (partners & np.equal.outer(first, second)) * step**2
    rows, columns = linear_sum_assignment(worth, maximize=True)
    return [
        Match(i, j, ious.item(i, j), partners.item(i, j))
        for i, j in zip(rows.tolist(), columns.tolist(), strict=True)
        if worth.item(i, j) > 0
    ]


def _overlap_matrices(
    a: Sequence[Shape], b: Sequence[Shape], rules: Rules
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Return each pair's IoU, and whether it may be partners. Polygons count if both have one."""
    boxes = [region["box"] for region in a], [region["box"] for region in b]
    ious = iou_matrix(*boxes)
    near = edge_distances(*boxes) <= rules.edge_tolerance + ROUNDING
    rows, columns = ([i for i, region in enumerate(side) if "polygon" in region] for side in (a, b))
    if rows and columns:
        first, second = geometries([a[i] for i in rows]), geometries([b[j] for j in columns])
        both, found = np.ix_(rows, columns), find_overlaps(first, second)
        polygon_ious = np.zeros((len(rows), len(columns)))
        polygon_ious[found.first, found.second] = found.iou
        ious[both] = polygon_ious
        # Polygons that slant opposite ways can have one bounding box, so compare their outlines.
        polygons_near = near[both] & (polygon_ious < rules.min_iou)
        i, j = np.nonzero(polygons_near)
        farthest = shapely.hausdorff_distance(first[i], second[j])
        polygons_near[i, j] = farthest <= rules.edge_tolerance * math.sqrt(2) + ROUNDING
        near[both] = polygons_near
    return ious, near | (ious >= rules.min_iou - ROUNDING)
