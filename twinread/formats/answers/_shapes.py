"""From other tools' shapes to upright boxes on the stored image."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from twinread.boxes import Box, Size
from twinread.errors import InputError, Message
from twinread.formats.answers._given import Given, Log

Number = Annotated[float, Field(allow_inf_nan=False, ge=-1e8, le=1e8)]
Side = Annotated[Number, Field(ge=0)] | None

POLYGON = Message("Polygons, ellipses and masks that became their bounding boxes: %(count)s.")
ROTATED = Message("Rotated rectangles that became their bounding boxes: %(count)s.")
NO_AREA = Message("Lines, points and other shapes with no box, left out: %(count)s.")
_CUT = Message("Boxes cut at the image’s edge: %(count)s.")
_SCALED = Message(
    "Answers drawn on a larger or smaller copy, and scaled to the image: %(count)s (%(names)s)."
)
_UNBOUNDED = (10**9, 10**9)


class Shape(NamedTuple):
    box: Box
    conversion: Message | None = None


def stated_size(width: float | None, height: float | None) -> Size | None:
    """Tools write 0 for a size that they do not know."""
    return (math.ceil(width), math.ceil(height)) if width and height else None


def around(xs: Sequence[float], ys: Sequence[float]) -> Shape:
    """A polygon that is an upright rectangle loses nothing, and so is no conversion."""
    box = [min(xs), min(ys), max(xs), max(ys)]
    is_rectangle = len(set(xs)) <= 2 and len(set(ys)) <= 2 and len(xs) != 3
    return Shape(box, None if is_rectangle else POLYGON)


def rectangle(
    x: float, y: float, width: float, height: float, degrees: float = 0, pivot: float = 0.5
) -> Shape:
    """Turned clockwise about its centre or, with a `pivot` of 0, about the corner at x and y."""
    if not degrees % 360:
        is_ordered = width > 0 and height > 0
        far = x + width, y + height
        return Shape([x, y, *far]) if is_ordered else around((x, far[0]), (y, far[1]))
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    corners = [((i - pivot) * width, (j - pivot) * height) for i in (0, 1) for j in (0, 1)]
    xs = [x + pivot * width + across * cos - down * sin for across, down in corners]
    ys = [y + pivot * height + across * sin + down * cos for across, down in corners]
    return Shape(around(xs, ys).box, ROTATED)


def ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float) -> Shape:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    across = math.hypot(radius_x * cos, radius_y * sin)
    down = math.hypot(radius_x * sin, radius_y * cos)
    return Shape([x - across, y - down, x + across, y + down], POLYGON)


def place(boxes: Sequence[Box], given: Given, size: Size | None, log: Log) -> None:
    """Move an answer's boxes, in place, onto an image of this size."""
    width, height = size = size or given.size or _UNBOUNDED
    drawn_on = given.size or size
    if drawn_on != size and not given.stretches:
        _require_same_proportions(drawn_on, size)
        log.note(_SCALED, given.image)
    across, down = width / drawn_on[0], height / drawn_on[1]
    for box in boxes:
        left, top, right, bottom = box[:] = [
            round(box[0] * across, 2),
            round(box[1] * down, 2),
            round(box[2] * across, 2),
            round(box[3] * down, 2),
        ]
        if left < 0 or top < 0 or right > width or bottom > height:
            cut = [max(left, 0), max(top, 0), min(right, width), min(bottom, height)]
            # With no size stated, a box that is mostly outside was drawn on some other picture.
            if _area(cut) > (0 if given.size else _area(box) / 2):
                box[:] = cut
                log.note(_CUT)


def _area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def _require_same_proportions(drawn_on: Size, size: Size) -> None:
    def alike(a: Size, b: Size) -> bool:
        """But for the rounding of one side to whole pixels."""
        return abs(a[0] * b[1] - a[1] * b[0]) <= max(*a, *b)

    if alike(drawn_on, size):
        return
    sizes = {"drawn_on": "{} × {}".format(*drawn_on), "size": "{} × {}".format(*size)}
    if alike((drawn_on[1], drawn_on[0]), size):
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
