"""The κs, α, AC1 and PABAK, for many samples at once. An undefined value is NaN.

Each compares the observed disagreement with the disagreement expected by chance. Both are sums over
categories, each taken as present or absent. So the same sums give the figure for one label and the
figure for a single choice among many.
"""

from typing import NamedTuple

import numpy as np

from twinread.agreement._arrays import Floats, Images, Scale, Sparse, sparse, to_sparse
from twinread.agreement._pairings import Pairings

COEFFICIENTS = ("kappa", "alpha", "ac1", "pabak")
_ROUNDING = 1e-9
"""Sums of fractional weights can miss 0 by a little."""
_MAX_BATCH_VALUES = 1_000_000


class Sums(NamedTuple):
    """The counts behind the coefficients: a row for each sample, a column for each category."""

    things: Floats
    """How many things both raters rated, in a single column."""
    uses: Floats
    split: Floats
    """How many things got the category from exactly one rater."""
    both_by_chance: Floats
    """How many would get it from both, if each rater chose at random at their own rates."""
    distance: Floats | None = None
    """For weighted κ: the total distance between the two raters' labels, for each sample."""
    distance_by_chance: Floats | None = None


def by_category(sums: Sums) -> dict[str, Floats]:
    """Return each coefficient for each category, as present or absent. NaN if it is unused."""
    expected = _expected_splits(sums)
    expected["ac1"] = sums.things * (1 - 2 * _variance(sums))
    expected["pabak"] = sums.things / 2
    return {
        name: np.where(sums.uses > 0, 1 - divide(sums.split, splits), np.nan)
        for name, splits in expected.items()
    }


def overall(sums: Sums, scale: Scale) -> dict[str, Floats]:
    if not scale.exclusive:
        return {
            name: divide(np.nansum(values, axis=1), np.isfinite(values).sum(axis=1, dtype=float))
            for name, values in by_category(sums).items()
        }
    expected = {name: splits.sum(axis=1) for name, splits in _expected_splits(sums).items()}
    q, splits_if_all_differ = np.float64(len(scale.offered)), 2 * sums.things[:, 0]
    expected["ac1"] = splits_if_all_differ * (1 - divide(_variance(sums).sum(axis=1), q - 1))
    expected["pabak"] = splits_if_all_differ * (1 - divide(np.float64(1), q))
    values = {name: 1 - divide(sums.split.sum(axis=1), splits) for name, splits in expected.items()}
    if sums.distance is not None and sums.distance_by_chance is not None:
        values["kappa"] = 1 - divide(sums.distance, sums.distance_by_chance)
    return values


def divide(a: Floats | np.float64, b: Floats | np.float64) -> Floats:
    """Return a / b, or NaN where `b` is not positive."""
    return a / np.where(b > _ROUNDING, b, np.nan)


def _expected_splits(sums: Sums) -> dict[str, Floats]:
    ratings = 2 * sums.things
    return {
        "kappa": sums.uses - 2 * sums.both_by_chance,
        "alpha": divide(sums.uses * (ratings - sums.uses), ratings - 1),
        "fleiss": divide(sums.uses * (ratings - sums.uses), ratings),
    }


def _variance(sums: Sums) -> Floats:
    share = divide(sums.uses, 2 * sums.things)
    return share * (1 - share)


def kappa_by_pair(images: Images, straight: Sparse, swapped: Sparse, scale: Scale) -> Floats:
    """Return Cohen's κ of every pair of raters, in batches, since a large team has many pairs."""
    pairs = straight.shape[0]
    things = ((straight + swapped) @ images.things)[:, None]
    split = (straight + swapped) @ images.split
    lower_counts = straight @ images.first + swapped @ images.second
    higher_counts = straight @ images.second + swapped @ images.first

    distance = (straight + swapped) @ _distances(images, scale)

    kappas = np.empty(pairs)
    step = max(_MAX_BATCH_VALUES // max(len(scale.used), 1), 1)
    for start in range(0, pairs, step):
        part = slice(start, start + step)
        n, a, b = things[part], lower_counts[part].toarray(), higher_counts[part].toarray()
        sums = Sums(n, a + b, split[part].toarray(), divide(a * b, n))
        if scale.ordering:
            by_chance = (a @ scale.ordering.distances * b).sum(axis=1) / n[:, 0]
            sums = sums._replace(distance=distance[part], distance_by_chance=by_chance)
        kappas[part] = overall(sums, scale)["kappa"]
    return kappas


def _distances(images: Images, scale: Scale) -> Floats:
    """Return the weight of each row's disagreement, which is 0 if the labels have no order."""
    if not scale.ordering:
        return np.zeros(len(images.times))
    labels = np.arange(len(scale.used))
    a, b = ((side @ labels).astype(np.intp) for side in (images.first, images.second))
    return np.asarray(scale.ordering.distances[a, b])


class Tally:
    """Sums the ratings of images under any weights, as a bootstrap does for each resample."""

    def __init__(self, images: Images, scale: Scale, pairings: Pairings) -> None:
        rows, categories = pairings.images, images.first.shape[1]
        self._raters, self._pairs, self._ordering = pairings.raters, pairings.pairs, scale.ordering
        pairs = len(self._pairs)
        self._split = pairings.total(images.split.astype(float))
        self._things = pairings.by_pair(images.things)
        self._members = sparse(
            1, np.arange(2 * pairs) // 2, self._pairs.ravel(), (pairs, self._raters)
        )
        uses = pairings.by_rater(images.first, images.second)
        cells = uses.rater * categories + uses.category
        self._uses = sparse(uses.times, uses.image, cells, (rows, self._raters * categories))
        if scale.ordering:
            self._distance = pairings.total(to_sparse(_distances(images, scale)[:, None]))
        self.width = max(rows, pairs) + self._raters * categories
        """The approximate number of values that one sample holds in memory."""

    def sums(self, weights: Floats) -> Sums:
        """Return the sums. `weights` has a row for each sample and a column for each image."""
        samples, categories = len(weights), self._split.shape[1]
        things = weights @ self._things
        uses = (weights @ self._uses).reshape(samples, self._raters, categories)
        shares = uses / np.maximum(things @ self._members, 1)[:, :, None]

        # One block for each sample, so that memory follows the raters and not their pairs.
        size = samples * self._raters
        block_pairs = self._pairs + self._raters * np.arange(samples)[:, None, None]
        rated_together = sparse(
            things.ravel(), block_pairs[..., 0].ravel(), block_pairs[..., 1].ravel(), (size, size)
        )
        from_partners = (rated_together @ shares.reshape(size, categories)).reshape(shares.shape)
        distance = by_chance = None
        if self._ordering:
            distance = (weights @ self._distance)[:, 0]
            by_chance = (shares @ self._ordering.distances * from_partners).sum(axis=(1, 2))
        return Sums(
            things=things.sum(axis=1, keepdims=True),
            uses=uses.sum(axis=1),
            split=weights @ self._split,
            both_by_chance=(shares * from_partners).sum(axis=1),
            distance=distance,
            distance_by_chance=by_chance,
        )
