"""Answers that have been read but not yet saved. They are on disk, since there may be millions."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from pydantic_core import from_json, to_json

from annotation.db.pacing import batches_by_weight
from twinread import kinds

USUAL_BYTES = 1000
"""About the size of two answers with five boxes each."""


class Row(NamedTuple):
    """One answer. `where` is its location in the files, for error messages."""

    where: str
    annotator: str
    body: kinds.Answer


class Rows:
    def __init__(self) -> None:
        self._file = sqlite3.connect("")  # A temporary database, deleted when it is closed.
        self._file.execute("CREATE TABLE answers (item, annotator, location, body)")
        self.counts = Counter[str]()
        self.first_locations: dict[str, str] = {}
        """The location of each annotator's first answer."""

    def close(self) -> None:
        self._file.close()

    def add(self, item_id: int, row: Row) -> None:
        self.counts[row.annotator] += 1
        self.first_locations.setdefault(row.annotator, row.where)
        location = row.where.encode(errors="surrogateescape")  # It contains a file name.
        values = item_id, row.annotator, location, to_json(row.body)
        self._file.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", values)

    def count_images(self) -> tuple[int, int]:
        """Return how many images have any answer, and how many have several annotators."""
        people = "SELECT count(DISTINCT annotator) AS people FROM answers GROUP BY item"
        [(images, paired)] = self._file.execute(f"SELECT count(*), sum(people > 1) FROM ({people})")
        return images, paired or 0

    def batches(self, size: int) -> Iterator[dict[int, list[Row]]]:
        """Yield the rows of up to `size` items at a time, by item id. Large answers count for more.

        Items are in id order, and an item's rows are in file order.
        """
        cursor = self._file.execute("SELECT * FROM answers ORDER BY item, rowid")
        items = (list(group) for _, group in groupby(cursor, itemgetter(0)))
        for batch in batches_by_weight(items, size, _weight):
            yield {stored[0][0]: [_row(*row[1:]) for row in stored] for stored in batch}


def _weight(stored: list[tuple[int, str, bytes, bytes]]) -> float:
    return sum(len(body) for *_, body in stored) / USUAL_BYTES


def _row(annotator: str, location: bytes, body: bytes) -> Row:
    return Row(location.decode(errors="surrogateescape"), annotator, from_json(body))
