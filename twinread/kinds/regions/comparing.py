"""Comparing two answers with regions: what they share, where they differ, and what κ counts."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any, NamedTuple

from twinread.boxes import mean_box
from twinread.kinds.base import (
    BLANK,
    MAX_PARTS,
    NOT_MARKED,
    Answer,
    Comparison,
    Difference,
    Rating,
    Rules,
)
from twinread.kinds.regions.matching import Match, match_regions
from twinread.kinds.regions.reading_order import in_reading_order, sort_key
from twinread.polygons import Shape, area_of, mostly_inside
from twinread.text import TOLERANCES, normalise


class _Content(NamedTuple):
    """A region's text and labels, normalised for comparison."""

    text: str
    labels: Rating


class _Side:
    """One annotator's answer, sorted, with the regions that are not yet accounted for."""

    def __init__(self, answer: Answer, rules: Rules) -> None:
        self.regions: list[Shape] = sorted(answer["regions"], key=sort_key)
        self.ignored: list[Shape] = sorted(answer.get("ignored", ()), key=sort_key)
        self.contents = [_content(region, rules) for region in self.regions]
        self.remaining = set(range(len(self.regions)))

    def sorts_before(self, other: "_Side") -> bool:
        for ours, theirs in ((self.regions, other.regions), (self.ignored, other.ignored)):
            for x, y in zip_longest(map(sort_key, ours), map(sort_key, theirs), fillvalue=()):
                if x != y:
                    return x < y
        return False

    def take(self, indexes: Iterable[int]) -> list[Shape]:
        """Mark these regions as accounted for, and return them in reading order."""
        indexes = list(indexes)
        self.remaining.difference_update(indexes)
        return in_reading_order([self.regions[index] for index in indexes])


def compare_regions(first: Answer, second: Answer, rules: Rules) -> Comparison:
    a, b = _Side(first, rules), _Side(second, rules)
    if not b.sorts_before(a):
        return _compare(a, b, rules)
    # Ties are broken by position, so use the same order whoever answered first.
    result = _compare(b, a, rules)
    return Comparison(
        common=result.common,
        differences=[difference.swapped() for difference in result.differences],
        marked=result.marked,
        counts=result.counts,
        ratings=[(y, x) for x, y in result.ratings],
        units=[(y, x) for x, y in result.units],
    )


def drop_differences(comparison: Comparison) -> Answer:
    """Return the agreed regions, with every region that differs turned into an ignored one."""
    sides = (
        sorted((_geometry(part) for d in comparison.differences for part in parts(d)), key=sort_key)
        for parts in (Difference.a_parts, Difference.b_parts)
    )
    first, second = sorted(sides, key=lambda side: list(map(sort_key, side)))
    rules = Rules()  # The default tolerances are enough to find duplicates.
    ignored = _merge_ignored(
        comparison.common.get("ignored", []), _merge_ignored(first, second, rules), rules
    )
    return _answer(comparison.common["regions"], ignored)


def labels_of(region: Shape) -> Rating:
    return tuple(sorted(set(region["labels"]))) if region.get("labels") else ()


def _compare(a: _Side, b: _Side, rules: Rules) -> Comparison:
    matches = match_regions(a.regions, b.regions, rules, (a.contents, b.contents))
    partners = [match for match in matches if match.are_partners]
    contents = [(a.contents[match.a], b.contents[match.b]) for match in partners]
    unmatched_a = sorted(a.remaining - {match.a for match in partners})
    unmatched_b = sorted(b.remaining - {match.b for match in partners})

    agreed, differences = [], []
    for match, (x, y) in zip(partners, contents, strict=True):
        if x == y:
            agreed.append(_merge_regions(a.regions[match.a], b.regions[match.b]))
            a.remaining.remove(match.a)
            b.remaining.remove(match.b)
        elif x.text == y.text:
            differences.append(_pair_difference(a, b, match))
    if a.remaining or b.remaining:
        differences += _unreadable_differences(a, unmatched_a, b)
        differences += [
            difference.swapped() for difference in _unreadable_differences(b, unmatched_b, a)
        ]
        differences += _split_differences(a, b)
        differences += [difference.swapped() for difference in _split_differences(b, a)]
        differences += [
            _pair_difference(a, b, m) for m in matches if m.a in a.remaining and m.b in b.remaining
        ]
        differences += [Difference(("missed",), a.regions[i], None) for i in sorted(a.remaining)]
        differences += [Difference(("missed",), None, b.regions[j]) for j in sorted(b.remaining)]

    units = [
        *((_category(x), _category(y)) for x, y in contents),
        *((_category(a.contents[i]), NOT_MARKED) for i in unmatched_a),
        *((NOT_MARKED, _category(b.contents[j])) for j in unmatched_b),
    ]
    texts = [(x.text, y.text) for x, y in contents if x.text or y.text]
    return Comparison(
        common=_answer(in_reading_order(agreed), _merge_ignored(a.ignored, b.ignored, rules)),
        differences=_in_order(differences),
        marked=bool(units),
        ratings=[(x.labels, y.labels) for x, y in contents],
        units=units or [(NOT_MARKED, NOT_MARKED)],
        counts={
            "boxes": len(a.regions) + len(b.regions),
            "partnered_boxes": 2 * len(partners),
            "partners": len(partners),
            "iou": sum(match.iou for match in partners),
            "texts": len(texts),
            "equal_texts": sum(x == y for x, y in texts),
        },
    )


