"""The detection and end-to-end scores of the ICDAR 2015 competition's scripts."""

from collections.abc import Sequence

from twinread.kinds.scorers import Counts, count_hits
from twinread.polygons import Shape, find_overlaps, geometries

DETECTION, END_TO_END = "icdar.detection.", "icdar.end_to_end."

_MIN_IOU = 0.5
_OPTIONAL_PUNCTUATION = frozenset("!?.:,*\"()·[]/'")


def icdar_counts(gold: Sequence[Shape], predicted: Sequence[Shape]) -> Counts:
    """Count one image's matches. The predictions in ignored regions must be removed first.

    Each gold region, in order, takes the first unused prediction whose IoU is above 0.5, whatever
    its text.
    """
    overlaps = find_overlaps(geometries(gold), geometries(predicted))
    close = overlaps.iou > _MIN_IOU
    matches: dict[int, int] = {}
    used = set()
    for i, j in zip(overlaps.first[close].tolist(), overlaps.second[close].tolist(), strict=True):
        if i not in matches and j not in used:
            matches[i] = j
            used.add(j)
    read = sum(_same_text(gold[i]["text"], predicted[j]["text"]) for i, j in matches.items())
    sizes = len(predicted), len(gold)
    return count_hits(DETECTION, len(matches), *sizes) | count_hits(END_TO_END, read, *sizes)


def _same_text(gold: str, predicted: str) -> bool:
    """Compare in upper case. The gold may lose a punctuation mark at either end, or both."""
    gold, predicted = gold.upper(), predicted.upper()
    starts = {0, int(gold[:1] in _OPTIONAL_PUNCTUATION)}
    ends = {len(gold), len(gold) - (gold[-1:] in _OPTIONAL_PUNCTUATION)}
    return any(gold[start:end] == predicted for start in starts for end in ends)
