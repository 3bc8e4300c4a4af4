"""Fitting an imported answer's shapes to the stored image: scaling, repairing and clipping."""

import numpy as np

from twinread import polygons
from twinread.boxes import Box, Size, ints_where_whole, require_inside
from twinread.errors import InputError, Message
from twinread.formats.answers._raw_answer import Given, ImportLog
from twinread.formats.repairs import REPAIRED
from twinread.polygons import Points

MAX_OVERSHOOT = 0.1
"""How far a polygon's point may lie outside the image, as a share of the image's side."""
_SIMPLIFIED = Message("Polygons with more than 200 points that were simplified: %(count)s.")
_CUT = Message("Shapes cut at the image’s edge: %(count)s.")
_SCALED = Message(
    "Answers drawn on a larger or smaller copy, and scaled to the image: %(count)s (%(names)s)."
)
_UNBOUNDED = (10**9, 10**9)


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
                points = np.round(np.multiply(part["polygon"], (x_scale, y_scale)), 2).tolist()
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
    (width, height), reach = size, 0.5 + MAX_OVERSHOOT
    for x, y in points:
        if abs(x - width / 2) > width * reach or abs(y - height / 2) > height * reach:
            raise _outside_error([x, y], size)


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
    if simple is points:  # These are rounded already.
        return points
    rounded = [[round(x, 2), round(y, 2)] for x, y in simple]
    return rounded if rounded == simple or polygons.is_simple(rounded) else simple


def _outside_error(point: list[float], size: Size) -> InputError:
    if size == _UNBOUNDED:
        cause = Message(
            "The polygon’s point %(point)s is outside any image.", point=ints_where_whole(point)
        )
        return InputError(cause)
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
                "%(size)s. The tool showed it rotated, and the file does not say which way.",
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
