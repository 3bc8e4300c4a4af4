"""Scoring a run."""

import math
from typing import Any, cast

from django.utils import timezone

from evaluation.benchmarks import benchmark_of
from evaluation.models import Prediction, Run
from twinread import scoring
from twinread.errors import Message
from twinread.text import replace_unstorable

MAX_DEPTH = 12


def predictions_of(run: Run) -> list[scoring.Prediction]:
    rows = run.predictions.filter(state=Prediction.State.DONE).order_by("pk")
    return [scoring.Prediction(*row) for row in rows.values_list("case_id", "answer", "reply")]


def finish(run: Run) -> None:
    """Score a run's predictions and store the result, which puts it on the leaderboard."""
    store_score(run, _score(run))


def current_report(run: Run) -> dict[str, Any]:
    """Return a finished run's score. One stored under older definitions is computed again."""
    assert run.score is not None
    if run.score.get("definitions") != scoring.DEFINITIONS and not run.release.withdrawn_at:
        run.report = _score(run, run.score["scorer"])
        run.save(update_fields=["score"])
    return cast(dict[str, Any], run.report)


def _score(run: Run, scorer: str = "") -> dict[str, Any]:
    report = scoring.score(benchmark_of(run.release), predictions_of(run), scorer, run.case_ids)
    if run.left_out:
        left_out = Message(
            "Images that were not sent to this hosted model and are not scored, since they are "
            "flagged for personal details or withheld: %(count)s.",
            count=len(run.left_out),
        )
        report["warnings"] = [left_out, *report["warnings"]]
    return report


def store_score(run: Run, report: dict[str, Any]) -> None:
    run.report, run.finished_at = report, timezone.now()
    run.save(update_fields=["score", "finished_at", "case_ids", "left_out"])


def predecessor(run: Run) -> Run | None:
    """Return the run of the same model and strategy on the latest earlier version that has one.

    A run that left out other images has no comparable score, so it does not count.
    """
    if run.score is None or run.source == Run.Source.PEOPLE:
        return None
    earlier = Run.objects.finished().filter(
        release__project=run.release.project_id,
        release__lt=run.release_id,
        model_id=run.model_id,
        score__scorer=run.score["scorer"],
        left_out=run.left_out,
    )
    return earlier.alike(run).select_related("release").order_by("-release_id", "-pk").first()


def storable(value: Any, depth: int = 0) -> Any:
    """Return a JSON value without what PostgreSQL refuses: models do write NUL and NaN."""
    match value:
        case str():
            return replace_unstorable(value)
        case float() if not math.isfinite(value):
            return None
        case list() | tuple() | dict() if depth == MAX_DEPTH:
            return None  # No scorer looks this deep.
        case list() | tuple():
            return [storable(member, depth + 1) for member in value]
        case dict():
            return {storable(key): storable(member, depth + 1) for key, member in value.items()}
    return value
