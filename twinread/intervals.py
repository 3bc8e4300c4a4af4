"""95% intervals: Wilson's for a proportion, and a seeded bootstrap over images for the rest."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from statistics import NormalDist
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
_SEED = 0
_MAX_BATCH_VALUES = 2_000_000
_Name = TypeVar("_Name", bound=Hashable)


def wilson(hits: float, n: float) -> Interval:
    centre, spread = hits + _Z**2 / 2, _Z * math.sqrt(hits * (n - hits) / n + _Z**2 / 4)
    return (
        (centre - spread) / (n + _Z**2) if hits else 0.0,
        (centre + spread) / (n + _Z**2) if hits < n else 1.0,
    )


def median_interval(values: Floats) -> Interval | None:
    """Return the order statistics that cover the median, or None for fewer than six values."""
    n = len(values)
    steps = np.arange(1, n // 2 + 1)
    log_counts = np.concatenate([[0], np.cumsum(np.log((n - steps + 1) / steps))])
    # So many values can be left out at each end, plus one, by the binomial distribution.
    if not (rank := int((np.cumsum(np.exp(log_counts - n * math.log(2))) <= 0.025).sum())):
        return None
    ordered = np.sort(values)
    return float(ordered[rank - 1]), float(ordered[n - rank])


def count_resamples(rows: int) -> int:
    """Return how many resamples to draw: fewer for many images, where the interval is stable."""
    return min(max(2_000_000 // max(rows, 1), 200), 1000)


def bootstrap(
    statistics: Callable[[Floats], Mapping[_Name, Floats]],
    times: NDArray[np.int64],
    resamples: int,
    width: int,
) -> dict[_Name, Interval]:
    """Return each statistic's percentile interval, over the resamples in which it is defined.

    `statistics` takes a row of weights for each resample, and needs `width` numbers for each.
    """
    if not len(times):
        return {}
    batch = max(_MAX_BATCH_VALUES // width, 1)
    batches = [statistics(weights) for weights in _weights(times, resamples, batch)]
    intervals = {}
    for name in batches[0]:
        if interval := _percentiles(np.concatenate([batch[name] for batch in batches])):
            intervals[name] = interval
    return intervals


def bootstrap_ratio(terms: NDArray[np.complex128], times: NDArray[np.int64]) -> Interval | None:
    """Return `bootstrap`'s interval for a ratio of two sums, at less than half of its cost.

    Each row's numerator and denominator are the real and imaginary parts of one number, so that
    they are drawn and added together.
    """
    rows, resamples = len(times), count_resamples(len(times))
    if _repeats_often(times):
        batches = _weights(times, resamples, max(_MAX_BATCH_VALUES // rows, 1))
        sums = np.concatenate([(weights * terms).sum(axis=1) for weights in batches])
    else:
        generator, images = np.random.default_rng(_SEED), np.repeat(terms, times)
        draws = (generator.integers(len(images), size=len(images)) for _ in range(resamples))
        sums = np.array([images.take(draw).sum() for draw in draws])
    return _percentiles(sums.real / np.where(sums.imag > 0, sums.imag, np.nan))


def _percentiles(values: Floats) -> Interval | None:
    if not len(defined := values[np.isfinite(values)]):
        return None
    low, high = np.quantile(defined, [0.025, 0.975]).tolist()
    return low, high


def _repeats_often(times: NDArray[np.int64]) -> bool:
    """Return whether drawing a count for each row is faster than drawing each image."""
    return bool(times.sum() > 5 * len(times))


def _weights(times: NDArray[np.int64], resamples: int, batch: int) -> Iterator[Floats]:
    """Yield batches of resamples, each as the number of times that every row is drawn."""
    generator = np.random.default_rng(_SEED)
    rows, images = len(times), int(times.sum())
    for start in range(0, resamples, batch):
        size = min(batch, resamples - start)
        if _repeats_often(times):
            yield generator.multinomial(images, times / images, size).astype(float)
        else:
            row_of, counts = np.repeat(np.arange(rows), times), np.empty((size, rows), np.int32)
            for index, draw in enumerate(
                generator.integers(images, size=(size, images), dtype=np.int32)
            ):
                counts[index] = np.bincount(row_of.take(draw), minlength=rows)
            # In this order, a product with a sparse matrix does not copy the weights first.
            yield counts.astype(float, order="F")
