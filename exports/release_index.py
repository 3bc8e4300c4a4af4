"""A large release's items, stored in small groups, so that a page need not read benchmark.json."""

import zlib
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from adjudication.stored_results import RELEASE_PREFIX, ResultGroup, forget_groups
from exports.models import Release
from twinread.kinds.scorers import Item
from twinread.scoring import Benchmark

MAX_ITEMS_IN_REQUEST = 500
"""The benchmark.json of a release with more items is read only by jobs and by the API."""
_ITEMS_PER_ROW = 200


def is_large(release: Release) -> bool:
    return bool(release.facts["counts"]["released"] > MAX_ITEMS_IN_REQUEST)


def results_of(release: Release, name: str) -> ResultGroup[Any]:
    """Return a group of stored results that lasts until the release is withdrawn."""
    return ResultGroup(release.project, f"{RELEASE_PREFIX}{release.pk}/{name}")


def forget_results(release: Release) -> None:
    forget_groups(release.project, f"{RELEASE_PREFIX}{release.pk}/")


class ReleaseIndex:
    def __init__(self, release: Release) -> None:
        self._group = results_of(release, "index")
        self._rows = release.facts["counts"]["released"] // _ITEMS_PER_ROW + 1

    def exists(self) -> bool:
        return bool(self._group.existing(["header"]))

    def save(self, benchmark: Benchmark) -> None:
        """Store each item under its id, and its id under each of its questions' ids."""
        rows = defaultdict[str, dict[str, Item | str]](dict)
        for item in benchmark.items:
            rows[self._row_of(item.id)][item.id] = item
            for question in item.questions:
                rows[self._row_of(question.id)][question.id] = item.id
        self._group.save(rows)
        self._group.save({"header": replace(benchmark, items=[])})  # Last, so that it is whole.

    def benchmark_with(self, case_ids: Collection[str]) -> Benchmark:
        """Return a benchmark of only the items that have these ids or these questions."""
        found = self._look_up(case_ids)
        found += self._look_up({entry for entry in found if isinstance(entry, str)})
        items = {entry.id: entry for entry in found if not isinstance(entry, str)}
        header: Benchmark = self._group.load(["header"])["header"]
        return replace(header, items=list(items.values()))

    def has_item(self, key: str) -> bool:
        return any(not isinstance(entry, str) for entry in self._look_up([key]))

    def _look_up(self, ids: Collection[str]) -> list[Item | str]:
        rows = self._group.load(set(map(self._row_of, ids)))
        return [row[id_] for id_ in ids if id_ in (row := rows.get(self._row_of(id_), {}))]

    def _row_of(self, id_: str) -> str:
        return str(zlib.crc32(id_.encode()) % self._rows)
