"""Computing metrics and their intervals from the counts of a set of images."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from twinread.intervals import Floats, bootstrap, count_resamples, wilson
from twinread.kinds.scorers import Counts, Metric

_Row = tuple[tuple[str, float], ...]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    n: int


class Sample:
    """The counts of a set of images. Equal images share a row, so that resampling is cheap."""

    def __init__(self) -> None:
        self.cases = 0
        self._rows = Counter[_Row]()

    def add(self, image: Counts, cases: int) -> None:
        self.cases += cases
        self._rows[tuple(sorted((name, count) for name, count in image.items() if count))] += 1

    def totals(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for row, times in sorted(self._rows.items()):
            for name, count in row:
                totals[name] = totals.get(name, 0) + count * times
        return totals

    def estimates(self, metrics: Sequence[Metric]) -> dict[str, Estimate]:
        rows = sorted(self._rows)
        times = np.array([self._rows[row] for row in rows], np.int64)
        totals = self.totals()
        columns = {name: index for index, name in enumerate(totals)}
        counts = _matrix([dict(row) for row in rows], columns)
        ratios = {metric.key: _Ratio.of(metric, counts, columns) for metric in metrics}

        def values(weights: Floats) -> dict[str, Floats]:
            results = {key: ratio.value(weights) for key, ratio in ratios.items()}
            for metric in metrics:
                if metric.harmonic_mean_of:
                    a, b = (np.nan_to_num(results[key]) for key in metric.harmonic_mean_of)
                    # The metric's own ratio is 0, or NaN where there is nothing to count.
                    results[metric.key] += 2 * a * b / np.where(a + b > 0, a + b, 1)
            return results

        observed = values(times[None].astype(float))
        resampled = bootstrap(values, times, count_resamples(len(rows)), len(rows) + len(columns))

        estimates = {}
        for metric in metrics:
            ratio = ratios[metric.key]
            denominator = ratio.denominator.sum(axis=1)
            if not (images := int(times[denominator > 0].sum())):
                estimates[metric.key] = Estimate(0.0, 0.0, 1.0, 0)
                continue
            value = float(observed[metric.key][0])
            low, high = resampled[metric.key]
            # Resampling images that all score the same would claim certainty.
            if high - low < 1e-12 or (not metric.harmonic_mean_of and ratio.is_proportion()):
                low, high = wilson(value * images, images)
            n = images if metric.macro else sum(totals.get(k, 0) for k in metric.denominator)
            estimates[metric.key] = Estimate(value, min(low, value), max(high, value), int(n))
        return estimates


class _Ratio(NamedTuple):
    """A metric's two sums, as sparse arrays of a sample's rows by classes."""

    numerator: Any
    denominator: Any

    @classmethod
    def of(cls, metric: Metric, counts: Any, columns: dict[str, int]) -> "_Ratio":
        classes = [""]
        if metric.macro:
            classes = sorted({name[name.index(":") :] for name in columns if ":" in name})
        return cls(
            *(
                counts @ _matrix([{k + c: w for k, w in side.items()} for c in classes], columns).T
                for side in (metric.numerator, metric.denominator)
            )
        )

    def value(self, weights: Floats) -> Floats:
        """Return, for each row of weights, the mean over the classes that occur, or NaN."""
        # A penalty can outweigh the credit, and a score stops at 0.
        numerator, denominator = np.maximum(weights @ self.numerator, 0), weights @ self.denominator
        with np.errstate(invalid="ignore"):
            return np.asarray(
                np.nansum(numerator / denominator, axis=1) / (denominator > 0).sum(axis=1)
            )

    def is_proportion(self) -> bool:
        """Return whether each image is at most one trial, which it passes or fails."""
        return self.denominator.shape[1] == 1 and all(
            np.isin(side.data, (0, 1)).all() for side in self
        )


def _matrix(rows: Sequence[Counts], columns: dict[str, int]) -> Any:
    # Imported here, so that a command which scores nothing does not wait for SciPy.
    from scipy.sparse import csr_array

    cells = [
        (i, columns[k], v) for i, row in enumerate(rows) for k, v in row.items() if k in columns
    ]
    i, j, values = np.array(cells, float).reshape(-1, 3).T
    return csr_array((values, (i.astype(int), j.astype(int))), shape=(len(rows), len(columns)))
