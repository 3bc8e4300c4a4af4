"""Compared images as records, and as arrays of numbers that can be stored, joined and filtered."""

import hashlib
from array import array
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from twinread.agreement._fingerprints import Indices, combine, fingerprint_rows, sum_by
from twinread.kinds import Comparison, Kind
from twinread.kinds.base import NOT_MARKED

Numbers = NDArray[np.int32]
RatingPair = tuple[tuple[str, ...], tuple[str, ...]]
_Key = TypeVar("_Key", bound=Hashable)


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


@dataclass(frozen=True)
class EncodedRecords:
    """Records in which each name, language and rating is an index into a list.

    The lists are in order of first use. So `join` and `take` return exactly what encoding the
    resulting records would, without a Python loop over them.
    """

    raters: Numbers
    """Two columns of indexes into `names`."""
    language: Numbers
    outcomes: Numbers
    """Five columns: `times`, `agreed`, `marked`, and the numbers of ratings and of units."""
    counts: NDArray[np.float64]
    """Each of the kind's ratios has two columns: its numerator, then its denominator."""
    ratings: Numbers
    """Every record's ratings in turn, as indexes into `rating_pairs`."""
    units: Numbers
    """Every record's units in turn, as two columns of indexes into `categories`."""
    names: list[str]
    languages: list[str]
    rating_pairs: list[RatingPair]
    categories: list[str]
    """The first is always `NOT_MARKED`."""

    @classmethod
    def of(cls, kind: Kind, records: Iterable[Record]) -> Self:
        """Encode records. Only numbers are kept, so `records` can be a long stream."""
        terms = [term for r in kind.ratios.values() for term in (r.numerator, r.denominator)]
        names, tags, pairs = _Numbering[str](), _Numbering[str](), _Numbering[RatingPair]()
        categories = _Numbering[str]({NOT_MARKED: 0})
        values, ratings, units, counts = array("i"), array("i"), array("i"), array("d")
        for row in records:
            if row.times:
                values.extend((*map(names.__getitem__, row.raters), tags[row.language]))
                values.extend((row.times, int(row.agreed), int(row.marked), len(row.ratings)))
                values.append(len(row.units))
                units.extend([categories[category] for unit in row.units for category in unit])
                ratings.extend([pairs[tuple(a), tuple(b)] for a, b in row.ratings])
                counts.extend([row.counts.get(term, 0) for term in terms])
        columns = np.asarray(values).reshape(-1, 8)
        return cls(
            raters=columns[:, :2],
            language=columns[:, 2],
            outcomes=columns[:, 3:],
            counts=np.asarray(counts).reshape(len(columns), len(terms)),
            ratings=np.asarray(ratings),
            units=np.asarray(units).reshape(-1, 2),
            names=list(names),
            languages=list(tags),
            rating_pairs=list(pairs),
            categories=list(categories),
        )

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Return the records of one or more parts, in order."""
        raters, names = _join([(part.raters, part.names) for part in parts])
        language, languages = _join([(part.language, part.languages) for part in parts])
        ratings, pairs = _join([(part.ratings, part.rating_pairs) for part in parts])
        units, categories = _join([(part.units, part.categories) for part in parts])
        outcomes = np.concatenate([part.outcomes for part in parts])
        counts = np.concatenate([part.counts for part in parts])
        lists = names, languages, pairs, categories
        return cls(raters, language, outcomes, counts, ratings, units, *lists)

    def take(self, chosen: NDArray[np.bool_]) -> Self:
        """Return the records for which `chosen` is true."""
        if chosen.all():
            return self
        of_ratings, of_units = (np.repeat(chosen, sizes) for sizes in self.outcomes[:, 3:].T)
        raters, names = _compact(self.raters[chosen], self.names)
        language, languages = _compact(self.language[chosen], self.languages)
        ratings, pairs = _compact(self.ratings[of_ratings], self.rating_pairs)
        not_marked = np.zeros((1, 2), np.int32)
        units, categories = _compact(np.vstack([not_marked, self.units[of_units]]), self.categories)
        rows = raters, language, self.outcomes[chosen], self.counts[chosen]
        return type(self)(*rows, ratings, units[1:], names, languages, pairs, categories)

    def merged(self) -> tuple[Self, Indices]:
        """Return the records with equal ones merged, and each record's index among those.

        The `counts` are ignored and become 0. The coefficients do not use them, and hardly any two
        images have the same IoU.
        """
        size = len(self.language)
        prints = fingerprint_rows(
            np.column_stack([self.raters, self.language, self.outcomes[:, 1:3]])
        )
        for sizes, values in zip(
            self.outcomes[:, 3:].T, (self.ratings[:, None], self.units), strict=True
        ):
            rows = np.repeat(np.arange(size), sizes)
            prints = combine(prints, sum_by(rows, fingerprint_rows(values), size))
        _, first_rows, group = np.unique(prints, return_index=True, return_inverse=True)
        is_first = first_rows[group] == np.arange(size)
        merged_into = (np.cumsum(is_first) - 1)[first_rows[group]]
        kept = self.take(is_first)
        times = np.bincount(merged_into, self.outcomes[:, 0]).astype(np.int32)
        outcomes = np.column_stack([times, kept.outcomes[:, 1:]])
        return replace(kept, outcomes=outcomes, counts=np.zeros_like(kept.counts)), merged_into

    def digest(self) -> str:
        """Return a hash that differs whenever the records do."""
        digest = hashlib.sha256()
        for value in vars(self).values():
            content = value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
            digest.update(len(content).to_bytes(8) + content)
        return digest.hexdigest()


class _Numbering(dict[_Key, int]):
    """Assigns the next number to each new key."""

    def __missing__(self, value: _Key) -> int:
        return self.setdefault(value, len(self))


def _join(parts: Sequence[tuple[Numbers, list[_Key]]]) -> tuple[Numbers, list[_Key]]:
    """Concatenate arrays that index different lists, and return them with one merged list."""
    merged = _Numbering[_Key]()
    renumbered = [
        np.array([merged[value] for value in values], np.int32)[indexes]
        for indexes, values in parts
    ]
    return np.concatenate(renumbered), list(merged)


def _compact(indexes: Numbers, values: list[_Key]) -> tuple[Numbers, list[_Key]]:
    """Drop the values that `indexes` does not use, and renumber the rest by first use."""
    first_use = np.full(len(values), indexes.size)
    np.minimum.at(first_use, indexes.ravel(), np.arange(indexes.size))
    order = np.argsort(first_use)
    used = order[: np.count_nonzero(first_use < indexes.size)].tolist()
    return np.argsort(order).astype(np.int32)[indexes], [values[index] for index in used]
