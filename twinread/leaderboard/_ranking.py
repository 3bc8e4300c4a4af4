"""Ranking runs on the same images, and testing whether their differences are significant.

A run is given as its `Marks.terms`: each image's numerator and denominator for one metric.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twinread.intervals import Floats, bootstrap

ALPHA = 0.05

Pair = tuple[int, int]
"""The indexes of two runs."""

_SEED = 0
_RESAMPLES = 1000
_SHUFFLES = 19_999
_SHUFFLES_PER_PAIR = 50
_MAX_BATCH_VALUES = 500_000
_ROUNDING = 1e-12


class Difference(NamedTuple):
    """One run's figure minus another's. It has no interval where all resamples agree."""

    value: float
    low: float | None
    high: float | None

    def __neg__(self) -> "Difference":
        if self.low is None or self.high is None:
            return Difference(-self.value, None, None)
        return Difference(-self.value, -self.high, -self.low)


class Rank(NamedTuple):
    """The range of ranks that a run may have, counting only significant differences."""

    best: int
    worst: int

    def __str__(self) -> str:
        return f"{self.best}–{self.worst}" if self.is_tied else str(self.best)

    @property
    def is_tied(self) -> bool:
        return self.best < self.worst


@dataclass(frozen=True)
class Ranking:
    order: Sequence[int]
    """The runs from the highest figure to the lowest. Ties keep their input order."""
    differences: dict[Pair, Difference]
    p: dict[Pair, float]
    """The p-values, after Holm's correction over all pairs."""

    def is_real(self, a: int, b: int) -> bool:
        return self.p[a, b] <= ALPHA

    def rank_of(self, run: int) -> Rank:
        others = (other for other in self.order if other != run and self.is_real(run, other))
        beaten = [self.differences[run, other].value > 0 for other in others]
        return Rank(1 + beaten.count(False), len(self.order) - beaten.count(True))


def rank(runs: Sequence[Floats]) -> Ranking:
    """Test every pair of runs. The ranking has each pair in both orders."""
    pairs = list(combinations(range(len(runs)), 2))
    values = [round(float(_ratio(run.sum(axis=0))), 12) for run in runs]
    gaps = differences(runs, pairs)
    p = dict(zip(pairs, holm(paired_tests(runs, pairs)).tolist(), strict=True))
    return Ranking(
        sorted(range(len(runs)), key=lambda run: -values[run]),
        gaps | {(b, a): -gap for (a, b), gap in gaps.items()},
        p | {(b, a): value for (a, b), value in p.items()},
    )


def differences(runs: Sequence[Floats], pairs: Sequence[Pair]) -> dict[Pair, Difference]:
    """Return each pair's difference, with a 95% percentile interval from a paired bootstrap."""
    if not pairs:
        return {}
    weighted_sums, images = _weighted_summer(runs), len(runs[0])

    def gaps(weights: Floats) -> dict[Pair, Floats]:
        values = _ratio(weighted_sums(weights))
        return {(a, b): values[a] - values[b] for a, b in pairs}

    unit_weights = np.ones(images, np.int64)
    observed = gaps(unit_weights[None].astype(float))
    results = {}
    for pair, (low, high) in bootstrap(gaps, unit_weights, _RESAMPLES, images + len(pairs)).items():
        value = float(observed[pair][0])
        bounds = (min(low, value), max(high, value)) if high - low > _ROUNDING else (None, None)
        results[pair] = Difference(value, *bounds)
    return results


def paired_tests(runs: Sequence[Floats], pairs: Sequence[Pair]) -> Floats:
    """Return each pair's p-value, from swapping the two runs' answers on random images.

    All pairs use the same swaps, so one matrix product serves them all.
    """
    if not pairs:
        return np.empty(0)
    weighted_sums, images, (a, b) = _weighted_summer(runs), len(runs[0]), np.transpose(pairs)
    totals_a, totals_b = (weighted_sums(np.ones((1, images)))[:, side] for side in (a, b))
    observed = np.abs(_ratio(totals_a) - _ratio(totals_b))
    # The smallest p is 1 / (shuffles + 1), and it must stay significant after Holm's correction.
    shuffles = max(_SHUFFLES, _SHUFFLES_PER_PAIR * len(pairs))
    batch = max(_MAX_BATCH_VALUES // (images + 10 * len(pairs)), 1)
    generator, as_wide = np.random.default_rng(_SEED), np.zeros(len(pairs))
    for start in range(0, shuffles, batch):
        shape = min(batch, shuffles - start), ceil(images / 64)
        bits = generator.integers(2**64, size=shape, dtype="u8").astype("<u8").view(np.uint8)
        sums = weighted_sums(np.unpackbits(bits, axis=1, count=images))
        moved = sums[:, b] - sums[:, a]
        gaps = np.abs(_ratio(totals_a + moved) - _ratio(totals_b - moved))
        as_wide += (gaps >= observed - _ROUNDING).sum(axis=1)
    return (as_wide + 1) / (shuffles + 1)


def holm(p: Floats) -> Floats:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def _weighted_summer(runs: Sequence[Floats]) -> Callable[[NDArray[Any]], Floats]:
    """Return a function from rows of image weights to sums, indexed by term, run and row."""
    # Imported here, so that a command which compares nothing does not wait for SciPy.
    from scipy.sparse import csc_array

    # A dense product is ten times slower on a busy server, where BLAS's threads hold it up.
    terms = csc_array(np.stack([run.T for run in runs], axis=1).reshape(2 * len(runs), -1))
    return lambda weights: (terms @ weights.T.astype(float, order="C")).reshape(2, len(runs), -1)


def _ratio(terms: Floats) -> Floats:
    """Divide the numerators by the denominators. As in a score, x / 0 is 0."""
    numerator, denominator = terms
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.inf))
