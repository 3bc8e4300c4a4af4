"""Parsing the text and boxes in a model's prediction."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from twinread.boxes import SCALE, Box, Size, to_scale
from twinread.errors import InputError, Message
from twinread.kinds.parsing import as_text, get_field
from twinread.kinds.scorers import UNKNOWN_SIZE, Counts, Marked
from twinread.polygons import Point, Points, bounding_box, check_point_count

_TEXT = ("text", "text_content", "transcription", "answer")
_SCALED_BOX = ("bbox", "bbox_2d")
_POINTS = TypeAdapter[Points](list[Point])


class Reading(NamedTuple):
    """A text that a model read, and where it is."""

    text: str
    box: Box | None
    """On the scale of 0 to 1000."""
    polygon: Points | None = None
    """On the same scale. `box` is then its bounding box."""

    def in_pixels(self, size: Size) -> "Reading":
        def scaled(numbers: Sequence[float]) -> list[float]:
            # Rounding restores the exact values of a prediction that came in pixels.
            return [round(n * size[i % 2] / SCALE, 6) for i, n in enumerate(numbers)]

        polygon = self.polygon and [scaled(point) for point in self.polygon]
        return Reading(self.text, self.box and scaled(self.box), polygon)

    def marked(self, matched: bool, size: Size) -> Marked:
        return Marked(self.text, matched, box=self.in_pixels(size).box)


def to_reading(value: object, size: Size = (SCALE, SCALE)) -> Reading | None:
    """Parse an object's text and box. `box` is in pixels of this size, and `bbox` is 0 to 1000."""
    text = as_text(get_field(value, *_TEXT))
    if text is None and isinstance(value, dict) and value.get("text", "") is None:
        text = ""
    return None if text is None else Reading(text, to_box(value, size))


def to_region_reading(
    value: object, size: Size = (SCALE, SCALE), *, strict: bool = False
) -> Reading | None:
    """Read one region of a spotting prediction, which may have a polygon, and may have no text.

    A polygon is in the units of `box`. A malformed one raises `InputError` if `strict`, and is
    otherwise left out.
    """
    if not isinstance(value, dict):
        return None
    reading = to_reading(value, size) or Reading("", to_box(value, size))
    if size == UNKNOWN_SIZE and get_field(value, *_SCALED_BOX) is not None:
        raise InputError(Message("The images’ sizes are unknown, so give “box” in pixels."))
    if (points := get_field(value, "polygon")) is not None:
        try:
            polygon = [[x * SCALE / size[0], y * SCALE / size[1]] for x, y in _points(points)]
        except ValueError as error:
            if strict:
                raise InputError(error.args[0]) from None
        else:
            return Reading(reading.text, bounding_box(polygon), polygon)
    return reading if reading.box or to_reading(value) else None


def to_box(value: object, size: Size = (SCALE, SCALE)) -> Box | None:
    if not isinstance(value, dict):
        return _box(value)
    in_pixels = _box(get_field(value, "box"))
    return to_scale(in_pixels, size) if in_pixels else _box(get_field(value, *_SCALED_BOX))


def count_box_faults(readings: Sequence[Reading]) -> Counts:
    """Return one prediction's counts for `box_warnings`."""
    return {
        "boxless": any(reading.box is None for reading in readings),
        "off_scale": any(max(reading.box) > SCALE for reading in readings if reading.box),
    }


def box_warnings(totals: Counts) -> Iterator[Message]:
    if count := int(totals.get("boxless", 0)):
        yield Message("Predictions that give text without a readable box: %(count)s.", count=count)
    if count := int(totals.get("off_scale", 0)):
        yield Message(
            "Predictions with a box beyond 1000: %(count)s. Replies give boxes on a scale of 0 to "
            "1000; a box in pixels belongs in a parsed answer, under “box”.",
            count=count,
        )


def _points(value: object) -> Points:
    """Check a predicted polygon. It may cross itself or leave the image, as a poor answer may."""
    check_point_count(value)
    try:
        return _POINTS.validate_python(value)
    except ValidationError:
        raise ValueError(
            Message("A polygon is a list of [x, y] points in finite numbers.")
        ) from None


def _box(value: object) -> Box | None:
    if isinstance(value, str):
        value = value.strip("[]() ").split(",")
    if not isinstance(value, list | tuple):
        return None
    edges = [e for member in value for e in (member if isinstance(member, list) else [member])]
    try:
        box = [float(edge) for edge in edges]
    except (TypeError, ValueError, OverflowError):
        return None
    return box if len(box) == 4 and all(abs(edge) <= 1e9 for edge in box) else None
