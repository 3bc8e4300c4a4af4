"""Boxes: `[left, top, right, bottom]`, in pixels of the upright image unless stated otherwise."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from twinread.errors import InputError, Message

Size = tuple[int, int]
"""An image's width and height."""

SCALE = 1000
"""Models give boxes in thousandths of the image's width and height."""

ROUNDING = 1e-9
"""A tolerance for floating-point error, so that an IoU exactly at the threshold passes."""


def ints_where_whole(numbers: Sequence[float]) -> list[float]:
    """Turn whole numbers into integers, so that JSON writes 10 and not 10.0."""
    return [number if number % 1 else int(number) for number in numbers]


def _check_area(box: list[float]) -> list[float]:
    left, top, right, bottom = box
    if left >= right or top >= bottom:
        raise ValueError(
            Message("A box is [left, top, right, bottom], with left < right and top < bottom.")
        )
    return ints_where_whole(box)


Coordinate = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-1e9, le=1e9)]
Box = Annotated[list[Coordinate], Field(min_length=4, max_length=4), AfterValidator(_check_area)]


def require_inside(box: Box, size: Size) -> None:
    if min(box) < 0 or box[2] > size[0] or box[3] > size[1]:
        raise InputError(
            Message(
                "The box %(box)s reaches outside the image, which is %(width)s × %(height)s.",
                box=box,
                width=size[0],
                height=size[1],
            )
        )


def to_scale(box: Box, size: Size) -> Box:
    """Convert a box from pixels to the scale of 0 to 1000, without rounding."""
    return [edge * SCALE / side for edge, side in zip(box, size * 2, strict=True)]


def mean_box(a: Box, b: Box) -> Box:
    return ints_where_whole([(a[edge] + b[edge]) / 2 for edge in range(4)])


def iou(a: Box, b: Box) -> float:
    """Return the intersection over union, or 0 if neither box has any area."""
    (left, top, right, bottom), (x1, y1, x2, y2) = map(float, a), map(float, b)
    width = (right if right < x2 else x2) - (left if left > x1 else x1)
    height = (bottom if bottom < y2 else y2) - (top if top > y1 else y1)
    if not (width > 0 and height > 0):
        return 0.0
    shared = width * height
    union = (right - left) * (bottom - top) + (x2 - x1) * (y2 - y1) - shared
    return shared / union if union > 0 else 0.0


def iou_matrix(first: Sequence[Box], second: Sequence[Box]) -> NDArray[np.float64]:
    """Return the IoU of every box of `first` (rows) with every box of `second` (columns)."""
    a, b = _broadcast(first, second)
    shared = _area(np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:]))
    union = _area(a[..., :2], a[..., 2:]) + _area(b[..., :2], b[..., 2:]) - shared
    return np.divide(shared, union, out=np.zeros_like(shared), where=union > 0)


def edge_distances(first: Sequence[Box], second: Sequence[Box]) -> NDArray[np.float64]:
    """Return, for every two boxes, the largest distance between corresponding edges."""
    a, b = _broadcast(first, second)
    return np.asarray(np.abs(a - b).max(axis=-1))


def _broadcast(
    first: Sequence[Box], second: Sequence[Box]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.array(first, float).reshape(-1, 1, 4), np.array(second, float).reshape(1, -1, 4)


def _area(corner: NDArray[np.float64], opposite: NDArray[np.float64]) -> NDArray[np.float64]:
    sides = np.maximum(opposite - corner, 0)
    return sides[..., 0] * sides[..., 1]
