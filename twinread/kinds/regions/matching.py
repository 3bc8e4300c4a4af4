"""Matching one annotator's regions with the other's, one to one."""

import math
from collections.abc import Hashable, Sequence
from operator import sub
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from twinread.boxes import ROUNDING, edge_distances, iou
from twinread.kinds.base import Rules
from twinread.polygons import Shape, geometries, shape_ious

MAX_SMALL_PAIRS = 400
"""Up to this many pairs of boxes, a loop is faster than NumPy."""

Contents = tuple[Sequence[Hashable], Sequence[Hashable]]


class Match(NamedTuple):
    """Two regions that touch, by their indexes on each side."""

    a: int
    b: int
    iou: float
    are_partners: bool
    """Whether they overlap enough to count as the same region."""


def match_regions(
    a: Sequence[Shape], b: Sequence[Shape], rules: Rules, contents: Contents | None = None
) -> list[Match]:
    """Return the best one-to-one matching.

    It has the most partners with equal `contents`, then the most partners, then the highest total
    IoU. Ties are broken by position in the lists.
    """
    if not (a and b):
        return []
    has_polygons = any("polygon" in region for region in a) and any("polygon" in r for r in b)
    if len(a) * len(b) <= MAX_SMALL_PAIRS and not has_polygons:
        matches = _match_best_choices(a, b, rules, contents)
        if matches is not None:
            return matches
    return _solve_assignment(a, b, rules, contents)


def _match_best_choices(
    a: Sequence[Shape], b: Sequence[Shape], rules: Rules, contents: Contents | None
) -> list[Match] | None:
    """Match each box of `a` with its best in `b`. Return None if there is a tie or a conflict.

    Otherwise no matching can be better, so `_solve_assignment` would return the same.
    """
    min_iou, reach = rules.min_iou - ROUNDING, rules.edge_tolerance + ROUNDING
    boxes = list(enumerate(region["box"] for region in b))
    matches: dict[int, Match] = {}
    for i, region in enumerate(a):
        _, top, _, bottom = box = region["box"]
        choices = []
        for j, other in boxes:
            if min_iou > 0 and (other[1] - bottom > reach or top - other[3] > reach):
                continue
            overlap = iou(box, other)
            are_partners = overlap >= min_iou or max(map(abs, map(sub, box, other))) <= reach
            if are_partners or overlap:
                is_equal = are_partners and contents and contents[0][i] == contents[1][j]
                rank = are_partners + bool(is_equal)
                choices.append((2 * rank + overlap, j, overlap, are_partners))
        if choices:
            choices.sort()
            weight, j, overlap, are_partners = choices.pop()
            if j in matches or weight - (choices[-1][0] if choices else 0) < ROUNDING:
                return None
            matches[j] = Match(i, j, overlap, are_partners)
    return list(matches.values())


def _solve_assignment(
    a: Sequence[Shape], b: Sequence[Shape], rules: Rules, contents: Contents | None
) -> list[Match]:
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
