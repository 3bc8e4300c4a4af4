"""A canonical order for images and annotators, independent of their names and of input order.

A seeded bootstrap assigns its draws to rows by position. Sorting the rows by their content gives
the same interval for a project, a file of its answers and its pseudonymised release.
"""

import numpy as np
from numpy.typing import NDArray

Fingerprints = NDArray[np.uint64]
Indices = NDArray[np.intp]

_MAX_WORK = 20_000_000
"""The most edges to visit. Annotators who are still tied after that are ordered by name."""


def combine(a: NDArray[np.integer], b: NDArray[np.integer]) -> Fingerprints:
    """Return a 64-bit hash of each `(a, b)`. A sum of hashes is a fingerprint of the multiset."""
    return _scramble(_scramble(a.astype(np.uint64)) + b.astype(np.uint64))


def fingerprint_rows(table: NDArray[np.integer]) -> Fingerprints:
    """Return a 64-bit hash of each row, which is 0 if the table has no columns."""
    prints = np.zeros(len(table), np.uint64)
    for column in table.T:
        prints = _scramble(prints + column.astype(np.uint64))
    return prints


def sum_by(groups: Indices, prints: Fingerprints, size: int) -> Fingerprints:
    sums = np.zeros(size, np.uint64)
    np.add.at(sums, groups, prints)
    return sums


def unit_views(rows: Indices, sides: NDArray[np.integer], size: int) -> Fingerprints:
    """Return a fingerprint of each row's units, as the first rater and the second see them."""
    views = [sum_by(rows, combine(*view), size) for view in (sides, sides[::-1])]
    return np.stack(views, axis=1)


def add_unit_structure(
    prints: Fingerprints, rows: Indices, sides: NDArray[np.integer], times: NDArray[np.int64]
) -> Fingerprints:
    """Mix into each row's fingerprints how its units' categories are used, but not their names.

    Category 0 is "not marked". Each round tells the others apart by the rows that use them.
    """
    colours = np.zeros(int(sides.max()) + 1, np.uint64)
    colours[0] = 1
    repeats, equal = times[rows].astype(np.uint64), (sides[0] == sides[1]).astype(np.uint64)
    for _ in range(3):
        uses = np.zeros_like(colours)
        for side, other in ((0, 1), (1, 0)):
            context = combine(combine(prints[rows, side], equal), colours[sides[other]])
            uses += sum_by(sides[side], context * repeats, len(colours))
        colours = combine(colours, uses)
        prints = combine(prints, unit_views(rows, colours[sides], len(prints)))
    return prints


def rank_raters(rater: Indices, partner: Indices, shared: Fingerprints, size: int) -> Indices:
    """Rank the raters by what they `shared` with each partner, using colour refinement."""
    edges, edge_of = np.unique(rater * size + partner, return_inverse=True)
    rater, partner = np.divmod(edges, size)
    shared = sum_by(edge_of, shared, len(edges))

    colours, known = np.zeros(size, np.uint64), 0
    for _ in range(1 + _MAX_WORK // (len(edges) + 1000)):
        colours = combine(colours, sum_by(rater, combine(shared, colours[partner]), size))
        _, members, counts = np.unique(colours, return_index=True, return_counts=True)
        if len(members) == size:
            break
        if len(members) == known:
            # The raters who are still tied are interchangeable, so single out any one.
            colours[members[np.argmax(counts > 1)]] ^= np.uint64(1)
        known = len(members)
    return np.argsort(np.argsort(colours, kind="stable"))


def _scramble(x: Fingerprints) -> Fingerprints:
    """Apply SplitMix64's output function."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
