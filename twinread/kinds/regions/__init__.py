"""The regions kind: boxes or polygons with their text and labels, and unreadable regions."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from twinread.boxes import Size, require_inside
from twinread.errors import InputError, Message
from twinread.kinds.base import (
    Answer,
    Comparison,
    Difference,
    Kind,
    Part,
    Ratio,
    Rules,
    Scheme,
    resolve_labels,
)
from twinread.kinds.regions.comparing import compare_regions, drop_differences, labels_of
from twinread.kinds.regions.questions import QuestionsScorer
from twinread.kinds.regions.reading_order import in_reading_order
from twinread.kinds.regions.schema import IgnoredRegion, Region, RegionsAnswer
from twinread.kinds.regions.spotting import SpottingScorer
from twinread.taxonomy import Taxonomy


class Regions(Kind):
    name = "regions"
    title = Message("Boxes with transcriptions")
    field = "regions"
    schema = TypeAdapter(RegionsAnswer)
    scorers = (QuestionsScorer, SpottingScorer)
    has_tolerances = True
    has_questions = True
    has_units = True
    kappa_title = Message("Region κ")
    ratios = {
        "box_f1": Ratio("partnered_boxes", "boxes", Message("Box F1")),
        "mean_iou": Ratio("iou", "partners", Message("Mean IoU")),
        "text_agreement": Ratio("equal_texts", "texts", Message("Same text"), is_proportion=True),
    }
    causes = {
        "missed": Message("Missed region"),
        "box": Message("Box"),
        "text": Message("Text"),
        "label": Message("Label"),
        "split": Message("Split differently"),
        "unreadable": Message("Readable or not"),
    }

    def read(self, raw: object) -> Answer:
        answer = super().read(raw)
        if answer.get("ignored") == []:
            del answer["ignored"]
        return answer

    def clean(self, raw: object, taxonomy: Taxonomy | None, size: Size) -> Answer:
        answer = super().clean(raw, taxonomy, size)
        for region in answer.get("ignored", ()):
            _require_inside(region, size)
        return answer

    def fit(self, part: Region, taxonomy: Taxonomy | None, size: Size) -> Region:
        _require_inside(part, size)
        if taxonomy and "labels" not in part:
            raise InputError(
                Message("The region “%(text)s” needs “labels”; [] means none.", text=part["text"])
            )
        labels = resolve_labels(part.get("labels", []), taxonomy)
        return part | {"text": part["text"].strip(), "labels": labels}

    def compare(self, a: Answer, b: Answer, rules: Rules) -> Comparison:
        return compare_regions(a, b, rules)

    def as_gold(self, decision: Answer, rules: Rules) -> Answer:
        gold = super().as_gold(decision, rules)
        distinct = {repr(region): region for region in gold["regions"]}
        # A duplicate can have changed the order of the others, so sort again.
        return gold | {"regions": in_reading_order(list(distinct.values()))}

    def salvage(self, comparison: Comparison) -> Answer | None:
        if comparison.agreed:
            return comparison.common
        if not comparison.common["regions"]:
            return None
        return drop_differences(comparison)

    def sides_taken(
        self, differences: Sequence[Difference], gold: Answer, rules: Rules
    ) -> tuple[int, int]:
        def legible(parts: list[Part]) -> list[Part]:
            return [part for part in parts if not part.get("ignored")]

        # Whoever marked a region as unreadable is right if the gold has no text there.
        between = [
            Difference.between(d.causes, legible(d.a_parts()), legible(d.b_parts()))
            for d in differences
        ]
        return super().sides_taken(between, {"regions": gold["regions"]}, rules)

    def scheme(self, taxonomy: Taxonomy | None) -> Scheme:
        return Scheme(tuple(taxonomy.labels) if taxonomy else (), exclusive=False)

    def labels_of(self, part: Region) -> Sequence[str]:
        return labels_of(part)

    def describe(self, part: Region) -> str:
        return part.get("text", "")


def _require_inside(region: IgnoredRegion, size: Size) -> None:
    for x, y in region.get("polygon", ()):
        if not (0 <= x <= size[0] and 0 <= y <= size[1]):
            raise InputError(
                Message(
                    "The polygon’s point %(point)s is outside the image, which is "
                    "%(width)s × %(height)s.",
                    point=[x, y],
                    width=size[0],
                    height=size[1],
                )
            )
    require_inside(region["box"], size)
