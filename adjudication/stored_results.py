"""Reading and writing `StoredResult` rows."""

import pickle
from collections.abc import Collection, Mapping
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet

from adjudication.models import StoredResult
from annotation.models import Item, Project

VERSION = 3
"""Increase this when a stored class or the definition of a stored figure changes."""
RELEASE_PREFIX = "release/"
"""Starts the names of groups about a release, which are deleted only if it is withdrawn."""
_ROWS_PER_WRITE = 20

_Value = TypeVar("_Value")


class ResultGroup(Generic[_Value]):
    """One project's stored results of one type, by key."""

    def __init__(self, project: Project, name: str) -> None:
        self._project, self._group = project, f"{VERSION}/{name}"

    def get(self, key: str = "") -> _Value | None:
        return self.load([key]).get(key)

    def load(self, keys: Collection[str] | None = None) -> dict[str, _Value]:
        """Return the results that exist for these keys, or all of them."""
        rows = self._rows(keys).values_list("key", "value")
        return {key: pickle.loads(value) for key, value in rows}

    def existing(self, keys: Collection[str]) -> set[str]:
        return set(self._rows(keys).values_list("key", flat=True))

    def save(self, values: Mapping[str, _Value]) -> None:
        """Insert or replace results, a few in each transaction, so that no writer waits long."""
        keys = sorted(values)  # Two writers then lock rows in the same order.
        for start in range(0, len(keys), _ROWS_PER_WRITE):
            StoredResult.objects.bulk_create(
                [self._row(key, values[key]) for key in keys[start : start + _ROWS_PER_WRITE]],
                update_conflicts=True,
                unique_fields=["project", "group", "key"],
                update_fields=["value"],
            )

    def delete(self, keys: Collection[str]) -> None:
        if keys:
            self._rows(keys).delete()

    def delete_starting(self, prefix: str) -> None:
        self._rows(None).filter(key__startswith=prefix).delete()

    def _row(self, key: str, value: _Value) -> StoredResult:
        content = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        return StoredResult(project=self._project, group=self._group, key=key, value=content)

    def _rows(self, keys: Collection[str] | None) -> QuerySet[StoredResult]:
        rows = StoredResult.objects.filter(project=self._project, group=self._group)
        return rows if keys is None else rows.filter(key__in=keys)


def forget_project(item: Item, **_: object) -> None:
    """Delete a project's results when one of its images is erased, since they can quote it."""
    rows = StoredResult.objects.filter(project=item.project_id)
    rows.exclude(group__startswith=f"{VERSION}/{RELEASE_PREFIX}").delete()


def forget_groups(project: Project, prefix: str) -> None:
    StoredResult.objects.filter(project=project, group__startswith=f"{VERSION}/{prefix}").delete()


def forget_after_migrating(apps: Any = None, plan: object = None, **_: object) -> None:
    """Delete every result after a migration, which may have rewritten the rows behind them."""
    if plan and "storedresult" in apps.all_models["adjudication"]:
        StoredResult.objects.all().delete()
