"""Compared images as NumPy arrays, with a row for each image."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from twinread.agreement._encoding import EncodedRecords, RatingPair
from twinread.agreement._fingerprints import (
    Fingerprints,
    Indices,
    add_unit_structure,
    combine,
    fingerprint_rows,
    rank_raters,
    sum_by,
    unit_views,
)
from twinread.kinds import Kind
from twinread.kinds.base import BLANK, NOT_MARKED
from twinread.taxonomy import Taxonomy

Floats = NDArray[np.float64]
Sparse = Any
"""A `scipy.sparse.csr_array`."""

NONE = ""
"""The category of a rating that holds no label. No label's id is empty."""

_Key = TypeVar("_Key", str, RatingPair)


class Ordering(NamedTuple):
    """The order of the labels, for weighted κ."""

    weights: str
    labels: list[str]
    ranks: Indices
    """The index in `labels` of each used category."""
    distances: Floats
    """The weight of a disagreement between each two used categories."""


class Scale(NamedTuple):
    """The categories that ratings can have."""

    offered: list[str]
    """The scheme's categories, and any other that occurs in a rating."""
    used: list[str]
    """The categories that occur in a rating, sorted. These are the columns of every array."""
    exclusive: bool
    unit_categories: int
    """How many categories the units have, or 0 if no region has text or labels."""
    ordering: Ordering | None = None


@dataclass(frozen=True)
class Images:
    raters: Indices
    """The numbers of the two raters, in two columns."""
    language: Indices
    times: NDArray[np.int64]
    agreed: NDArray[np.bool_]
    marked: NDArray[np.bool_]
    counts: Floats
    """Two columns for each of the kind's ratios, or zeros if equal records were merged."""
    things: Indices
    """How many things both rated."""
    first: Sparse
    """For each category, the things to which the first rater gave it."""
    second: Sparse
    split: Sparse
    """For each category, the things to which exactly one of the two gave it."""
    units: Indices
    equal_units: Indices
    first_units: Sparse
    """For each category of units, the units to which the first rater gave it."""
    second_units: Sparse
    prints: Fingerprints
    """Two columns: a fingerprint of the row's contents, as each rater sees it.

    It does not depend on what the categories of units are called, which a release may hide.
    """
    unit_prints: Fingerprints
    """Two columns: a fingerprint that also depends on the names of those categories."""
    count_prints: Fingerprints
    """A fingerprint of the counts of all the row's images, to order rows that otherwise tie."""

    def take(self, rows: Indices) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def distinct(self) -> Self:
        """Return the images with equal rows merged, in any language, in a canonical order."""
        present, numbered = np.unique(self.raters, return_inverse=True)
        numbered = numbered.reshape(-1, 2)
        shared = self.prints * self.times.astype(np.uint64)[:, None] + self.count_prints[:, None]
        ranks = rank_raters(
            numbered.ravel(), numbered[:, ::-1].ravel(), shared.ravel(), len(present)
        )
        raters = ranks[numbered]
        views = combine(combine(raters, raters[:, ::-1]), self.prints)
        keys = combine(views, self.unit_prints).sum(axis=1)
        _, first_rows, merged_into = np.unique(keys, return_index=True, return_inverse=True)
        times = np.bincount(merged_into, self.times).astype(np.int64)
        count_prints = sum_by(merged_into, self.count_prints, len(times))
        order = np.lexsort((count_prints, times, views[first_rows].sum(axis=1)))
        return replace(
            self.take(first_rows[order]),
            raters=raters[first_rows[order]],
            times=times[order],
            count_prints=count_prints[order],
        )

    def by_pair(self, pair_of: Indices) -> tuple[Sparse, Sparse]:
        """Return two matrices that sum rows by pair: with the lower rater first, and second."""
        rows, pairs = np.arange(len(pair_of)), int(pair_of.max(initial=-1)) + 1
        in_order = self.raters[:, 0] <= self.raters[:, 1]
        return (
            sparse(self.times * in_order, pair_of, rows, (pairs, len(rows))),
            sparse(self.times * ~in_order, pair_of, rows, (pairs, len(rows))),
        )

    def pairs(self) -> tuple[Indices, Indices]:
        """Return the distinct pairs of raters, lower number first, and each row's pair."""
        size = self.raters.max(initial=0) + 1
        keys = self.raters.min(axis=1) * size + self.raters.max(axis=1)
        pairs, pair_of = np.unique(keys, return_inverse=True)
        return np.stack(np.divmod(pairs, size), axis=1), pair_of


class Sample(NamedTuple):
    images: Images
    scale: Scale
    annotators: list[str]
    languages: list[str]
    ratings: list[tuple[str, ...]]
    rated: Indices
    """For each pair of ratings that occurs: its two indexes in `ratings`, and its count."""


