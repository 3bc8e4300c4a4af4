"""Summaries of a project's rows, stored in blocks, so that only changed blocks are read again.

The database computes a checksum of each block. So no code that changes a row has to report it, and
the order in which transactions commit does not matter.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Generic, NamedTuple, TypeVar

from django.db.models import BigIntegerField, Expression, ExpressionWrapper, F, QuerySet, Sum, Value
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce

from adjudication.stored_results import ResultGroup
from annotation.models import Project

BLOCK_SIZE = 500
_BLOCKS_PER_QUERY = 10
_PRIME = 2**31 - 1
_FACTORS = (122_949_829, 86_028_157, 67_867_979, 104_395_303, 49_979_693, 32_452_867, 15_485_867)

Row = tuple[Any, ...]
Checksum = dict[str, int]
"""The sum of the rows' hashes, for each value of `Source.text`."""
_Summary = TypeVar("_Summary")


class _Block(NamedTuple, Generic[_Summary]):
    checksum: Checksum
    summary: _Summary


@dataclass(frozen=True)
class Source(Generic[_Summary]):
    """Some of a project's rows, and how to summarise a block of them."""

    name: str
    rows: Callable[[Project], QuerySet[Any]]
    position: str
    """An indexed id. A block has the rows in a range of `BLOCK_SIZE` of its values."""
    ids: Sequence[str]
    """Integer columns. These and `text` must change whenever one of `columns` does."""
    columns: Sequence[str]
    summarise: Callable[[Project, Iterable[Row]], _Summary]
    text: str = ""
    """A text column that has few distinct values, if `columns` depend on one."""

    def checksums(self, project: Project) -> dict[int, Checksum]:
        """Return the checksum of each block that has rows."""
        found = defaultdict[int, Checksum](dict)
        groups = self._annotated(project).values_list("block", "group").annotate(Sum("hash"))
        for block, text, total in groups.order_by("block", "group"):
            found[block][text] = int(total)
        return dict(found)

    def summaries(self, project: Project, checksums: dict[int, Checksum]) -> list[_Summary]:
        """Return each block's summary, in order. Read and store those that have changed."""
        group = ResultGroup[_Block[_Summary]](project, f"blocks/{self.name}")
        stored = group.load()
        group.delete(stored.keys() - set(map(str, checksums)))
        blocks = {
            number: block
            for number, checksum in checksums.items()
            if (block := stored.get(str(number))) and block.checksum == checksum
        }
        for numbers in _runs(sorted(checksums.keys() - blocks.keys())):
            read = dict(self._read(project, numbers))
            group.save({str(number): block for number, block in read.items()})
            blocks |= read
        summaries = [blocks[number].summary for number in sorted(blocks)]
        return summaries or [self.summarise(project, [])]

    def summarise_all(self, project: Project) -> _Summary:
        """Summarise all of the rows, without reading or writing anything stored."""
        rows = self.rows(project).order_by(self.position, "pk").values_list(*self.columns)
        return self.summarise(project, rows.iterator())

    def _read(self, project: Project, numbers: range) -> Iterator[tuple[int, _Block[_Summary]]]:
        """Yield these blocks. Each checksum is that of the rows read, which may be newer."""
        span = numbers.start * BLOCK_SIZE, numbers.stop * BLOCK_SIZE - 1
        rows = (
            self._annotated(project)
            .filter(**{f"{self.position}__gte": span[0], f"{self.position}__lte": span[1]})
            .order_by(self.position, "pk")
            .values_list("block", "group", "hash", *self.columns)
        )
        for number, members in groupby(rows, key=lambda row: row[0]):
            checksum, values = Counter[str](), []
            for row in members:
                checksum[row[1]] += row[2]
                values.append(row[3:])
            yield number, _Block(dict(checksum), self.summarise(project, values))

    def _annotated(self, project: Project) -> QuerySet[Any]:
        terms = [
            _integer(Coalesce(name, 0)) * k for name, k in zip(self.ids, _FACTORS, strict=False)
        ]
        mixed = sum(terms[1:], terms[0]) % _PRIME
        rows: QuerySet[Any] = self.rows(project).annotate(
            block=_integer(F(self.position) / BLOCK_SIZE),
            group=F(self.text) if self.text else Value(""),
            # Squared, so that changes to two rows cannot cancel each other in a simple way.
            hash=_integer(mixed * mixed % _PRIME + 1),
        )
        return rows


def _integer(expression: Combinable) -> Expression:
    return ExpressionWrapper(expression, output_field=BigIntegerField())


def _runs(numbers: Sequence[int]) -> Iterator[range]:
    """Split sorted numbers into short ranges of consecutive ones."""
    for _, members in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in members]
        for start in range(run[0], run[-1] + 1, _BLOCKS_PER_QUERY):
            yield range(start, min(start + _BLOCKS_PER_QUERY, run[-1] + 1))
