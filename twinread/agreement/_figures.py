"""Computing agreement statistics and their confidence intervals, as JSON."""

import math
from typing import Any

import numpy as np

from twinread.agreement._arrays import (
    NONE,
    Images,
    Scale,
    to_sparse,
)
from twinread.agreement._coefficients import COEFFICIENTS
from twinread.agreement._fingerprints import Indices
from twinread.agreement._pairings import Panels
from twinread.agreement._statistics import Name, Statistics
from twinread.errors import Message
from twinread.intervals import Interval, bootstrap, count_resamples, wilson
from twinread.kinds import Kind

Json = dict[str, Any]

NO_IMAGES = Message("No image has two answers yet.")
_NOTHING_MARKED = Message("Nobody has marked anything.")
NOTHING_TO_COUNT = Message("The answers hold nothing for this figure to count.")
_NO_LABELS = Message("Nothing that both people rated has a label.")
_NO_CONTENT = Message("No region has text or labels, so box F1 is the figure to read.")
_UNUSED = Message("Nobody has given this rating.")
_NO_VARIETY = Message("The ratings never vary, so agreement beyond chance is undefined.")
_UNEQUAL = Message(
    "Fleiss’ κ needs the same number of answers for every image. Krippendorff’s α does not."
)


class Figures:
    """The figures of one set of distinct images. It does not keep their large arrays."""

    def __init__(
        self,
        kind: Kind,
        scale: Scale,
        images: Images,
        resamples: int = 0,
        labels: bool = False,
        panels: Panels | None = None,
    ) -> None:
        self.kind, self._scale = kind, scale
        self._times, self._agreed, self._marked = images.times, images.agreed, images.marked
        if panels:
            self._times = np.ones(panels.images, np.int64)
        self._resamples = resamples or count_resamples(len(images.times))
        statistics = Statistics(kind, scale, images, labels=labels, panels=panels)

        observed = self._times[None].astype(float)
        sums = statistics.tally.sums(observed)
        self.ratings = round(2 * sums.things.item())
        self._things, self._units = round(sums.things.item()), int(images.units @ images.times)
        self.uses = dict(zip(scale.used, map(round, sums.uses[0].tolist()), strict=True))
        self._split = dict(zip(scale.used, map(round, sums.split[0].tolist()), strict=True))
        self._values = {name: value.item() for name, value in statistics(observed).items()}
        intervals = bootstrap(statistics, self._times, self._resamples, statistics.width)
        self.intervals = statistics.widen(intervals, observed, int(self._times.sum()))

    def for_rows(self, images: Images, rows: Indices) -> "Figures":
        """Return the same figures for a subset of the images."""
        return Figures(self.kind, self._scale, images.take(rows).distinct(), self._resamples)

    def kappa_interval(self, images: Images, rows: Indices) -> Interval | None:
        """Return the interval of κ in `for_rows`, without resampling the other figures."""
        if len(rows) == len(images.times):
            return self.intervals.get("kappa")
        return self.pair_interval(images.take(rows))

    def pair_interval(self, images: Images) -> Interval | None:
        images = images.distinct()
        statistics = Statistics(self.kind, self._scale, images)
        return statistics.kappa_interval(images.times, self._resamples)

    def headline(self) -> Json:
        """Return the agreement and the coefficients. `ratio_figures` has the kind's ratios."""
        times, agreed, marked = self._times, self._agreed, self._marked
        items, agreeing = int(times.sum()), int(times[agreed].sum())
        figures = agreement_counts(items, agreeing) | {
            "agreement_interval": proportion(agreeing, items, NO_IMAGES),
            "marked_agreement": proportion(
                times[agreed & marked].sum(),
                times[marked].sum(),
                _NOTHING_MARKED if items else NO_IMAGES,
            ),
        }
        rated = self._units if self.kind.has_units else self._things
        reason = undefined_reason(items, rated, self._scale, has_units=self.kind.has_units)
        figures |= {name: self._figure(name, rated, reason) for name in (*COEFFICIENTS, "fleiss")}
        if self.kind.has_units:
            reason = undefined_reason(items, self._things, self._scale, has_units=False)
            figures["label_kappa"] = self._figure("label_kappa", self._things, reason)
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
        return as_figure(self._values.get(name, math.nan), self.intervals.get(name), n, reason)


class PanelFigures(Figures):
    """The figures of images with any number of answers. Each figure's `n` counts images."""

    def __init__(self, kind: Kind, scale: Scale, comparisons: Images, panels: Panels) -> None:
        self._sizes = panels.sizes
        resamples = count_resamples(len(panels.pair_of))
        super().__init__(kind, scale, comparisons, resamples, labels=True, panels=panels)
        outcomes = np.column_stack([~comparisons.agreed, comparisons.marked]).astype(float)
        disputed, marked = panels.total(to_sparse(outcomes)).toarray().T > 0
        self._agreed, self._marked = ~disputed, marked

    def headline(self) -> Json:
        figures, items = super().headline(), len(self._sizes)
        share = self._values["agreement_interval"]
        figures |= {
            "agreement": share,
            "agreement_interval": self._figure("agreement_interval", items, NO_IMAGES),
            "marked_agreement": self._figure("marked_agreement", items, _NOTHING_MARKED)
            | {"n": int(self._marked.sum())},
            **{name: self._figure(name, items, NOTHING_TO_COUNT) for name in self.kind.ratios},
        }
        if self._sizes.min() < self._sizes.max():
            figures["fleiss"] = as_figure(math.nan, None, items, _UNEQUAL)
        return figures

    def _figure(self, name: Name, n: int, reason: Message) -> Json:
        return super()._figure(name, len(self._sizes), reason)


def agreement_counts(items: int, agreed: int) -> Json:
    share = agreed / items if items else None
    return {"items": items, "agreed": agreed, "disputed": items - agreed, "agreement": share}


def undefined_reason(items: int, things: int, scale: Scale, has_units: bool) -> Message:
    if not items:
        return NO_IMAGES
    if not things:
        return NOTHING_TO_COUNT
    if has_units:
        return _NO_VARIETY if scale.unit_categories else _NO_CONTENT
    return _NO_VARIETY if scale.used else _NO_LABELS


def proportion(hits: float, n: float, reason: Message) -> Json:
    hits, n = int(hits), int(n)
    return as_figure(hits / n if n else math.nan, wilson(hits, n) if n else None, n, reason)


def as_figure(value: float, interval: Interval | None, n: int, reason: Message) -> Json:
    if math.isnan(value):
        return {"value": None, "reason": reason, "n": n}
    # With very few images, the percentiles can all fall on one side of the value.
    low, high = (min(interval[0], value), max(interval[1], value)) if interval else (None, None)
    return {"value": value, "low": low, "high": high, "n": n}
