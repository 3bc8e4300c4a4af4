"""Which raters' answers were compared on which image, for summing comparisons by image.

Each method takes values with a row for each comparison, and returns a row for each image.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from twinread.agreement._arrays import Images, Sparse, sparse
from twinread.agreement._fingerprints import Indices

_MAX_LOOKUP = 20_000_000


class Uses(NamedTuple):
    """How often a rater used a category on an image. Equal positions add up."""

    image: Indices
    rater: Indices
    category: Indices
    times: NDArray[np.floating]


class Pairings(Protocol):
    images: int
    raters: int
    pairs: Indices
    """The distinct pairs of raters, lower number first."""

    def total(self, values: Sparse) -> Sparse: ...

    def by_pair(self, values: Indices) -> Sparse:
        """Return the values with a column for each of `pairs`."""

    def by_rater(self, first: Sparse, second: Sparse) -> Uses: ...


class OnePairEach:
    """Two raters for each image, so that a comparison is an image."""

    def __init__(self, images: Images) -> None:
        self.images, self.raters = len(images.times), int(images.raters.max(initial=0)) + 1
        self.pairs, self._pair_of = images.pairs()
        self._raters = images.raters

    def total(self, values: Sparse) -> Sparse:
        return values

    def by_pair(self, values: Indices) -> Sparse:
        return sparse(values, np.arange(self.images), self._pair_of, (self.images, len(self.pairs)))

    def by_rater(self, first: Sparse, second: Sparse) -> Uses:
        sides = enumerate((first.tocoo(), second.tocoo()))
        columns = [(side.row, self._raters[side.row, n], side.col, side.data) for n, side in sides]
        return Uses(*map(np.concatenate, zip(*columns, strict=True)))


class Panels:
    """Any number of raters for each image. Each two of m raters weigh 1 / (m − 1).

    Equal answers share a number, so that two answers are compared once however many gave them.
    """

    def __init__(self, sizes: Sequence[int], raters: Indices, answers: Indices) -> None:
        """Take each image's number of ratings, then all ratings, in order of image and rater."""
        self.sizes = np.array(sizes, np.intp)
        self.images, self.raters = len(sizes), int(raters.max(initial=0)) + 1
        self._image_of = np.repeat(np.arange(self.images, dtype=np.int32), self.sizes)
        self._rater_of = raters
        self._first, self._second = _every_two(self.sizes)
        self._weights = (1 / (self.sizes - 1))[self._image_of[self._first]]
        self.pairs, self.pair_of = _number_pairs(raters, self._first, self._second)
        self.compared, self.comparison_of = _number_pairs(answers, self._first, self._second)
        """The distinct pairs of answers, and the index among them of each two ratings."""
        shape = len(raters), len(self.compared)
        self._sides = [
            sparse(self._weights, side, self.comparison_of, shape)
            for side in (self._first, self._second)
        ]
        ratings = np.arange(len(raters))
        self._by_image = (
            sparse(1, self._image_of, ratings, (self.images, len(raters))) @ self._sides[0]
        )

    def total(self, values: Sparse) -> Sparse:
        return self._by_image @ values

    def by_pair(self, values: Indices) -> Sparse:
        weighted, shape = self._weights * values[self.comparison_of], (self.images, len(self.pairs))
        return sparse(weighted, self._image_of[self._first], self.pair_of, shape)

    def by_rater(self, first: Sparse, second: Sparse) -> Uses:
        uses = (self._sides[0] @ first + self._sides[1] @ second).tocoo()
        return Uses(self._image_of[uses.row], self._rater_of[uses.row], uses.col, uses.data)

    def comparisons_by_pair(self) -> Sparse:
        """Return how often each pair of raters has each comparison, without weights."""
        return sparse(1, self.pair_of, self.comparison_of, (len(self.pairs), len(self.compared)))


def _every_two(sizes: Indices) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the positions of every two ratings of one image, the earlier one first."""
    starts = (np.cumsum(sizes) - sizes).astype(np.int32)
    pieces = [
        [
            (starts[sizes == size, None] + side.astype(np.int32)).ravel()
            for side in np.triu_indices(size, 1)
        ]
        for size in np.unique(sizes)
    ]
    first, second = map(np.concatenate, zip(*pieces, strict=True))
    return first, second


def _number_pairs(
    values: Indices, first: NDArray[np.int32], second: NDArray[np.int32]
) -> tuple[Indices, Indices]:
    """Return the distinct pairs of values at these positions, and each pair's index among them."""
    size = int(values.max()) + 1
    keys = values[first].astype(np.int64) * size + values[second]
    if size**2 > min(_MAX_LOOKUP, 10 * len(keys)):
        distinct, index_of = np.unique(keys, return_inverse=True)
    else:  # A table is many times faster than sorting.
        occurs = np.bincount(keys, minlength=size**2) > 0
        distinct, index_of = np.flatnonzero(occurs), (np.cumsum(occurs, dtype=np.int32) - 1)[keys]
    return np.stack(np.divmod(distinct, size), axis=1), index_of
