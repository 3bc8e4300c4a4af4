"""Stored results about a release's runs, such as their ranking."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar, cast

from evaluation.models import Run
from exports.models import Release
from exports.release_index import forget_results, results_of
from twinread import scoring

_Value = TypeVar("_Value")


class Result(Generic[_Value]):
    """A value that is computed once from some finished runs, and replaced when those change."""

    def __init__(
        self, release: Release, name: str, runs: Iterable[Run], compute: Callable[[], _Value]
    ) -> None:
        inputs = [scoring.DEFINITIONS, *((run.pk, str(run.finished_at)) for run in runs)]
        self.key = f"{name}/{hashlib.sha256(repr(inputs).encode()).hexdigest()}"
        self._release, self._name, self._compute = release, name, compute

    def get(self) -> _Value:
        """Return the stored value, or else compute and store it."""
        group = results_of(self._release, "runs")
        if stored := group.load([self.key]):
            return cast(_Value, stored[self.key])
        value = self._compute()
        group.delete_starting(f"{self._name}/")
        group.save({self.key: value})
        forget_if_withdrawn(self._release)
        return value


def get_all(release: Release, results: Sequence[Result[_Value]]) -> list[_Value]:
    """Return each result's value. Those that are stored take one query in all."""
    stored = results_of(release, "runs").load([result.key for result in results])
    return [stored[r.key] if r.key in stored else r.get() for r in results]


def find_missing(release: Release, results: Iterable[Result[_Value]]) -> list[Result[_Value]]:
    """Return the results that are not stored yet."""
    by_key = {result.key: result for result in results}
    stored = results_of(release, "runs").existing(by_key)
    return [result for key, result in by_key.items() if key not in stored]


def forget_if_withdrawn(release: Release) -> None:
    """Delete results that were saved after an erasure had deleted the release's others."""
    if Release.objects.withdrawn().filter(pk=release.pk).exists():
        forget_results(release)


def forget_run(instance: Run, **_: object) -> None:
    results_of(instance.release, "runs").delete_starting(f"run {instance.pk}/")
