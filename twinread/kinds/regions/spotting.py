"""Scoring spotting: finding and reading every region.

The headline score is ArmorOCR's equations 13 to 15. The ICDAR and character scores are reported
beside it.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein

from twinread.boxes import ROUNDING, Box
from twinread.errors import InputError, Message
from twinread.kinds.parsing import parts_in_reply, read_parts
from twinread.kinds.regions import characters
from twinread.kinds.regions.icdar import DETECTION, END_TO_END, icdar_counts
from twinread.kinds.regions.readings import (
    Reading,
    box_warnings,
    count_box_faults,
    tagged_readings,
    to_region_reading,
    untagged_readings,
)
from twinread.kinds.scorers import (
    UNKNOWN_SIZE,
    Case,
    Counts,
    Marked,
    Scorer,
    Sides,
    Tally,
    count_hits,
    recall_metric,
    retrieval_metrics,
)
from twinread.polygons import Shape, mostly_inside, shape_ious
from twinread.text import normalise

MIN_IOU = 0.5
MIN_SIMILARITY = 0.9

_LISTS = ("regions", "results", "answer", "texts", "words", "lines", "items", "objects")
_BATCH_SIZE = 500
_NO_BOX = [0, 0, 0, 0]
"""The box of a prediction that has none. It counts as a prediction, and matches nothing."""


class SpottingScorer(Scorer[list[Reading]]):
    name = "spotting"
    title = Message("Spotting")
    headline, label_headline = "spotting.f1", "spotting.recall"
    metrics = (
        *retrieval_metrics("spotting.", Message("Spotting")),
        *retrieval_metrics(DETECTION, Message("ICDAR detection")),
        *retrieval_metrics(END_TO_END, Message("ICDAR end to end")),
        *characters.METRICS,
    )
    totals = ("spotting.tp", "spotting.fp", "spotting.fn")
    label_metrics = (recall_metric("spotting.", Message("Spotting")),)
    label_totals = ("spotting.tp", "spotting.fn")
    example = '{"regions": [{"box": [40, 12, 220, 64], "text": "OPEN"}]}'
    needs_every_part = True

    def read_answer(self, answer: object, case: Case) -> list[Reading] | None:
        return read_parts(
            answer, partial(to_region_reading, size=case.item.size, strict=True), _LISTS
        )

    def read_reply(self, reply: str, case: Case) -> list[Reading] | None:
        if case.item.size == UNKNOWN_SIZE:
            raise InputError(
                Message("The images’ sizes are unknown, so give a parsed “answer” in pixels.")
            )
        return parse_readings(reply)

    def tally(self, case: Case, predicted: list[Reading] | None, reply: str | None) -> Tally:
        gold, ignored = case.item.answer["regions"], case.item.answer.get("ignored", ())
        predictions = _in_pixels(predicted or [], case)
        counted = outside_ignored(predictions, ignored)
        matched_gold = set(match_predictions(counted, gold).values())
        counts = {
            **count_hits("spotting.", len(matched_gold), len(counted), len(gold)),
            **icdar_counts(gold, counted),
            **characters.character_counts(gold, ignored, predictions),
            **count_box_faults(predicted or []),
            "predicted_regions": len(predictions),
            "predicted_texts": sum(bool(region["text"].strip()) for region in predictions),
            "gold_texts": sum(bool(region["text"].strip()) for region in gold),
        }
        labelled = [
            (
                region.get("labels", ()),
                count_hits("spotting.", index in matched_gold, index in matched_gold, 1),
            )
            for index, region in enumerate(gold)
        ]
        return Tally(counts, labelled)

    def sides(self, case: Case, predicted: list[Reading] | None, reply: str | None) -> Sides:
        gold, ignored = case.item.answer["regions"], case.item.answer.get("ignored", ())
        predictions = _in_pixels(predicted or [], case)
        counted = outside_ignored(predictions, ignored)
        matches = match_predictions(counted, gold)
        matched_gold, is_counted = set(matches.values()), set(map(id, counted))
        return (
            [_marked(region, index in matched_gold) for index, region in enumerate(gold)]
            + [_marked(region, True, ignored=True) for region in ignored],
            [_marked(region, index in matches) for index, region in enumerate(counted)]
            + [
                _marked(shape, True, ignored=True)
                for shape in predictions
                if id(shape) not in is_counted
            ],
        )

    def gold_boxes(self, case: Case) -> list[Box]:
        return [region["box"] for region in case.item.answer["regions"]]

    def undefined(self, totals: Counts) -> Collection[str]:
        """Return the figures that need text, for a detector that gives none."""
        if totals.get("predicted_texts") or not totals.get("predicted_regions"):
            return ()
        # Where the gold has no text either, spotting compares the boxes alone.
        groups = (END_TO_END, characters.CHARACTERS) + ("spotting.",) * ("gold_texts" in totals)
        return {metric.key for metric in self.metrics if metric.key.startswith(groups)}

    def warnings(self, totals: Counts) -> Iterator[Message]:
        return box_warnings(totals)


def parse_readings(reply: str) -> list[Reading] | None:
    """Return the regions in a raw reply, from its tags or its JSON, or None if it has neither."""
    if readings := tagged_readings(reply):
        return readings
    in_json = parts_in_reply(reply, to_region_reading, _LISTS)
    return in_json if in_json is not None else untagged_readings(reply) or None


def as_shape(reading: Reading) -> Shape:
    polygon = {"polygon": reading.polygon} if reading.polygon else {}
    return {"box": reading.box or _NO_BOX, "text": reading.text, **polygon}


def outside_ignored(predicted: Sequence[Shape], ignored: Sequence[Shape]) -> list[Shape]:
    """Remove each prediction that has more than half of its area in one ignored region."""
    removed = {index for index, _ in mostly_inside(predicted, ignored)}
    return [region for index, region in enumerate(predicted) if index not in removed]


def similarity(a: str, b: str) -> float:
    """Apply equation 13 to normalised text. Letter case counts, and two empty texts score 1."""
    return Levenshtein.normalized_similarity(normalise(a), normalise(b))


def match_predictions(predicted: Sequence[Shape], gold: Sequence[Shape]) -> dict[int, int]:
    """Map the index of each matched prediction to its gold's. As in the paper, this is greedy.

    The highest IoU goes first. Ties go by text and box, so that order makes no difference.
    """
    candidates = []
    for start in range(0, len(predicted), _BATCH_SIZE):
        batch = predicted[start : start + _BATCH_SIZE]
        ious = shape_ious(batch, gold)
        candidates += [
            (-ious[i, j], _tie_breaker(batch[i]), _tie_breaker(gold[j]), start + i, j)
            for i, j in np.argwhere(ious >= MIN_IOU - ROUNDING).tolist()
            if similarity(batch[i]["text"], gold[j]["text"]) >= MIN_SIMILARITY - ROUNDING
        ]
    matches: dict[int, int] = {}
    matched_gold = set()
    for *_, i, j in sorted(candidates):
        if i not in matches and j not in matched_gold:
            matches[i] = j
            matched_gold.add(j)
    return matches


def _tie_breaker(region: Shape) -> tuple[object, ...]:
    return region["text"], region["box"], region.get("polygon", [])


def _in_pixels(predicted: Sequence[Reading], case: Case) -> list[Shape]:
    return [as_shape(reading.in_pixels(case.item.size)) for reading in predicted]


def _marked(region: Shape, matched: bool, *, ignored: bool = False) -> Marked:
    box = None if region["box"] is _NO_BOX else region["box"]
    text, labels = region.get("text", ""), region.get("labels", ())
    return Marked(text, matched, labels, box, region.get("polygon"), ignored)
