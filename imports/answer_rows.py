"""Imported answers between reading and seating. They wait on disk, since there may be millions."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from pydantic_core import from_json, to_json

from annotation.db.chunks import CHUNK
from twinread import kinds


class Row(NamedTuple):
    where: str
    annotator: str
    body: kinds.Answer


class Rows:
    def __init__(self) -> None:
        self._file = sqlite3.connect("")  # A temporary database, which goes when it is closed.
        self._file.execute("CREATE TABLE answers (item, annotator, place, body)")
        self.counts = Counter[str]()
        self.first_places: dict[str, str] = {}
        """Both by annotator."""

    def close(self) -> None:
        self._file.close()

    def add(self, item_id: int, row: Row) -> None:
        self.counts[row.annotator] += 1
        self.first_places.setdefault(row.annotator, row.where)
        place = row.where.encode(errors="surrogateescape")  # It has a file's name in it.
        values = item_id, row.annotator, place, to_json(row.body)
        self._file.execute("INSERT INTO answers VALUES (?, ?, ?, ?)", values)

    def count_images(self) -> tuple[int, int]:
        """Those with any answer, and those with answers from several people."""
        people = "SELECT count(DISTINCT annotator) AS people FROM answers GROUP BY item"
        [(images, paired)] = self._file.execute(f"SELECT count(*), sum(people > 1) FROM ({people})")
        return images, paired or 0

    def chunks(self) -> Iterator[dict[int, list[Row]]]:
        """By item id, in the order of the ids. An item's rows are in the order of the files."""
        found = self._file.execute("SELECT * FROM answers ORDER BY item, rowid")
        items = ((pk, [_row(*row[1:]) for row in own]) for pk, own in groupby(found, itemgetter(0)))
        while chunk := dict(islice(items, CHUNK)):
            yield chunk


def _row(annotator: str, place: bytes, body: bytes) -> Row:
    return Row(place.decode(errors="surrogateescape"), annotator, from_json(body))
