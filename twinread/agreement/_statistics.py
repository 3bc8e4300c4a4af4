"""The chance-corrected figures for one set of images, with intervals."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from twinread.agreement._arrays import Floats, Images, Scale, to_sparse
from twinread.agreement._coefficients import Sums, Tally, by_category, divide, overall
from twinread.agreement._pairings import OnePairEach, Panels
from twinread.agreement._units import UnitSums, UnitTally, unit_coefficients
from twinread.intervals import Interval, bootstrap, wilson
from twinread.kinds import Kind

Name = str | tuple[str, str]
"""A figure's key, or a coefficient's key and a label."""


class Statistics:
    """Computes every figure under any weights of the images, as a bootstrap needs."""

    def __init__(
        self,
        kind: Kind,
        scale: Scale,
        images: Images,
        *,
        labels: bool = False,
        panels: Panels | None = None,
    ) -> None:
        """With `panels`, the rows of `images` are its comparisons, and ratios are computed too."""
        self._scale, self._labels, self._has_panels = scale, labels, panels is not None
        self._images, self._pairings = images, panels or OnePairEach(images)
        self._units = UnitTally(images, self._pairings) if kind.has_units else None
        if panels:
            self._ratios = [*kind.ratios, "agreement_interval", "marked_agreement"]
            agreed, marked = images.agreed, images.marked
            counts = [images.counts, agreed, np.ones_like(agreed), agreed & marked, marked]
            # A sparse product adds in one order on every machine, which BLAS does not promise.
            self._terms = panels.total(to_sparse(np.column_stack(counts)))

    @cached_property
    def tally(self) -> Tally:
        return Tally(self._images, self._scale, self._pairings)

    @property
    def width(self) -> int:
        return int(self.tally.width + (self._units.width if self._units else 0))

    def __call__(self, weights: Floats) -> dict[Name, Floats]:
        """Return every figure. `weights` has a row for each sample and a column for each image."""
        figures = self._coefficients(
            self.tally.sums(weights), self._units.sums(weights) if self._units else None
        )
        if not self._has_panels:
            return figures
        counts = (weights @ self._terms).T
        figures.update(zip(self._ratios, divide(counts[::2], counts[1::2]), strict=True))
        # Weights such as 1/3 can turn 0.75 into 0.7500000000000001.
        return {name: values.round(14) for name, values in figures.items()}

    def kappa_interval(self, times: NDArray[np.int64], resamples: int) -> Interval | None:
        """Return the interval of κ as `widen` gives it, without computing the other figures."""
        if self._units and not self._scale.unit_categories:
            return None
        width = (self._units or self.tally).width
        interval = bootstrap(self._kappa, times, resamples, width).get("kappa")
        if not interval or not has_no_width(interval):
            return interval
        observed, images = times[None].astype(float), int(times.sum())
        if not self._units:
            return self.widen({"kappa": interval}, observed, images)["kappa"]
        units, categories = self._units.sums(observed), self._scale.unit_categories
        low, high = (
            unit_coefficients(_units_at_bound(units, images, bound), categories)["kappa"].item()
            for bound in (0, 1)
        )
        return max(low, -1), high

    def widen(
        self, intervals: Mapping[Name, Interval], weights: Floats, images: int
    ) -> dict[Name, Interval]:
        """Replace each interval that has no width with one derived from Wilson's.

        If every resample gives the same value, the images are too few or too alike for a
        bootstrap. A coefficient is then recomputed at the bounds of Wilson's interval for the
        observed agreement, and a ratio is taken as a proportion. Each image is one trial.
        """
        zero_width = {name: ends[0] for name, ends in intervals.items() if has_no_width(ends)}
        if not zero_width:
            return dict(intervals)
        sums, units = self.tally.sums(weights), self._units.sums(weights) if self._units else None
        bounds = [
            self._coefficients(
                self._at_bound(sums, images, bound), units and _units_at_bound(units, images, bound)
            )
            for bound in (0, 1)
        ]
        widened = dict(intervals)
        for name, value in zero_width.items():
            if name in bounds[0]:
                widened[name] = max(bounds[0][name].item(), -1), bounds[1][name].item()
            else:
                widened[name] = wilson(min(value, 1) * images, images)
        return widened

    def _kappa(self, weights: Floats) -> dict[Name, Floats]:
        if not self._units:
            return {"kappa": overall(self.tally.sums(weights), self._scale)["kappa"]}
        categories = self._scale.unit_categories
        return {"kappa": unit_coefficients(self._units.sums(weights), categories)["kappa"]}

    def _at_bound(self, sums: Sums, images: int, bound: int) -> Sums:
        """Return the sums with the disagreement set to one bound of Wilson's interval."""
        sums = sums._replace(distance=None)  # So weighted κ gets the bounds of plain κ.
        if not self._scale.exclusive:
            equal = _at_bound(sums.things - sums.split, sums.things, images, bound)
            return sums._replace(split=sums.things - equal)
        # A disagreement splits two categories. The total is shared out by how much each is used.
        differing = sums.split.sum(axis=1, keepdims=True) / 2
        equal = _at_bound(sums.things - differing, sums.things, images, bound)
        shares = divide(sums.split, 2 * differing) if differing else sums.uses / sums.uses.sum()
        return sums._replace(split=2 * (sums.things - equal) * shares)

    def _coefficients(self, sums: Sums, units: UnitSums | None) -> dict[Name, Floats]:
        figures: dict[Name, Floats] = {}
        figures.update(overall(sums, self._scale).items())
        if units:
            figures["label_kappa"] = figures["kappa"]
            categories = self._scale.unit_categories
            for name, values in unit_coefficients(units, categories).items():
                figures[name] = values if categories else np.full_like(values, np.nan)
        if self._labels:
            for name, values in by_category(sums).items():
                for label, column in zip(self._scale.used, values.T, strict=True):
                    figures[name, label] = column
        return figures


def has_no_width(interval: Interval) -> bool:
    return interval[1] - interval[0] < 1e-12


def _units_at_bound(sums: UnitSums, images: int, bound: int) -> UnitSums:
    return sums._replace(equal=_at_bound(sums.equal, sums.units, images, bound))


def _at_bound(hits: Floats, total: Floats, images: int, bound: int) -> Floats:
    """Return the number of hits at the lower (0) or upper (1) bound of their interval."""
    shares = np.nan_to_num(divide(hits, total)).clip(0, 1)
    bounds = [wilson(share * images, images)[bound] for share in shares.ravel().tolist()]
    return np.asarray(np.reshape(bounds, shares.shape) * total)
