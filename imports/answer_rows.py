"""Answers that have been read but not yet saved. They are on disk, since there may be millions."""

from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from twinread import kinds
from twinread.formats.spool import Spool

USUAL_PARTS = 10
"""The number of parts in two answers with five boxes each."""


class Row(NamedTuple):
    """One answer. `where` is its location in the files, for error messages."""

    where: str
    annotator: str
    body: kinds.Answer


ImageRows = tuple[int, list[Row]]
"""An item's id, and its rows in file order."""


class Rows:
    def __init__(self) -> None:
        self._spool = Spool[tuple[str, str, kinds.Answer]]()
        self._item_ids, self._keys = array("q"), array("q")
        self.counts = Counter[str]()
        self.first_locations: dict[str, str] = {}
        """The location of each annotator's first answer."""

    def add(self, item_id: int, row: Row) -> None:
        self.counts[row.annotator] += 1
        self.first_locations.setdefault(row.annotator, row.where)
        self._item_ids.append(item_id)
        self._keys.append(self._spool.put(row[:]))  # A plain tuple is quicker to pickle.

    def by_image(self) -> Iterator[ImageRows]:
        """Yield each image's rows, in the order of item ids. Only one thread may read at a time."""
        order = map(int, np.argsort(self._item_ids, kind="stable"))
        for item_id, indexes in groupby(order, self._item_ids.__getitem__):
            yield item_id, [Row(*self._spool.get(self._keys[index])) for index in indexes]

    def count_images(self) -> tuple[int, int]:
        """Return how many images have any answer, and how many have several annotators."""
        people = [len({row.annotator for row in rows}) for _, rows in self.by_image()]
        return len(people), sum(count > 1 for count in people)


def weight_of(image: ImageRows) -> float:
    """Return how many usual images this one's answers count as."""
    lists = (value for row in image[1] for value in row.body.values() if isinstance(value, list))
    return sum(map(len, lists)) / USUAL_PARTS
