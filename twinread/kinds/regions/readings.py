"""Parsing the text and boxes in a model's prediction."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from twinread.boxes import SCALE, Box, Size, to_scale
from twinread.errors import InputError, Message
from twinread.kinds.parsing import as_text, get_field
from twinread.kinds.scorers import UNKNOWN_SIZE, Counts, Marked
from twinread.polygons import Point, Points, bounding_box, check_point_count
from twinread.replies import answer_text

_TEXT = ("text", "text_content", "transcription", "answer")
_TEXT_BESIDE_BOX = (
    "content",
    "word",
    "words",
    "rec_text",
    "文本",
    "文字",
    "label",
    "value",
    "name",
)
"""Keys that can mean other things, so they are the text only in a raw reply's object with a box."""
_SCALED_BOX = ("bbox", "bbox_2d", "bounding_box", "coordinates")
_EDGE_NAMES = (
    ("x1", "xmin", "x_min", "left"),
    ("y1", "ymin", "y_min", "top"),
    ("x2", "xmax", "x_max", "right"),
    ("y2", "ymax", "y_max", "bottom"),
)
Y_FIRST_BOX = "box_2d"
"""Gemini's key."""
_OFF_SCALE = 1.02 * SCALE
"""A box around text at the image's edge may reach slightly past it."""

# The tags of Qwen-VL and InternVL, DeepSeek, and Qwen2-VL.
_TAGGED = re.compile(
    r"<\|?(?:ref|object_ref_start)\|?>((?:(?!<\|?/?(?:object_)?ref).)*+)<\|?(?:/ref|object_ref_end)\|?>"
    r"((?:\s*+<\|?(?:box|det|quad|box_start|quad_start)\|?>[^<]*+<[|/\w]++>)++)",
    re.DOTALL,
)
# The same, from a server that removes special tokens.
_UNTAGGED = re.compile(
    r"(\[\[\d++(?:, ?\d++){3}\](?:, ?\[\d++(?:, ?\d++){3}\])*+\]|\(\d++, ?\d++\), ?\(\d++, ?\d++\))"
)
_NUMBER = re.compile(r"-?\d++(?:\.\d++)?")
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


def to_reading(
    value: object, size: Size = (SCALE, SCALE), *, strict: bool = False
) -> Reading | None:
    """Parse an object's text and box. `box` is in pixels of this size, and `bbox` is 0 to 1000."""
    text = as_text(get_field(value, *_TEXT))
    if text is None and not strict and to_box(value):
        text = as_text(get_field(value, *_TEXT_BESIDE_BOX))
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
    reading = to_reading(value, size, strict=strict) or Reading("", to_box(value, size))
    if size == UNKNOWN_SIZE and get_field(value, *_SCALED_BOX, Y_FIRST_BOX) is not None:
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
    if box := _box(get_field(value, "box")):
        return to_scale(box, size)
    if box := _box(get_field(value, *_SCALED_BOX)):
        return box
    box = _box(get_field(value, Y_FIRST_BOX))
    return box and [box[1], box[0], box[3], box[2]]


def tagged_readings(reply: str) -> list[Reading]:
    """Return the readings in a reply that has tags, as in `<ref>OPEN</ref><box>[[…]]</box>`."""
    readings = []
    for text, tags in _TAGGED.findall(answer_text(reply)):
        readings += _split_boxes(text, tags, 8 if "quad" in tags else 4)
    return readings


def untagged_readings(reply: str) -> list[Reading]:
    """Return the readings in a reply such as `OPEN[[…]]`, whose tags a server has removed."""
    pieces = _UNTAGGED.split(answer_text(reply))
    readings = []
    for before, boxes in zip(pieces[:-1:2], pieces[1::2], strict=True):
        if (text := before.rpartition("\n")[2])[-1:].strip():
            readings += _split_boxes(text, boxes, 4)
    return readings


def count_box_faults(readings: Sequence[Reading]) -> Counts:
    """Return one prediction's counts for `box_warnings`."""
    return {
        "boxless": any(reading.box is None for reading in readings),
        "off_scale": any(max(reading.box) > _OFF_SCALE for reading in readings if reading.box),
    }


def box_warnings(totals: Counts) -> Iterator[Message]:
    if count := int(totals.get("boxless", 0)):
        yield Message("Predictions that give text without a readable box: %(count)s.", count=count)
    if count := int(totals.get("off_scale", 0)):
        yield Message(
            "Predictions with a box outside the image: %(count)s. If there are many, check "
            "--box-convention.",
            count=count,
        )


def _split_boxes(text: str, boxes: str, length: int) -> list[Reading]:
    """Return a reading of `text` for each run of `length` numbers in `boxes`."""
    numbers = _NUMBER.findall(boxes)
    starts = range(0, len(numbers), length)
    return [Reading(text.strip(), _box(numbers[start : start + length])) for start in starts]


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
    if isinstance(value, dict):
        value = [get_field(value, *names) for names in _EDGE_NAMES]
    if not isinstance(value, list | tuple):
        return None
    edges = [e for member in value for e in (member if isinstance(member, list) else [member])]
    try:
        box = [float(edge) for edge in edges]
    except (TypeError, ValueError, OverflowError):
        return None
    if len(box) not in (4, 8) or not all(abs(edge) <= 1e9 for edge in box):
        return None
    return box if len(box) == 4 else [min(box[::2]), min(box[1::2]), max(box[::2]), max(box[1::2])]