def build_sample(
    kind: Kind, taxonomy: Taxonomy | None, encoded: EncodedRecords, *, merge: bool
) -> Sample:
    """Convert records to arrays: a row for each, or with `merge`, for each `merged` one."""
    count_prints = fingerprint_rows(encoded.counts.view(np.int64))
    count_prints *= encoded.outcomes[:, 0].astype(np.uint64)
    if merge:
        encoded, merged_into = encoded.merged()
        count_prints = sum_by(merged_into, count_prints, len(encoded.language))
    annotators, raters = _sort_values(encoded.names, encoded.raters)
    languages, language = _sort_values(encoded.languages, encoded.language)
    times, agreed, marked, things, units = encoded.outcomes.T.astype(np.int64)
    categories = encoded.categories

    # The same pairs of ratings recur often, so process each distinct pair once.
    distinct_pairs, rating_pair_of = _sort_values(encoded.rating_pairs, encoded.ratings)
    ratings = sorted(set(chain.from_iterable(distinct_pairs)))
    index_of = {rating: index for index, rating in enumerate(ratings)}
    rated = np.array(
        [[index_of[both[side]] for both in distinct_pairs] for side in (0, 1)], np.intp
    )
    unit_row, unit_sides = np.repeat(np.arange(len(times)), units), encoded.units.T
    has_content = bool(set(categories) - {NOT_MARKED, BLANK})
    used_categories = int(np.count_nonzero(np.bincount(encoded.units.ravel())))
    scale = _scale(kind, taxonomy, ratings, used_categories * has_content)
    row_of = np.repeat(np.arange(len(times)), things)
    by_row = sparse(1, row_of, rating_pair_of, (len(times), len(distinct_pairs)))
    has_category = category_matrix([r or (NONE,) * scale.exclusive for r in ratings], scale.used)
    first, second = has_category[rated[0]], has_category[rated[1]]

    outcome = combine(agreed, marked)
    views = [sum_by(row_of, combine(*v)[rating_pair_of], len(times)) for v in (rated, rated[::-1])]
    prints = np.stack([combine(outcome, view) for view in views], axis=1)
    if len(unit_row):
        prints = add_unit_structure(prints, unit_row, unit_sides, times)

    images = Images(
        raters=raters,
        language=language,
        times=times,
        agreed=agreed.astype(bool),
        marked=marked.astype(bool),
        counts=encoded.counts,
        things=things,
        # Single precision holds these small counts exactly, and a sum of them is in double.
        first=(by_row @ first).astype(np.float32),
        second=(by_row @ second).astype(np.float32),
        split=(by_row @ abs(first - second)).astype(np.float32),
        units=units,
        equal_units=np.bincount(unit_row[unit_sides[0] == unit_sides[1]], minlength=len(times)),
        first_units=sparse(1, unit_row, unit_sides[0], (len(times), len(categories))),
        second_units=sparse(1, unit_row, unit_sides[1], (len(times), len(categories))),
        prints=prints,
        unit_prints=unit_views(unit_row, unit_sides, len(times)),
        count_prints=count_prints,
    )
    rated = np.column_stack([*rated, (times @ by_row).astype(np.intp)])
    return Sample(images, scale, annotators, languages, ratings, rated)


def category_matrix(ratings: Sequence[Sequence[str]], categories: Sequence[str]) -> Sparse:
    """Return a matrix with a row for each rating, and 1 under each of its categories."""
    column = {category: index for index, category in enumerate(categories)}
    rows = np.repeat(np.arange(len(ratings)), np.array([len(r) for r in ratings], np.intp))
    columns = np.array([column[category] for rating in ratings for category in rating], np.intp)
    return sparse(1, rows, columns, (len(ratings), len(categories)))


def sparse(
    values: object, rows: NDArray[np.integer], columns: NDArray[np.integer], shape: tuple[int, int]
) -> Sparse:
    """Return a sparse array of these values. Values at the same position are summed."""
    # Imported here, so that a command which measures nothing does not wait for SciPy.
    from scipy.sparse import csr_array

    positions = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return csr_array((np.full(len(rows), values, float), positions), shape=shape)


def to_sparse(table: Floats) -> Sparse:
    rows, columns = np.nonzero(table)
    return sparse(table[rows, columns], rows, columns, table.shape)


def _sort_values(values: list[_Key], indexes: NDArray[np.integer]) -> tuple[list[_Key], Indices]:
    """Return the values sorted, and `indexes` as indexes into that list."""
    order = sorted(range(len(values)), key=values.__getitem__)
    return [values[index] for index in order], np.argsort(order)[indexes]


def _scale(
    kind: Kind, taxonomy: Taxonomy | None, ratings: list[tuple[str, ...]], unit_categories: int
) -> Scale:
    scheme = kind.scheme(taxonomy)
    # If a taxonomy became single-choice later, earlier ratings can have several labels.
    exclusive = scheme.exclusive and all(len(rating) <= 1 for rating in ratings)
    seen = sorted(set(chain.from_iterable(ratings)))
    none = [NONE] if exclusive and () in ratings else []
    offered = list(dict.fromkeys([*scheme.categories, *seen, *none]))
    return Scale(offered, none + seen, exclusive, unit_categories)
