"""The schema of an answer with regions."""

from typing import Annotated, NotRequired, TypeVar, cast

import shapely
from pydantic import AfterValidator, ConfigDict, Field, with_config
from typing_extensions import TypedDict

from twinread.boxes import Box
from twinread.errors import Message
from twinread.kinds.base import MAX_PARTS, Text
from twinread.polygons import Polygon, bounding_box, geometries
from twinread.taxonomy import MAX_LABELS

MAX_OVERLAPPING_PAIRS = 20_000
"""Comparing polygons takes time for each pair whose boxes overlap."""


@with_config(ConfigDict(extra="forbid"))
class IgnoredRegion(TypedDict):
    box: NotRequired[Box]
    """Input may leave it out if there is a polygon. Validation always fills it in."""
    polygon: NotRequired[Polygon]


@with_config(ConfigDict(extra="forbid"))
class Region(IgnoredRegion):
    text: Text
    labels: NotRequired[Annotated[list[Text], Field(max_length=MAX_LABELS)]]


_Region = TypeVar("_Region", bound=IgnoredRegion)


def _fill_in_box(region: _Region) -> _Region:
    if "polygon" in region:
        rest = {key: value for key, value in region.items() if key != "box"}
        return cast(_Region, {"box": bounding_box(region["polygon"]), **rest})
    if "box" not in region:
        raise ValueError(Message("A region needs a “box” or a “polygon”."))
    return region


def _limit_overlaps(regions: list[_Region]) -> list[_Region]:
    polygons = [region for region in regions if "polygon" in region]
    if len(polygons) ** 2 > 2 * MAX_OVERLAPPING_PAIRS:
        shapes = geometries(polygons)
        pairs = (shapely.STRtree(shapes).query(shapes).shape[1] - len(shapes)) // 2
        if pairs > MAX_OVERLAPPING_PAIRS:
            raise ValueError(
                Message(
                    "More than %(most)s pairs of polygons lie on top of each other.",
                    most=f"{MAX_OVERLAPPING_PAIRS:,}",
                )
            )
    return regions


@with_config(ConfigDict(extra="forbid"))
class RegionsAnswer(TypedDict):
    regions: Annotated[
        list[Annotated[Region, AfterValidator(_fill_in_box)]],
        Field(max_length=MAX_PARTS),
        AfterValidator(_limit_overlaps),
    ]
    ignored: NotRequired[
        Annotated[
            list[Annotated[IgnoredRegion, AfterValidator(_fill_in_box)]],
            Field(max_length=MAX_PARTS),
            AfterValidator(_limit_overlaps),
        ]
    ]
