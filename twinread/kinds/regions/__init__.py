"""Boxes, each with its transcription and labels."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Annotated, NamedTuple, NotRequired

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from twinread.boxes import ROUNDING, Box, Size, edge_distances, iou_matrix, mean_box, require_inside
from twinread.errors import InputError, Message
from twinread.kinds.base import (
    MAX_PARTS,
    Answer,
    Comparison,
    Difference,
    Kind,
    Rating,
    Ratio,
    Rules,
    Scheme,
    Text,
    resolve_labels,
)
from twinread.kinds.regions.questions import QuestionsScorer
from twinread.kinds.regions.spotting import SpottingScorer
from twinread.taxonomy import MAX_LABELS, Taxonomy
from twinread.text import TOLERANCES, normalise


@with_config(ConfigDict(extra="forbid"))
class Region(TypedDict):
    box: Box
    text: Text
    labels: NotRequired[Annotated[list[Text], Field(max_length=MAX_LABELS)]]


@with_config(ConfigDict(extra="forbid"))
class RegionsAnswer(TypedDict):
    regions: Annotated[list[Region], Field(max_length=MAX_PARTS)]


class Regions(Kind):
    name = "regions"
    title = Message("Boxes with transcriptions")
    field = "regions"
    schema = TypeAdapter(RegionsAnswer)
    scorers = (QuestionsScorer, SpottingScorer)
    has_tolerances = True
    has_questions = True
    kappa_title = Message("Label κ")
    ratios = {
        "box_f1": Ratio("partnered_boxes", "boxes", Message("Box F1")),
        "mean_iou": Ratio("iou", "partners", Message("Mean IoU")),
        "text_agreement": Ratio("same_text", "partners", Message("Same text"), is_proportion=True),
    }
    causes = {
        "missed": Message("Missed region"),
        "box": Message("Box"),
        "text": Message("Text"),
        "label": Message("Label"),
    }

    def fit(self, part: Region, taxonomy: Taxonomy | None, size: Size) -> Region:
        require_inside(part["box"], size)
        if taxonomy and "labels" not in part:
            raise InputError(
                Message("The region “%(text)s” needs “labels”; [] means none.", text=part["text"])
            )
        return part | {"labels": resolve_labels(part.get("labels", []), taxonomy)}

    def compare(self, a: Answer, b: Answer, rules: Rules) -> Comparison:
        matches = sorted(_match(_read(a, rules), _read(b, rules), rules), key=_Match.position)
        partners = [(m.a, m.b, m.iou) for m in matches if m.a and m.b and m.overlaps]
        common, differences = [], []
        for match in matches:
            if causes := match.causes():
                sides = (side and side.region for side in (match.a, match.b))
                differences.append(Difference(causes, *sides))
            elif match.a and match.b:
                common.append(_merge(match.a.region, match.b.region))
        return Comparison(
            common={"regions": sorted(common, key=_reading_order)},
            differences=differences,
            marked=bool(matches),
            ratings=[(first.rating, second.rating) for first, second, _ in partners],
            counts={
                "boxes": len(a["regions"]) + len(b["regions"]),
                "partnered_boxes": 2 * len(partners),
                "partners": len(partners),
                "iou": sum(iou for _, _, iou in partners),
                "same_text": sum(first.text == second.text for first, second, _ in partners),
            },
        )

    def salvage(self, comparison: Comparison) -> Answer | None:
        return comparison.common if comparison.common["regions"] else None

    def scheme(self, taxonomy: Taxonomy | None) -> Scheme:
        return Scheme(tuple(taxonomy.labels) if taxonomy else (), exclusive=False)

    def labels_of(self, part: Region) -> Sequence[str]:
        return _rating(part)

    def describe(self, part: Region) -> str:
        return part["text"]


_Order = tuple[float, float, float, float, str, Rating]


class _Read(NamedTuple):
    """A region, with the forms in which it is sorted and compared."""

    region: Region
    order: _Order
    text: str
    rating: Rating


class _Match(NamedTuple):
    a: _Read | None
    b: _Read | None
    iou: float = 0
    overlaps: bool = False

    def causes(self) -> tuple[str, ...]:
        if self.a is None or self.b is None:
            return ("missed",)
        return (
            ("box",) * (not self.overlaps)
            + ("text",) * (self.a.text != self.b.text)
            + ("label",) * (self.a.rating != self.b.rating)
        )

    def position(self) -> list[_Order]:
        return sorted([side.order for side in (self.a, self.b) if side])


def _read(answer: Answer, rules: Rules) -> list[_Read]:
    regions = [
        _Read(region, order := _reading_order(region), _text(region, rules), order[-1])
        for region in answer["regions"]
    ]
    return sorted(regions, key=attrgetter("order"))


def _match(a: list[_Read], b: list[_Read], rules: Rules) -> Iterator[_Match]:
    """Every region once: with its partner from the optimal assignment, or alone."""
    # SciPy takes half a second to import, which commands that compare nothing should not pay.
    from scipy.optimize import linear_sum_assignment

    if [one.order for one in a] > [one.order for one in b]:
        # The solver breaks ties by position, so it must see one input whoever answered first.
        yield from (_Match(m.b, m.a, m.iou, m.overlaps) for m in _match(b, a, rules))
        return

    boxes = [one.region["box"] for one in a], [one.region["box"] for one in b]
    ious = iou_matrix(*boxes)
    overlaps = (ious >= rules.min_iou - ROUNDING) | (
        edge_distances(*boxes) <= rules.edge_tolerance + ROUNDING
    )
    readings: dict[tuple[str, Rating], int] = {}
    read_a, read_b = (
        [readings.setdefault((one.text, one.rating), len(readings)) for one in side]
        for side in (a, b)
    )
    agrees = overlaps & np.equal.outer(read_a, read_b)
    # Each step up outweighs everything that the steps below it can add up to.
    step = min(len(a), len(b)) + 1
    worth = agrees * step**2 + overlaps * step + ious

    rows, columns = (found.tolist() for found in linear_sum_assignment(worth, maximize=True))
    partner_of = {i: j for i, j in zip(rows, columns, strict=True) if worth.item(i, j) > 0}
    for i, j in partner_of.items():
        yield _Match(a[i], b[j], ious.item(i, j), overlaps.item(i, j))
    taken = set(partner_of.values())
    yield from (_Match(one, None) for i, one in enumerate(a) if i not in partner_of)
    yield from (_Match(None, one) for j, one in enumerate(b) if j not in taken)


def _merge(a: Region, b: Region) -> Region:
    return {
        "box": mean_box(a["box"], b["box"]),
        "text": max(a["text"], b["text"]),
        "labels": list(_rating(a)),
    }


def _text(region: Region, rules: Rules) -> str:
    """Text without a letter is compared as it is, or “?” would equal “→”."""
    return TOLERANCES[rules.text_tolerance](region["text"]) or normalise(region["text"])


def _rating(region: Region) -> Rating:
    return tuple(sorted(set(region.get("labels", []))))


def _reading_order(region: Region) -> _Order:
    left, top, right, bottom = region["box"]
    return top, left, bottom, right, region["text"], _rating(region)
