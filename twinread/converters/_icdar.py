"""The ICDAR export: gt/gt_ID.txt for each image, as the Robust Reading scripts take it."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import shapely

from twinread.converters._splits import split_lists
from twinread.formats.icdar import IGNORED_TEXT, format_line
from twinread.formats.release import Files, FrozenRelease
from twinread.polygons import Points, Shape, corners, is_simple, outline


def files(release: FrozenRelease) -> Files:
    yield from release.files()
    for item in release.items():
        if item["image"] and "answer" in item:
            yield f"gt/gt_{item['id']}.txt", _lines(item["answer"])
    yield from split_lists(release)


def _lines(answer: Mapping[str, Any]) -> Iterator[bytes]:
    texts = [(region, region["text"]) for region in answer["regions"]]
    texts += [(region, IGNORED_TEXT) for region in answer.get("ignored", ())]
    yield "".join(f"{format_line(_whole_pixels(shape), text)}\n" for shape, text in texts).encode()


def _whole_pixels(shape: Shape) -> Points:
    """Return the corners as whole numbers and clockwise, since the scripts refuse any others."""
    rounded = [(round(x), round(y)) for x, y in outline(shape)]
    points: Points = [list(point) for point in dict.fromkeys(rounded)]
    if len(points) < 3 or not is_simple(points):  # Rounding has crushed a tiny shape.
        left, top, right, bottom = shape["box"]
        return corners([math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)])
    # With y pointing down, what Shapely calls counter-clockwise is clockwise.
    return points if shapely.LinearRing(points).is_ccw else [points[0], *points[:0:-1]]
