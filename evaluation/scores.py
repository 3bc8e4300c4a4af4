"""Scoring a run."""

import math
import re
from typing import Any, cast

from django.utils import timezone

from evaluation.benchmarks import benchmark_of
from evaluation.models import Prediction, Run
from twinread import scoring

MAX_DEPTH = 12

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def predictions_of(run: Run) -> list[scoring.Prediction]:
    rows = run.predictions.filter(state=Prediction.State.DONE).order_by("pk")
    return [scoring.Prediction(*row) for row in rows.values_list("case_id", "answer", "reply")]


def finish(run: Run) -> None:
    """Store the score of its predictions, which puts the run on the leaderboard."""
    store_score(run, scoring.score(benchmark_of(run.release, run.case_ids), predictions_of(run)))


def current_report(run: Run) -> dict[str, Any]:
    """Return a finished run's score. One stored under older definitions is computed again."""
    assert run.score is not None
    if run.score.get("definitions") != scoring.DEFINITIONS and not run.release.withdrawn_at:
        benchmark, scorer = benchmark_of(run.release), run.score["scorer"]
        run.report = scoring.score(benchmark, predictions_of(run), scorer, run.case_ids)
        run.save(update_fields=["score"])
    return cast(dict[str, Any], run.report)


def store_score(run: Run, report: dict[str, Any]) -> None:
    run.report, run.finished_at = report, timezone.now()
    run.save(update_fields=["score", "finished_at"])


def predecessor(run: Run) -> Run | None:
    """The same model and strategy, on the latest earlier version that they have a score on."""
    if run.score is None or run.case_ids is not None:
        return None
    earlier = Run.objects.finished().filter(
        release__project=run.release.project_id,
        release__lt=run.release_id,
        source=run.source,
        title=run.title,
        strategy=run.strategy,
        score__scorer=run.score["scorer"],
        case_ids__isnull=True,
    )
    return earlier.select_related("release").order_by("-release_id", "-pk").first()


def storable(value: Any, depth: int = 0) -> Any:
    """An answer without what PostgreSQL refuses, since models and scripts do write NUL and NaN."""
    match value:
        case str():
            return _UNSTORABLE.sub("\ufffd", value)
        case float() if not math.isfinite(value):
            return None
        case list() | tuple() | dict() if depth == MAX_DEPTH:
            return None  # No scorer looks this deep.
        case list() | tuple():
            return [storable(member, depth + 1) for member in value]
        case dict():
            return {storable(key): storable(member, depth + 1) for key, member in value.items()}
    return value
