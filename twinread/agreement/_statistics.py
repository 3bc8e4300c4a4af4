"""The chance-corrected figures and the kind's ratios for one set of images, with intervals."""

from collections.abc import Mapping

import numpy as np

from twinread.agreement._arrays import Floats, Images, Scale, to_sparse
from twinread.agreement._coefficients import Sums, Tally, by_category, divide, overall
from twinread.agreement._pairings import OnePairEach, Panels
from twinread.agreement._units import UnitSums, UnitTally, unit_coefficients
from twinread.intervals import Interval, wilson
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
        """With `panels`, the rows of `images` are its comparisons, and agreement is a ratio too."""
        self._scale, self._labels, self._has_panels = scale, labels, panels is not None
        pairings = panels or OnePairEach(images)
        self.tally = Tally(images, scale, pairings)
        self._units = UnitTally(images, pairings) if kind.has_units else None
        self._ratios, counts = list(kind.ratios), images.counts
        if panels:
            self._ratios += ["agreement_interval", "marked_agreement"]
            agreed, marked = images.agreed, images.marked
            counts = np.column_stack(
                [counts, agreed, np.ones_like(agreed), agreed & marked, marked]
            )
        # A sparse product adds in one order on every machine, which BLAS does not promise.
        self.terms = pairings.total(to_sparse(counts))
        self.width = self.tally.width + (self._units.width if self._units else 0)

    def __call__(self, weights: Floats) -> dict[Name, Floats]:
        """Return every figure. `weights` has a row for each sample and a column for each image."""
        figures = self._coefficients(
            self.tally.sums(weights), self._units.sums(weights) if self._units else None
        )
        counts = (weights @ self.terms).T
        figures.update(zip(self._ratios, divide(counts[::2], counts[1::2]), strict=True))
        if self._has_panels:  # Weights such as 1/3 can turn 0.75 into 0.7500000000000001.
            return {name: values.round(14) for name, values in figures.items()}
        return figures

    def kappa(self, weights: Floats) -> dict[Name, Floats]:
        """Return κ alone."""
        if not self._units:
            return {"kappa": overall(self.tally.sums(weights), self._scale)["kappa"]}
        if not (categories := self._scale.unit_categories):
            return {}
        return {"kappa": unit_coefficients(self._units.sums(weights), categories)["kappa"]}

    def widen(
        self, intervals: Mapping[Name, Interval], weights: Floats, images: int
    ) -> dict[Name, Interval]:
        """Replace each interval that has no width with one derived from Wilson's.

        If every resample gives the same value, the images are too few or too alike for a
        bootstrap. A coefficient is then recomputed at the bounds of Wilson's interval for the
        observed agreement, and a ratio is taken as a proportion. Each image is one trial.
        """
        zero_width = {name: low for name, (low, high) in intervals.items() if high - low < 1e-12}
        if not zero_width:
            return dict(intervals)
        sums, units = self.tally.sums(weights), self._units.sums(weights) if self._units else None
        bounds = [
            self._coefficients(
                self._at_bound(sums, images, bound),
                units and units._replace(equal=_at_bound(units.equal, units.units, images, bound)),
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


def _at_bound(hits: Floats, total: Floats, images: int, bound: int) -> Floats:
    """Return the number of hits at the lower (0) or upper (1) bound of their interval."""
    shares = np.nan_to_num(divide(hits, total)).clip(0, 1)
    bounds = [wilson(share * images, images)[bound] for share in shares.ravel().tolist()]
    return np.asarray(np.reshape(bounds, shares.shape) * total)
