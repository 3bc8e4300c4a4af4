"""Comparing and ranking a release's finished runs. Expensive results are stored."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

from evaluation.benchmarks import benchmark_of
from evaluation.models import Run
from evaluation.results import Result, find_missing, get_all
from evaluation.scores import current_report, predictions_of
from exports.models import Release
from twinread import scoring
from twinread.intervals import Floats
from twinread.kinds.scorers import Metric, Scorer
from twinread.leaderboard import Difference, Ranking, differences, rank
from twinread.strategies import STRATEGIES

MAX_RUNS = 50
PUBLISHED = "published."

Report = dict[str, Any]


class Entry(NamedTuple):
    run: Run
    note: str
    """Its strategy where there is a choice, and its number where another run has its name."""

    def __str__(self) -> str:
        return f"{self.run.title} · {self.note}" if self.note else self.run.title


class Standings(NamedTuple):
    """A board's scores and ranking. Each run is identified by its index in `Board.entries`."""

    reports: list[Report]
    ranking: Ranking
    changes: dict[str, dict[tuple[int, int], Difference]]
    """For each main metric, each of a model's runs minus its run with the simplest strategy."""


class _RunMarks(NamedTuple):
    report: Report
    terms: dict[str, Floats]


@dataclass(frozen=True)
class Board:
    """Runs with the same scorer, compared on the cases that all of them were asked."""

    release: Release
    scorer: type[Scorer[Any]]
    entries: Sequence[Entry]
    baseline: Run | None = None

    @cached_property
    def case_ids(self) -> list[str] | None:
        """Return the cases that count, in sorted order, or None if all of the release's do."""
        parts = [set(run.case_ids) for run, _ in self.entries if run.case_ids is not None]
        return sorted(set.intersection(*parts)) if parts else None

    @property
    def images_left_out(self) -> int:
        """Return how many images count for no run, because a hosted model was not sent them."""
        return len({item for run, _ in self.entries for item in run.left_out})

    def strategies(self) -> list[list[int]]:
        """Return the indexes of each model's runs if it has several strategies, simplest first."""
        order, models = [*STRATEGIES], defaultdict[str, list[int]](list)

        def complexity(index: int) -> int:
            strategy = self.entries[index].run.strategy
            return order.index(strategy) if strategy in order else len(order)

        for index in sorted(range(len(self.entries)), key=complexity):
            models[self.entries[index].run.title].append(index)
        return [
            indexes
            for _, indexes in sorted(models.items())
            if len({self.entries[index].run.strategy for index in indexes}) > 1
        ]

    def result(self) -> Result[Standings]:
        name = f"run {self.baseline.pk}" if self.baseline else self.scorer.name
        runs = [entry.run for entry in self.entries]
        return Result(self.release, f"{name}/standings", runs, self._compare)

    def marks(self) -> list[Result[_RunMarks]]:
        return [_marks_result(entry.run, self.case_ids) for entry in self.entries]

    def _compare(self) -> Standings:
        runs = [result.get() for result in self.marks()]
        pairs = [(other, first) for first, *others in self.strategies() for other in others]
        return Standings(
            [run.report for run in runs],
            rank([run.terms[self.scorer.headline] for run in runs]),
            {key: differences([run.terms[key] for run in runs], pairs) for key in runs[0].terms},
        )


class Leaderboard:
    """The boards of one scorer: the one named, or else the first that has any runs."""

    def __init__(self, release: Release, scorer: str = "") -> None:
        ranked = release.runs.ranked().select_related("author")
        runs = list(ranked.defer("prompts", "settings").order_by("pk"))
        used = {scorer_name(run) for run in runs}
        self.release, known = release, release.project.kind.scorers
        scorers = [cls for cls in known if cls.name in used]
        self.titles = {cls.name: cls.title for cls in scorers}
        self.scorer = next((cls for cls in scorers if cls.name == scorer), [*scorers, *known][0])
        self.entries = _entries(
            [r for r in runs if scorer_name(r) == self.scorer.name], self.scorer
        )

        models = [entry for entry in self.entries if entry.run.source != Run.Source.PEOPLE]
        whole = _sharing_cases(models[-MAX_RUNS:])
        self.left_out = len(models) - len(whole)
        self.board = Board(release, self.scorer, whole) if whole else None
        self.samples = [
            Board(release, self.scorer, [entry, *_sharing_cases(whole, entry.run)], entry.run)
            for entry in reversed(self.entries)
            if entry.run.source == Run.Source.PEOPLE
        ]

    @property
    def boards(self) -> list[Board]:
        return [self.board, *self.samples] if self.board else self.samples

    def standings(self) -> list[Standings]:
        """Return the standings of each of `boards`."""
        return get_all(self.release, [board.result() for board in self.boards])

    def results(self) -> list[Result[Any]]:
        """Return each missing board's result, after the marks that it is computed from."""
        boards = self.boards
        missing = {result.key for result in find_missing(self.release, map(Board.result, boards))}
        results: list[Result[Any]] = []
        for board in boards:
            if board.result().key in missing:
                results += [*board.marks(), board.result()]
        return results


def prepare(run: Run) -> None:
    """Store a newly finished run's marks, so that the leaderboard page does not wait for them."""
    if run.case_ids is None:
        _marks_result(run, None).get()


def scorer_name(run: Run) -> str:
    return str(cast(Report, run.score)["scorer"])


def main_metrics(scorer: type[Scorer[Any]] | Scorer[Any]) -> list[Metric]:
    """Return the metrics for which differences between runs get a confidence interval."""
    return [m for m in scorer.metrics if m.main and m.is_ratio and not m.key.startswith(PUBLISHED)]


def marks_of(run: Run, only: Sequence[str] | None) -> scoring.Marks:
    """Score each of a run's cases, or only those in `only`."""
    return scoring.mark(benchmark_of(run.release), predictions_of(run), scorer_name(run), only)


def _marks_result(run: Run, case_ids: Sequence[str] | None) -> Result[_RunMarks]:
    def mark() -> _RunMarks:
        marks = marks_of(run, case_ids)
        return _RunMarks(
            current_report(run) if case_ids is None else scoring.report(marks),
            {metric.key: marks.terms(metric) for metric in main_metrics(marks.scorer)},
        )

    cases = "all" if case_ids is None else hashlib.sha256(repr(case_ids).encode()).hexdigest()
    return Result(run.release, f"run {run.pk}/marks/{cases}", [run], mark)


def _sharing_cases(entries: Sequence[Entry], baseline: Run | None = None) -> list[Entry]:
    """Return the entries, without any earlier one that would leave no case for all to share."""
    shared, chosen = set(baseline.case_ids or ()) if baseline else None, []
    for entry in reversed(entries):
        if (case_ids := entry.run.case_ids) is not None:
            if not (both := set(case_ids) if shared is None else shared.intersection(case_ids)):
                continue
            shared = both
        chosen.append(entry)
    return chosen[::-1]


def _entries(runs: Sequence[Run], scorer: type[Scorer[Any]]) -> list[Entry]:
    choices = [name for name, strategy in STRATEGIES.items() if strategy.scorer is scorer]
    entries = [Entry(run, "" if choices == [run.strategy] else run.strategy) for run in runs]
    uses = Counter(map(str, entries))
    return [
        Entry(entry.run, f"{entry.note} #{entry.run.pk}".lstrip())
        if uses[str(entry)] > 1
        else entry
        for entry in entries
    ]
