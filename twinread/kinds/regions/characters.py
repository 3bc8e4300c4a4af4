"""CLEval's end-to-end score (Baek et al., 2020), which gives credit for each character.

A prediction is matched with the gold regions whose characters it covers, so one line can match
several words and the reverse. Each extra piece costs one character.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from twinread.boxes import ROUNDING
from twinread.errors import Message
from twinread.kinds.regions.character_centres import aspect_ratio, character_centres
from twinread.kinds.scorers import Counts, Metric
from twinread.polygons import Geometries, Shape, find_overlaps, geometries, outline

CHARACTERS = "characters."

_MIN_AREA_PRECISION = 0.3 - ROUNDING
_MAX_IGNORED_LENGTH = 10
_MAX_COMPARED_LENGTH = 10_000
"""The most predicted text that is searched for one gold text: ten times the longest gold text."""
_NUDGE = 1e-7
"""A centre on a left or top edge is inside, and one on a right or bottom edge is not."""

_CORRECT, _GOLD, _PREDICTED, _SPLITS, _MERGES = (
    CHARACTERS + name for name in ("correct", "gold", "predicted", "splits", "merges")
)
_HEADING = Message("Characters")
_PRECISION = Metric(
    "characters.precision",
    Message("Precision"),
    {_CORRECT: 1, _MERGES: -1},
    {_PREDICTED: 1},
    _HEADING,
)
_RECALL = Metric(
    "characters.recall", Message("Recall"), {_CORRECT: 1, _SPLITS: -1}, {_GOLD: 1}, _HEADING
)
METRICS = (
    _PRECISION,
    _RECALL,
    Metric(
        *("characters.f1", Message("F1"), {}, {_PREDICTED: 1, _GOLD: 1}, _HEADING),
        main=True,
        harmonic_mean_of=(_PRECISION.key, _RECALL.key),
    ),
)


class _Link(NamedTuple):
    """A gold or ignored region, and a prediction that overlaps it."""

    region: int
    prediction: int
    share: float
    """The share of the prediction's area that is inside the region."""
    characters: frozenset[int]
    """The region's characters whose centres lie in the prediction."""

    @property
    def is_strong(self) -> bool:
        return self.share >= _MIN_AREA_PRECISION and bool(self.characters)


def character_counts(
    gold: Sequence[Shape], ignored: Sequence[Shape], predicted: Sequence[Shape]
) -> Counts:
    """Count one image's characters. CLEval has its own rule for predictions in ignored regions."""
    links = _links(gold, ignored, predicted)
    removed = _in_ignored_regions([link for link in links if link.region >= len(gold)])
    matches = _matches(links, len(gold), removed)

    unused = [region["text"] for region in predicted]
    correct = 0
    for index, region_links in sorted(matches.items()):
        order = _in_text_order(region_links)
        available = "".join(unused[prediction] for prediction in order)
        for character in _common_subsequence(gold[index]["text"], available):
            source = next(prediction for prediction in order if character in unused[prediction])
            unused[source] = unused[source].replace(character, "", 1)
            correct += 1
    pairs = [link for region_links in matches.values() for link in region_links]
    return {
        _CORRECT: correct,
        _GOLD: sum(len(region["text"]) for region in gold),
        _PREDICTED: sum(
            len(shape["text"]) for j, shape in enumerate(predicted) if j not in removed
        ),
        _SPLITS: len(pairs) - len(matches),
        _MERGES: len(pairs) - len({link.prediction for link in pairs}),
    }


