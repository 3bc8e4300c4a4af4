"""Compared images as NumPy arrays, with a row for each image."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from twinread.agreement._fingerprints import (
    Fingerprints,
    Indices,
    add_unit_structure,
    combine,
    rank_raters,
    sum_by,
    unit_views,
)
from twinread.kinds import Comparison, Kind
from twinread.kinds.base import BLANK, NOT_MARKED
from twinread.taxonomy import Taxonomy

Floats = NDArray[np.float64]
Sparse = Any
"""A `scipy.sparse.csr_array`."""

NONE = ""
"""The category of a rating that holds no label. No label's id is empty."""

_RatingPair = tuple[tuple[str, ...], tuple[str, ...]]
_Key = TypeVar("_Key", str, _RatingPair)


@dataclass(frozen=True)
class Record:
    """The parts of one image's `Comparison` that agreement is computed from."""

    raters: tuple[str, str]
    language: str
    agreed: bool
    marked: bool
    ratings: Sequence[Sequence[Sequence[str]]]
    """For each thing that both rated, the first rater's categories and the second's."""
    counts: Mapping[str, float]
    times: int = 1
    """The number of identical images that this record represents."""
    units: Sequence[Sequence[str]] = ()
    """For each unit of regions, the first rater's category and the second's."""

    @classmethod
    def of(cls, comparison: Comparison, raters: tuple[str, str], language: str = "") -> Self:
        outcome = comparison.agreed, comparison.marked, comparison.ratings, comparison.counts
        return cls(raters, language, *outcome, units=comparison.units)


class Scale(NamedTuple):
    """The categories that ratings can have."""

    offered: list[str]
    """The scheme's categories, and any other that occurs in a rating."""
    used: list[str]
    """The categories that occur in a rating, sorted. These are the columns of every array."""
    exclusive: bool
    unit_categories: int
    """How many categories the units have, or 0 if no region has text or labels."""


@dataclass(frozen=True)
class Images:
    raters: Indices
    """The numbers of the two raters, in two columns."""
    language: Indices
    times: NDArray[np.int64]
    agreed: NDArray[np.bool_]
    marked: NDArray[np.bool_]
    counts: Floats
    """Each of the kind's ratios has two columns: its numerator, then its denominator."""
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

    def take(self, rows: Indices) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def distinct(self) -> Self:
        """Return the images with equal rows merged, in any language, in a canonical order."""
        present, numbered = np.unique(self.raters, return_inverse=True)
        numbered = numbered.reshape(-1, 2)
        shared = self.prints * self.times.astype(np.uint64)[:, None]
        ranks = rank_raters(
            numbered.ravel(), numbered[:, ::-1].ravel(), shared.ravel(), len(present)
        )
        raters = ranks[numbered]
        views = combine(combine(raters, raters[:, ::-1]), self.prints)
        keys = combine(views, self.unit_prints).sum(axis=1)
        _, first_rows, merged_into = np.unique(keys, return_index=True, return_inverse=True)
        times = np.bincount(merged_into, self.times).astype(np.int64)
        order = np.lexsort((times, views[first_rows].sum(axis=1)))
        return replace(
            self.take(first_rows[order]), raters=raters[first_rows[order]], times=times[order]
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


def build_sample(kind: Kind, taxonomy: Taxonomy | None, records: Iterable[Record]) -> Sample:
    """Convert records to arrays. Only numbers are stored, so `records` can be a long stream."""
    terms = [term for r in kind.ratios.values() for term in (r.numerator, r.denominator)]
    names, tags, rating_pairs = _Numbering[str](), _Numbering[str](), _Numbering[_RatingPair]()
    values, things_rated, term_values = array("i"), array("i"), array("d")
    categories, units_rated = _Numbering[str]({NOT_MARKED: 0}), array("i")
    for row in records:
        if row.times:
            values.extend((*map(names.__getitem__, row.raters), tags[row.language]))
            values.extend((row.times, int(row.agreed), int(row.marked), len(row.ratings)))
            values.append(len(row.units))
            units_rated.extend([categories[category] for unit in row.units for category in unit])
            things_rated.extend([rating_pairs[tuple(a), tuple(b)] for a, b in row.ratings])
            term_values.extend([row.counts.get(term, 0) for term in terms])

    columns = np.asarray(values).reshape(-1, 8).T
    annotators, raters = names.sort_values(columns[:2].T)
    languages, language = tags.sort_values(columns[2])
    times, agreed, marked, things, units = columns[3:].astype(np.int64)
    counts = np.asarray(term_values).reshape(len(times), len(terms))

    # The same pairs of ratings recur often, so process each distinct pair once.
    distinct_pairs, rating_pair_of = rating_pairs.sort_values(np.asarray(things_rated))
    ratings = sorted(set(chain.from_iterable(distinct_pairs)))
    index_of = {rating: index for index, rating in enumerate(ratings)}
    rated = np.array(
        [[index_of[both[side]] for both in distinct_pairs] for side in (0, 1)], np.intp
    )
    unit_row, unit_sides = np.repeat(np.arange(len(times)), units), np.asarray(units_rated)
    unit_sides = unit_sides.reshape(-1, 2).T
    has_content = bool(categories.keys() - {NOT_MARKED, BLANK})
    scale = _scale(kind, taxonomy, ratings, len(np.unique(unit_sides)) * has_content)
    row_of = np.repeat(np.arange(len(times)), things)
    by_row = sparse(1, row_of, rating_pair_of, (len(times), len(distinct_pairs)))
    has_category = category_matrix([r or (NONE,) * scale.exclusive for r in ratings], scale.used)
    first, second = has_category[rated[0]], has_category[rated[1]]

    outcome = combine(agreed, marked)
    for column in counts.T:
        outcome = combine(outcome, column.view(np.uint64))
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
        counts=counts,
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
    )
    rated = np.column_stack([*rated, (times @ by_row).astype(np.intp)])
    return Sample(images, scale, annotators, languages, ratings, rated)


def category_matrix(ratings: Sequence[Sequence[str]], categories: Sequence[str]) -> Sparse:
    """Return a matrix with a row for each rating, and 1 under each of its categories."""
    column = {category: index for index, category in enumerate(categories)}
    rows = np.repeat(np.arange(len(ratings)), np.array([len(r) for r in ratings], np.intp))
    columns = np.array([column[category] for rating in ratings for category in rating], np.intp)
    return sparse(1, rows, columns, (len(ratings), len(categories)))


def sparse(values: object, rows: Indices, columns: Indices, shape: tuple[int, int]) -> Sparse:
    """Return a sparse array of these values. Values at the same position are summed."""
    # Imported here, so that a command which measures nothing does not wait for SciPy.
    from scipy.sparse import csr_array

    positions = rows.astype(np.int32, copy=False), columns.astype(np.int32, copy=False)
    return csr_array((np.full(len(rows), values, float), positions), shape=shape)


def to_sparse(table: Floats) -> Sparse:
    rows, columns = np.nonzero(table)
    return sparse(table[rows, columns], rows, columns, table.shape)


class _Numbering(dict[_Key, int]):
    """Assigns the next number to each new key."""

    def __missing__(self, value: _Key) -> int:
        return self.setdefault(value, len(self))

    def sort_values(self, numbers: NDArray[np.integer]) -> tuple[list[_Key], Indices]:
        """Return the distinct values, sorted, and the index among them of each of `numbers`."""
        distinct = sorted(self)
        return distinct, np.argsort([self[value] for value in distinct])[numbers]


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
