"""Repairing the polygons of an imported answer in Twinread's own format."""

from typing import Annotated

from pydantic import Field, TypeAdapter, ValidationError

from twinread.boxes import Coordinate
from twinread.errors import Message
from twinread.polygons import MAX_POINTS, repair, simplify

REPAIRED = Message("Polygons that crossed themselves and were repaired: %(count)s.")

_POINT = Annotated[list[Coordinate], Field(min_length=2, max_length=2)]
_POINTS = TypeAdapter(Annotated[list[_POINT], Field(max_length=MAX_POINTS)])


def repair_polygons(answer: object) -> int:
    """Repair, in place, each polygon that crosses itself, and return how many there were.

    The answer is not yet validated. Any other fault is left for validation to report.
    """
    repaired = 0
    lists = [answer.get("regions"), answer.get("ignored")] if isinstance(answer, dict) else []
    for region in (region for regions in lists if isinstance(regions, list) for region in regions):
        if not isinstance(region, dict) or "polygon" not in region:
            continue
        try:
            points = _POINTS.validate_python(region["polygon"])
        except ValidationError:
            continue
        if (simple := repair(points)) and simple is not points:
            region["polygon"] = simplify(simple)
            repaired += 1
    return repaired