def _pair_difference(a: _Side, b: _Side, match: Match) -> Difference:
    x, y = a.contents[match.a], b.contents[match.b]
    checks = {
        "box": not match.are_partners,
        "text": x.text != y.text,
        "label": x.labels != y.labels,
    }
    causes = tuple(cause for cause, applies in checks.items() if applies)
    return Difference.between(causes, a.take([match.a]), b.take([match.b]))


def _unreadable_differences(
    reader: _Side, unpartnered: list[int], other: _Side
) -> list[Difference]:
    """Return a difference for each of `other`'s ignored regions in which `reader` read text."""
    inside = _group_by_container(reader.regions, unpartnered, other.ignored)
    differences = [
        Difference.between(
            ("unreadable",), reader.take(members), [{**other.ignored[index], "ignored": True}]
        )
        for index, members in inside.items()
    ]
    other.ignored = [region for index, region in enumerate(other.ignored) if index not in inside]
    return differences


def _split_differences(whole: _Side, parts: _Side) -> Iterator[Difference]:
    """Yield a difference for each region of `whole` that covers several regions of `parts`."""
    if len(parts.remaining) < 2:
        return
    candidates = sorted(whole.remaining)
    containers = [whole.regions[index] for index in candidates]
    inside = _group_by_container(parts.regions, sorted(parts.remaining), containers)
    for index, members in inside.items():
        if len(members) > 1:
            yield Difference.between(
                ("split",), whole.take([candidates[index]]), parts.take(members)
            )


def _group_by_container(
    regions: Sequence[Shape], indexes: list[int], containers: Sequence[Shape]
) -> dict[int, list[int]]:
    """Map a container's index to the regions mostly in it. A region goes to its best fit."""
    container_of: dict[int, int] = {}
    for member, container in mostly_inside([regions[index] for index in indexes], containers):
        container_of.setdefault(indexes[member], container)
    groups = defaultdict(list)
    for index, container in container_of.items():
        groups[container].append(index)
    return dict(groups)


def _in_order(differences: list[Difference]) -> list[Difference]:
    """Sort differences into the reading order of their first regions."""
    if len(differences) < 2:
        return differences
    anchors = [
        {**(difference.a or difference.b or {}), "difference": difference}
        for difference in differences
    ]
    return [anchor["difference"] for anchor in in_reading_order(anchors)]


def _merge_regions(a: Shape, b: Shape) -> dict[str, Any]:
    """Return the gold region for two partners that agree."""
    if "polygon" in a or "polygon" in b:
        polygons = [region for region in (a, b) if "polygon" in region]
        geometry = _geometry(min(polygons, key=lambda shape: (area_of(shape), shape["polygon"])))
    else:
        geometry = {"box": mean_box(a["box"], b["box"])}
    text = max(a["text"].strip(), b["text"].strip())
    return geometry | {"text": text, "labels": list(labels_of(a))}


def _merge_ignored(a: Sequence[Shape], b: Sequence[Shape], rules: Rules) -> list[Shape]:
    """Return the ignored regions of both sides. Of two that are partners, the larger stays."""
    if not (a or b):
        return []
    kept_a, kept_b = dict(enumerate(a)), dict(enumerate(b))
    for match in match_regions(a, b, rules):
        if match.are_partners:
            pair = a[match.a], kept_b.pop(match.b)
            kept_a[match.a] = max(pair, key=lambda region: (area_of(region), sort_key(region)))
    distinct = {repr(sort_key(region)): region for region in (*kept_a.values(), *kept_b.values())}
    # Gold must be a valid answer, which two answers at the limit would exceed.
    return sorted(distinct.values(), key=area_of, reverse=True)[:MAX_PARTS]


def _answer(regions: Sequence[Shape], ignored: Sequence[Shape]) -> Answer:
    return {"regions": regions} | ({"ignored": in_reading_order(ignored)} if ignored else {})


def _geometry(region: Shape) -> dict[str, Any]:
    return {key: region[key] for key in ("box", "polygon") if key in region}


def _content(region: Shape, rules: Rules) -> _Content:
    # Text without a letter is compared as it is, or “?” would equal “→”.
    text = TOLERANCES[rules.text_tolerance](region["text"]) or normalise(region["text"])
    return _Content(text, labels_of(region))


@lru_cache(maxsize=4096)
def _category(content: _Content) -> str:
    """Return a short code that two regions share when their text and labels are equal."""
    if not any(content):
        return BLANK
    return hashlib.blake2b(json.dumps(content).encode(), digest_size=8).hexdigest()
