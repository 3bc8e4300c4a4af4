"""Every figure of agreement, as JSON."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from twinread.agreement._coefficients import COEFFICIENTS, kappa_by_pair
from twinread.agreement._fingerprints import Indices
from twinread.agreement._images import (
    NONE,
    Images,
    Record,
    Sample,
    Scale,
    categories_of,
    gather,
)
from twinread.agreement._notes import notes
from twinread.agreement._statistics import Name, Statistics
from twinread.agreement._units import unit_kappa_by_pair
from twinread.errors import Message
from twinread.intervals import Interval, bootstrap, resamples_for, wilson
from twinread.kinds import Kind
from twinread.taxonomy import Taxonomy

Json = dict[str, Any]

MAX_PAIRS_WITH_INTERVALS = 200
MAX_LABELS_IN_CONFUSION = 200

_NO_IMAGES = Message("No image has two answers yet.")
_NOTHING_MARKED = Message("Nobody has marked anything.")
_NOTHING_TO_COUNT = Message("The answers hold nothing for this figure to count.")
_NO_LABELS = Message("Nothing that both people rated has a label.")
_NO_CONTENT = Message("No region has text or labels, so box F1 is the figure to read.")
_UNUSED = Message("Nobody has given this rating.")
_NO_VARIETY = Message("The ratings never vary, so agreement cannot be told from chance.")


def measure(
    kind: Kind, taxonomy: Taxonomy | None, records: Iterable[Record], *, breakdowns: bool = True
) -> Json:
    """Agreement over compared images. A figure that is undefined has a reason and no value.

    The result does not depend on the order of the records or of their raters, on how `times`
    groups them, or on the raters' names. Without `breakdowns` it lacks `by_pair`, `by_label`,
    `by_language` and `confusion`, and is otherwise the same.
    """
    sample = gather(kind, taxonomy, records)
    whole = _Figures(kind, sample.scale, sample.images.distinct(), labels=breakdowns)
    report = whole.headline()
    if breakdowns:
        report |= {
            "by_pair": _by_pair(sample, whole),
            "by_label": whole.by_label(),
            "by_language": _by_language(sample, whole),
            "confusion": _confusion(sample, whole.uses),
        }
    return report | {"notes": notes(report, {} if kind.has_units else whole.uses, sample.scale)}


class _Figures:
    """The figures of one set of distinct images. It lets go of their arrays, which are large."""

    def __init__(
        self, kind: Kind, scale: Scale, images: Images, resamples: int = 0, labels: bool = False
    ) -> None:
        self.kind, self._scale = kind, scale
        self._times, self._agreed, self._marked = images.times, images.agreed, images.marked
        self._resamples = resamples or resamples_for(len(images.times))
        statistics = Statistics(kind, scale, images, labels=labels)

        observed = self._times[None].astype(float)
        sums = statistics.tally.sums(observed)
        self._things, self._units = int(sums.things.item()), int(images.units @ images.times)
        self.uses = dict(zip(scale.used, map(int, sums.uses[0]), strict=True))
        self._split = dict(zip(scale.used, map(int, sums.split[0]), strict=True))
        self._totals = (observed @ statistics.terms).reshape(-1, 2).tolist()
        self._values = {name: value.item() for name, value in statistics(observed).items()}
        intervals = bootstrap(statistics, self._times, self._resamples, statistics.width)
        self.intervals = statistics.widen(intervals, observed, int(self._times.sum()))

    def among(self, images: Images, rows: Indices) -> "_Figures":
        """The same figures for some rows of all the images."""
        if len(rows) == len(images.times):
            return self
        return _Figures(self.kind, self._scale, images.take(rows).distinct(), self._resamples)

    def headline(self) -> Json:
        times, agreed, marked = self._times, self._agreed, self._marked
        items, agreeing = int(times.sum()), int(times[agreed].sum())
        figures = _shares(items, agreeing) | {
            "agreement_interval": _proportion(agreeing, items, _NO_IMAGES),
            "marked_agreement": _proportion(
                times[agreed & marked].sum(),
                times[marked].sum(),
                _NOTHING_MARKED if items else _NO_IMAGES,
            ),
        }
        rated = self._units if self.kind.has_units else self._things
        reason = _why_undefined(items, rated, self._scale, of_units=self.kind.has_units)
        figures |= {name: self._figure(name, rated, reason) for name in COEFFICIENTS}
        if self.kind.has_units:
            reason = _why_undefined(items, self._things, self._scale, of_units=False)
            figures["label_kappa"] = self._figure("label_kappa", self._things, reason)
        reason = _NOTHING_TO_COUNT if items else _NO_IMAGES
        for (name, ratio), (hits, n) in zip(self.kind.ratios.items(), self._totals, strict=True):
            figures[name] = (
                _proportion(hits, n, reason)
                if ratio.is_proportion
                else self._figure(name, int(n), reason)
            )
        return figures

    def by_label(self) -> Json:
        labels = {}
        for label in self._scale.offered:
            used, split = self.uses.get(label, 0), self._split.get(label, 0)
            reason = _NO_VARIETY if used else _UNUSED
            labels[label] = {"used": used, "both": (used - split) // 2, "one": split} | {
                name: self._figure((name, label), self._things, reason) for name in COEFFICIENTS
            }
        labels.pop(NONE, None)
        return labels

    def _figure(self, name: Name, n: int, reason: Message) -> Json:
        return _figure(self._values.get(name, math.nan), self.intervals.get(name), n, reason)


def _by_language(sample: Sample, whole: _Figures) -> Json:
    groups = _rows_of_each(sample.images.language)
    return {
        language: whole.among(sample.images, rows).headline()
        for language, rows in zip(sample.languages, groups, strict=True)
    }


def _by_pair(sample: Sample, whole: _Figures) -> list[Json]:
    images = sample.images
    pairs, pair_of = images.pairs()
    intervals: list[Interval | None] = [None] * len(pairs)
    if len(pairs) <= MAX_PAIRS_WITH_INTERVALS:
        intervals = [
            whole.among(images, rows).intervals.get("kappa") for rows in _rows_of_each(pair_of)
        ]
    of_units = whole.kind.has_units
    totals = (
        np.bincount(pair_of, images.times * each).astype(int).tolist()
        for each in (1, images.agreed, images.units if of_units else images.things)
    )
    if not of_units:
        kappas = kappa_by_pair(images, pair_of, sample.scale)
    elif sample.scale.unit_categories:
        kappas = unit_kappa_by_pair(images, pair_of)
    else:
        kappas = np.full(len(pairs), np.nan)
    return [
        {
            "annotators": [sample.annotators[rater] for rater in pair],
            **_shares(items, agreed),
            "kappa": _figure(
                kappa, interval, things, _why_undefined(items, things, sample.scale, of_units)
            ),
        }
        for pair, kappa, interval, items, agreed, things in zip(
            pairs.tolist(), kappas.tolist(), intervals, *totals, strict=True
        )
    ]


def _confusion(sample: Sample, uses: Mapping[str, int]) -> Json:
    """What both gave on the diagonal; elsewhere, what only one gave against what the other did."""
    labels = [label for label in sample.scale.offered if label != NONE]
    holds = categories_of(sample.ratings, labels)
    first, second, times = holds[sample.rated[:, 0]], holds[sample.rated[:, 1]], sample.rated[:, 2]
    both = first.multiply(second)
    only_first, only_second = first - both, second - both
    lacks_first, lacks_second = (only.sum(axis=1) == 0 for only in (only_first, only_second))
    neither = times[(first + second).sum(axis=1) == 0].sum()
    if len(labels) > MAX_LABELS_IN_CONFUSION:
        ranked = sorted(range(len(labels)), key=lambda index: -uses.get(labels[index], 0))
        kept = sorted(ranked[:MAX_LABELS_IN_CONFUSION])
        labels = [labels[index] for index in kept]
        both, only_first, only_second = (part[:, kept] for part in (both, only_first, only_second))

    crossed = np.zeros((len(labels) + 1, len(labels) + 1))
    crossed[:-1, :-1] = (only_first.T @ only_second.multiply(times[:, None])).toarray()
    crossed[:-1, -1] = (times * lacks_second) @ only_first + (times * lacks_first) @ only_second
    counts = crossed + crossed.T + np.diag([*(times @ both), neither])

    size = len(labels) + bool(counts[-1].any())
    return {
        "categories": [*labels, None][:size],
        "counts": counts[:size, :size].astype(int).tolist(),
    }


def _rows_of_each(groups: Indices) -> list[Indices]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups)))[:-1]


def _shares(items: int, agreed: int) -> Json:
    share = agreed / items if items else None
    return {"items": items, "agreed": agreed, "disputed": items - agreed, "agreement": share}


def _why_undefined(items: int, things: int, scale: Scale, of_units: bool) -> Message:
    if not items:
        return _NO_IMAGES
    if not things:
        return _NOTHING_TO_COUNT
    if of_units:
        return _NO_VARIETY if scale.unit_categories else _NO_CONTENT
    return _NO_VARIETY if scale.used else _NO_LABELS


def _proportion(hits: float, n: float, reason: Message) -> Json:
    hits, n = int(hits), int(n)
    return _figure(hits / n if n else math.nan, wilson(hits, n) if n else None, n, reason)


def _figure(value: float, interval: Interval | None, n: int, reason: Message) -> Json:
    if math.isnan(value):
        return {"value": None, "reason": reason, "n": n}
    # With very few images, the percentiles can all fall on one side of the value.
    low, high = (min(interval[0], value), max(interval[1], value)) if interval else (None, None)
    return {"value": value, "low": low, "high": high, "n": n}