def _links(
    gold: Sequence[Shape], ignored: Sequence[Shape], predicted: Sequence[Shape]
) -> list[_Link]:
    """Link predictions to regions, which are numbered with the ignored ones after the gold."""
    if not predicted:
        return []
    legible, shapes, regions = geometries(gold), geometries(predicted), [*gold, *ignored]
    overlaps = find_overlaps(
        np.concatenate([legible, _subtract(geometries(ignored), legible)]), shapes
    )
    centres = {
        index: character_centres(outline(regions[index]), _length(regions[index])) + _NUDGE
        for index in set(overlaps.first.tolist())
    }
    shares = (overlaps.area / overlaps.second_area).tolist()
    return [
        _Link(i, j, share, frozenset(np.flatnonzero(shapely.contains_xy(shapes[j], centres[i]))))
        for i, j, share in zip(
            overlaps.first.tolist(), overlaps.second.tolist(), shares, strict=True
        )
    ]


def _subtract(ignored: Geometries, legible: Geometries) -> Geometries:
    overlaps = find_overlaps(ignored, legible)
    for i, j in zip(overlaps.first, overlaps.second, strict=True):
        ignored[i] = shapely.difference(ignored[i], legible[j])
    return ignored


def _length(region: Shape) -> int:
    """Return the number of characters, which for an ignored region is guessed from its shape."""
    if "text" in region:
        return len(region["text"])
    ratio = aspect_ratio(outline(region))
    return min(round(0.5 + max(ratio, 1 / ratio)), _MAX_IGNORED_LENGTH)


def _in_ignored_regions(links: list[_Link]) -> set[int]:
    """Return the predictions with enough area in one ignored region, or in several together."""
    shares = defaultdict[int, float](float)
    for link in links:
        if link.characters or link.share >= _MIN_AREA_PRECISION:
            shares[link.prediction] += link.share
    return {prediction for prediction, share in shares.items() if share >= _MIN_AREA_PRECISION}


def _matches(links: list[_Link], gold: int, removed: set[int]) -> dict[int, list[_Link]]:
    """Return each gold region's matches: one to one, one to many, and many to one."""
    strong = [link for link in links if link.is_strong]
    per_region = Counter(link.region for link in strong)
    per_prediction = Counter(link.prediction for link in strong)
    scored = [
        link
        for link in links
        if link.region < gold and link.prediction not in removed and link.characters
    ]
    pieces = Counter(link.region for link in scored if link.is_strong)
    covered = defaultdict[int, list[float]](list)
    for link in scored:
        covered[link.prediction].append(link.share)

    matches = defaultdict[int, list[_Link]](list)
    for link in scored:
        alone = per_region[link.region] == per_prediction[link.prediction] == 1
        shares = covered[link.prediction]
        merged = len(shares) > 1 and sum(shares) >= _MIN_AREA_PRECISION
        if merged or (link.is_strong and (alone or pieces[link.region] > 1)):
            matches[link.region].append(link)
    return matches


def _in_text_order(links: list[_Link]) -> list[int]:
    """Order one region's predictions by the characters that they cover, one for each character."""
    waiting, ordered = list(links), []
    for character in sorted({character for link in links for character in link.characters}):
        link = next((link for link in waiting if character in link.characters), None)
        if link and len(waiting) > 1:
            waiting.remove(link)
            ordered.append(link.prediction)
    return [*ordered, waiting[0].prediction]


def _common_subsequence(gold: str, predicted: str) -> str:
    """Return a longest common subsequence. Of several, it is the one that CLEval takes."""
    if gold == predicted:
        return gold
    predicted = predicted[:_MAX_COMPARED_LENGTH]
    codes = np.array([ord(character) for character in predicted])
    lengths = np.zeros((len(gold) + 1, len(predicted) + 1), np.int16)
    for i, character in enumerate(gold):
        best = np.maximum(lengths[i, 1:], lengths[i, :-1] + (codes == ord(character)))
        lengths[i + 1, 1:] = np.maximum.accumulate(best)
    common, i, j = [], len(gold), len(predicted)
    while i and j:
        if gold[i - 1] == predicted[j - 1]:
            common.append(gold[i - 1])
            i, j = i - 1, j - 1
        elif lengths[i - 1, j] > lengths[i, j - 1]:
            i -= 1
        else:
            j -= 1
    return "".join(reversed(common))
