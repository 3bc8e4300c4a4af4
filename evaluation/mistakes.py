"""The cases that a finished run got wrong, and its predictions for them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from annotation.models import Item
from evaluation.benchmarks import benchmark_with
from evaluation.leaderboard import marks_of, scorer_name
from evaluation.models import Prediction, Run
from evaluation.results import Result
from exports.models import Release
from twinread import scoring
from twinread.kinds.scorers import Marked


class Mistake(NamedTuple):
    case_id: str
    language: str
    labels: set[str]
    """The labels whose scores this mistake lowers."""


class Split(NamedTuple):
    """The ids of the cases that only one of two runs got wrong, and that both did."""

    first: list[str]
    second: list[str]
    both: list[str]


class Attempt(NamedTuple):
    """One run's prediction for a case, compared with the gold."""

    state: str
    is_right: bool
    gold: list[Marked]
    """The gold's parts. Each is `matched` if the prediction has it."""
    parts: list[Marked]
    prediction: Prediction
    """A blank, unsaved one if the run has none."""


class Exhibit(NamedTuple):
    """One case, with each run's attempt at it."""

    case_id: str
    item: Item
    language: str
    question: str
    attempts: list[Attempt]


def mistakes_of(run: Run) -> list[Mistake]:
    """Return the cases that the run got wrong, in release order."""
    return mistakes_result(run).get()


def mistakes_result(run: Run) -> Result[list[Mistake]]:
    def find() -> list[Mistake]:
        marks = marks_of(run, run.case_ids)
        return [
            Mistake(mark.case.id, mark.case.item.language, marks.labels_lost(mark))
            for mark in marks
            if not marks.is_right(mark)
        ]

    return Result(run.release, f"run {run.pk}/mistakes", [run], find)


def split(first: Run, second: Run | None, label: str = "", language: str = "") -> Split:
    """Compare two runs' mistakes on the cases that both were asked.

    With `label`, only a mistake in that label counts.
    """
    runs = [first, second] if second else [first]
    samples = [set(run.case_ids) for run in runs if run.case_ids is not None]

    def wrong(run: Run) -> dict[str, None]:
        return dict.fromkeys(
            mistake.case_id
            for mistake in mistakes_of(run)
            if language in ("", mistake.language)
            and (not label or label in mistake.labels)
            and all(mistake.case_id in sample for sample in samples)
        )

    a, b = wrong(first), wrong(second) if second else {}
    return Split(
        [id_ for id_ in a if id_ not in b],
        [id_ for id_ in b if id_ not in a],
        [id_ for id_ in a if id_ in b],
    )


def exhibits(release: Release, shown: Mapping[str, Sequence[Run]]) -> list[Exhibit]:
    """Return the details of each case id in `shown`, with its runs' attempts.

    The runs must be finished and have the same scorer.
    """
    wanted = defaultdict(list)
    for id_, runs in shown.items():
        for run in runs:
            wanted[run].append(id_)
    rows = Prediction.objects.filter(
        run__in=list(wanted), case_id__in=list(shown), state=Prediction.State.DONE
    )
    saved = {(row.run_id, row.case_id): row for row in rows}
    attempts, cases, benchmark = {}, {}, benchmark_with(release, shown)
    for run, case_ids in wanted.items():
        run_rows = [saved[run.pk, id_] for id_ in case_ids if (run.pk, id_) in saved]
        predictions = [scoring.Prediction(row.case_id, row.answer, row.reply) for row in run_rows]
        marks = scoring.mark(benchmark, predictions, scorer_name(run), case_ids)
        for mark in marks:
            row = saved.get((run.pk, id_ := mark.case.id), Prediction())
            cases[id_] = mark.case.item
            attempts[run, id_] = Attempt(mark.state, marks.is_right(mark), *marks.sides(mark), row)
    keys = {item.id for item in cases.values()}
    items = {i.key: i for i in release.project.items.filter(key__in=keys).select_related("image")}
    return [
        Exhibit(
            id_,
            items[cases[id_].id],
            cases[id_].language,
            next((question.wording for question in cases[id_].questions if question.id == id_), ""),
            [attempts[run, id_] for run in runs],
        )
        for id_, runs in shown.items()
    ]


def released_item(release: Release, key: str) -> Item | None:
    if any(item.id == key for item in benchmark_with(release, [key]).items):
        return release.project.items.select_related("image").get(key=key)
    return None
