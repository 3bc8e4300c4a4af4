"""The agreement report: every figure, as JSON."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from twinread.agreement._arrays import (
    NONE,
    Images,
    Sample,
    Scale,
    build_sample,
    category_matrix,
)
from twinread.agreement._coefficients import COEFFICIENTS, kappa_by_pair
from twinread.agreement._encoding import EncodedRecords, Record
from twinread.agreement._fingerprints import Indices
from twinread.agreement._notes import list_notes
from twinread.agreement._statistics import Name, Statistics
from twinread.agreement._units import unit_kappa_by_pair
from twinread.errors import Message
from twinread.intervals import Interval, bootstrap, count_resamples, wilson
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
_NO_VARIETY = Message("The ratings never vary, so agreement beyond chance is undefined.")


def measure(
    kind: Kind,
    taxonomy: Taxonomy | None,
    records: Iterable[Record] | EncodedRecords,
    *,
    breakdowns: bool = True,
) -> Json:
    """Return the agreement report. An undefined figure has a reason in place of a value.

    The result does not depend on the order of the records or of their raters, on how `times`
    groups them, or on the raters' names. Without `breakdowns` it lacks `by_pair`, `by_label`,
    `by_language` and `confusion`, and is otherwise the same.
    """
    sample = build_sample(kind, taxonomy, records)
    overall = _Figures(kind, sample.scale, sample.images.distinct(), labels=breakdowns)
    report = overall.headline()
    if breakdowns:
        report |= {
            "by_pair": _by_pair(sample, overall),
            "by_label": overall.by_label(),
            "by_language": _by_language(sample, overall),
            "confusion": _confusion(sample, overall.uses),
        }
    return report | {
        "notes": list_notes(report, {} if kind.has_units else overall.uses, sample.scale)
    }


class _Figures:
    """The figures of one set of distinct images. It does not keep their large arrays."""

    def __init__(
        self, kind: Kind, scale: Scale, images: Images, resamples: int = 0, labels: bool = False
    ) -> None:
        self.kind, self._scale = kind, scale
        self._times, self._agreed, self._marked = images.times, images.agreed, images.marked
        self._resamples = resamples or count_resamples(len(images.times))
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

    def for_rows(self, images: Images, rows: Indices) -> "_Figures":
        """Return the same figures for a subset of the images."""
        if len(rows) == len(images.times):
            return self
        return _Figures(self.kind, self._scale, images.take(rows).distinct(), self._resamples)

    def kappa_interval(self, images: Images, rows: Indices) -> Interval | None:
        """Return the interval of κ in `for_rows`, without resampling the other figures."""
        if len(rows) == len(images.times):
            return self.intervals.get("kappa")
        images = images.take(rows).distinct()
        statistics, times = Statistics(self.kind, self._scale, images), images.times
        intervals = bootstrap(statistics.kappa, times, self._resamples, statistics.width)
        return statistics.widen(intervals, times[None].astype(float), int(times.sum())).get("kappa")

    def headline(self) -> Json:
        times, agreed, marked = self._times, self._agreed, self._marked
        items, agreeing = int(times.sum()), int(times[agreed].sum())
        figures = _agreement_counts(items, agreeing) | {
            "agreement_interval": _proportion(agreeing, items, _NO_IMAGES),
            "marked_agreement": _proportion(
                times[agreed & marked].sum(),
                times[marked].sum(),
                _NOTHING_MARKED if items else _NO_IMAGES,
            ),
        }
        rated = self._units if self.kind.has_units else self._things
        reason = _undefined_reason(items, rated, self._scale, has_units=self.kind.has_units)
        figures |= {name: self._figure(name, rated, reason) for name in COEFFICIENTS}
        if self.kind.has_units:
            reason = _undefined_reason(items, self._things, self._scale, has_units=False)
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


def _by_language(sample: Sample, overall: _Figures) -> Json:
    groups = _group_rows(sample.images.language)
    return {
        language: overall.for_rows(sample.images, rows).headline()
        for language, rows in zip(sample.languages, groups, strict=True)
    }


def _by_pair(sample: Sample, overall: _Figures) -> list[Json]:
    images = sample.images
    pairs, pair_of = images.pairs()
    intervals: list[Interval | None] = [None] * len(pairs)
    if len(pairs) <= MAX_PAIRS_WITH_INTERVALS:
        intervals = [overall.kappa_interval(images, rows) for rows in _group_rows(pair_of)]
    has_units = overall.kind.has_units
    totals = (
        np.bincount(pair_of, images.times * counts).astype(int).tolist()
        for counts in (1, images.agreed, images.units if has_units else images.things)
    )
    if not has_units:
        kappas = kappa_by_pair(images, pair_of, sample.scale)
    elif sample.scale.unit_categories:
        kappas = unit_kappa_by_pair(images, pair_of)
    else:
        kappas = np.full(len(pairs), np.nan)
    return [
        {
            "annotators": [sample.annotators[rater] for rater in pair],
            **_agreement_counts(items, agreed),
            "kappa": _figure(
                kappa, interval, things, _undefined_reason(items, things, sample.scale, has_units)
            ),
        }
        for pair, kappa, interval, items, agreed, things in zip(
            pairs.tolist(), kappas.tolist(), intervals, *totals, strict=True
        )
    ]


def _confusion(sample: Sample, uses: Mapping[str, int]) -> Json:
    """Return the confusion matrix. Shared labels are on the diagonal, and the rest are off it."""
    labels = [label for label in sample.scale.offered if label != NONE]
    has_category = category_matrix(sample.ratings, labels)
    first, second, times = (
        has_category[sample.rated[:, 0]],
        has_category[sample.rated[:, 1]],
        sample.rated[:, 2],
    )
    both = first.multiply(second)
    only_first, only_second = first - both, second - both
    lacks_first, lacks_second = (only.sum(axis=1) == 0 for only in (only_first, only_second))
    neither = times[(first + second).sum(axis=1) == 0].sum()
    if len(labels) > MAX_LABELS_IN_CONFUSION:
        ranked = sorted(range(len(labels)), key=lambda index: -uses.get(labels[index], 0))
        shown = sorted(ranked[:MAX_LABELS_IN_CONFUSION])
        labels = [labels[index] for index in shown]
        both, only_first, only_second = (part[:, shown] for part in (both, only_first, only_second))

    crossed = np.zeros((len(labels) + 1, len(labels) + 1))
    crossed[:-1, :-1] = (only_first.T @ only_second.multiply(times[:, None])).toarray()
    crossed[:-1, -1] = (times * lacks_second) @ only_first + (times * lacks_first) @ only_second
    counts = crossed + crossed.T + np.diag([*(times @ both), neither])

    size = len(labels) + bool(counts[-1].any())
    return {
        "categories": [*labels, None][:size],
        "counts": counts[:size, :size].astype(int).tolist(),
    }


def _group_rows(groups: Indices) -> list[Indices]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups)))[:-1]


def _agreement_counts(items: int, agreed: int) -> Json:
    share = agreed / items if items else None
    return {"items": items, "agreed": agreed, "disputed": items - agreed, "agreement": share}


def _undefined_reason(items: int, things: int, scale: Scale, has_units: bool) -> Message:
    if not items:
        return _NO_IMAGES
    if not things:
        return _NOTHING_TO_COUNT
    if has_units:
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
