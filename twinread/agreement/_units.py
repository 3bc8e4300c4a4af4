"""κ, α, AC1 and PABAK over units, where there can be as many categories as units.

A unit is a pair of matched regions, or an unmatched region. No dense table of categories is built,
so time and memory are linear in the number of units.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from twinread.agreement._arrays import Floats, Images, Sparse, sparse, to_sparse
from twinread.agreement._coefficients import divide
from twinread.agreement._encoding import Record
from twinread.agreement._fingerprints import Indices
from twinread.agreement._pairings import Pairings
from twinread.kinds.base import BLANK, NOT_MARKED

_MAX_RATERS_LISTED = 16


class UnitSums(NamedTuple):
    """The counts behind the coefficients, with one value for each sample."""

    units: Floats
    equal: Floats
    """The units to which both raters gave the same category."""
    equal_by_chance: Floats
    """The same count, if each rater chose categories at random at their own rates."""
    squared_uses: Floats
    """The sum over categories of the squared number of ratings."""


def unit_coefficients(sums: UnitSums, categories: int) -> dict[str, Floats]:
    """Return each coefficient. `categories` is how many there are in all the ratings."""
    ratings, q = 2 * sums.units, np.float64(categories)
    same_category = divide(sums.squared_uses, ratings**2)
    chance = {
        "kappa": divide(sums.equal_by_chance, sums.units),
        "alpha": divide(sums.squared_uses - ratings, ratings * (ratings - 1)),
        "fleiss": same_category,
        "ac1": divide(1 - same_category, q - 1),
        "pabak": np.full_like(sums.units, divide(np.float64(1), q)),
    }
    disagreement = 1 - divide(sums.equal, sums.units)
    return {name: 1 - divide(disagreement, 1 - share) for name, share in chance.items()}


def unit_kappa_by_pair(images: Images, straight: Sparse, swapped: Sparse) -> Floats:
    """Return Cohen's κ for each pair of raters, from the units that the two share."""
    units, equal = ((straight + swapped) @ counts for counts in (images.units, images.equal_units))
    lower = straight @ images.first_units + swapped @ images.second_units
    higher = straight @ images.second_units + swapped @ images.first_units
    chance = divide(lower.multiply(higher).sum(axis=1), units**2)
    return 1 - divide(1 - divide(equal, units), 1 - chance)


class UnitTally:
    """Sums the units of images under any weights."""

    def __init__(self, images: Images, pairings: Pairings) -> None:
        self._raters, self._pairs = pairings.raters, pairings.pairs
        pairs = len(self._pairs)
        self._units = pairings.by_pair(images.units)
        self._equal = pairings.total(to_sparse(images.equal_units[:, None].astype(float)))
        self._members = sparse(
            1, np.arange(2 * pairs) // 2, self._pairs.ravel(), (pairs, self._raters)
        )

        # A cell is one rater's use of one category. They are sorted by category, then by rater.
        uses = pairings.by_rater(images.first_units, images.second_units)
        keys = uses.category.astype(np.int64) * self._raters + uses.rater
        cells, cell_of = np.unique(keys, return_inverse=True)
        self._uses = sparse(uses.times, uses.image, cell_of, (pairings.images, len(cells)))
        category, self._rater = np.divmod(cells, self._raters)
        _, category, users = np.unique(category, return_inverse=True, return_counts=True)
        self._by_category = sparse(1, np.arange(len(cells)), category, (len(cells), len(users)))

        # Chance agreement multiplies two partners' cells of a category. Listing those products is
        # many times faster than a product of matrices, but grows with the square of its raters.
        is_listed = users[category] <= _MAX_RATERS_LISTED
        self._factors, pair_of = self._list_products(np.flatnonzero(is_listed), category)
        self._by_pair = sparse(1, np.arange(len(pair_of)), pair_of, (len(pair_of), pairs))
        self._common = np.flatnonzero(~is_listed)
        self._common_category = np.unique(category[self._common], return_inverse=True)[1]
        self.width = 4 * len(cells) + 3 * len(pair_of) + pairs + min(self._raters, 1000) ** 2
        """The approximate number of values that one sample holds in memory."""

    def sums(self, weights: Floats) -> UnitSums:
        """Return the sums. `weights` has a row for each sample and a column for each image."""
        units, uses = weights @ self._units, weights @ self._uses
        first, second = (uses.T.take(cells, axis=0) for cells in self._factors)
        shared = (first * second).T @ self._by_pair
        if len(self._common):
            shared += self._sum_common_products(uses[:, self._common])
        rated, (a, b) = np.maximum(units @ self._members, 1), self._pairs.T
        return UnitSums(
            units=units.sum(axis=1),
            equal=(weights @ self._equal)[:, 0],
            equal_by_chance=(units * shared / (rated[:, a] * rated[:, b])).sum(axis=1),
            squared_uses=np.square(uses @ self._by_category).sum(axis=1),
        )

    def _list_products(self, cells: Indices, category: Indices) -> tuple[Indices, Indices]:
        """Return every two cells of one category whose raters are a pair, and that pair's index."""
        candidates = []
        for gap in range(min(self._raters, _MAX_RATERS_LISTED)):
            both = np.stack([cells[: max(len(cells) - gap, 0)], cells[gap:]])
            candidates.append(both[:, category[both[0]] == category[both[1]]])
        factors = np.concatenate(candidates, axis=1)
        wanted = self._rater[factors[0]] * self._raters + self._rater[factors[1]]
        known = self._pairs[:, 0] * self._raters + self._pairs[:, 1]
        is_pair = np.isin(wanted, known)
        return factors[:, is_pair], np.searchsorted(known, wanted[is_pair])

    def _sum_common_products(self, uses: Floats) -> Floats:
        """Return each pair's sum of products, over the categories that many raters use."""
        samples, categories = len(uses), int(self._common_category.max()) + 1
        # One block for each sample, so that a single product serves all of them.
        block = np.arange(samples)[:, None]
        table = sparse(
            uses.ravel(),
            (self._rater[self._common] + block * self._raters).ravel(),
            (self._common_category + block * categories).ravel(),
            (samples * self._raters, samples * categories),
        )
        products = table @ table.T
        products.sort_indices()
        block_raters = ((rater + block * self._raters).ravel() for rater in self._pairs.T)
        return np.asarray(products[*block_raters]).reshape(samples, -1)


def hide_categories(records: Iterable[Record], known: Collection[str]) -> Iterator[Record]:
    """Replace the categories that are not `known` with serial numbers, which changes no figure.

    A category is a hash of a region's text, from which a short text could be guessed.
    """
    names = {NOT_MARKED: NOT_MARKED, BLANK: BLANK}

    def rename(category: str) -> str:
        return category if category in known else names.setdefault(category, f"#{len(names)}")

    for record in records:
        yield replace(record, units=[(rename(a), rename(b)) for a, b in record.units])
