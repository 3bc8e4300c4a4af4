"""Scoring a run."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from django.db.models import Q
from django.utils import timezone

from annotation.db.chunks import chunks_of
from evaluation.benchmarks import benchmark_of
from evaluation.models import Prediction, Run
from twinread import scoring
from twinread.backends import BoxConvention, Frame, ModelSettings
from twinread.errors import Message
from twinread.strategies import STRATEGIES
from twinread.text import replace_unstorable

BATCH = 500
MAX_DEPTH = 12
_UNLIMITED_PIXELS = 8192 * 8192


def predictions_of(run: Run) -> list[scoring.Prediction]:
    if run.score is not None:
        current_report(run)  # Brings the stored answers up to date.
    return _stored_predictions(run)


def finish(run: Run) -> None:
    """Score a run's predictions and store the result. Raises `ConventionError`."""
    scorer = ""
    if run.source == Run.Source.MODEL:
        scorer = STRATEGIES[run.settings["strategy"]].scorer.name
        _read_replies(run, scorer)
    store_score(run, _score(run, scorer))


def current_report(run: Run) -> dict[str, Any]:
    """Return a finished run's score. One stored under older definitions is computed again."""
    assert run.score is not None
    if run.score.get("definitions") != scoring.DEFINITIONS and not run.release.withdrawn_at:
        scorer, warnings = run.score["scorer"], []
        if run.source == Run.Source.MODEL:
            try:
                _read_replies(run, scorer)
            except scoring.ConventionError as error:
                _read_replies(run, scorer, check=False)
                warnings.append(error.cause)
        run.report = _score(run, scorer, warnings)
        # The run may have been started again meanwhile.
        Run.objects.filter(pk=run.pk, finished_at=run.finished_at).update(score=run.score)
    return cast(dict[str, Any], run.report)


def count_failed(run: Run) -> int:
    """Return how many calls failed. An uploaded line without a reply stands for such a call."""
    failed = Q(state=Prediction.State.FAILED)
    if run.source == Run.Source.UPLOAD:
        failed = Q(answer__isnull=True, reply=None)
    return run.predictions.filter(failed).count() + run.transcriptions.filter(failed).count()


def store_score(run: Run, report: dict[str, Any]) -> None:
    run.report, run.finished_at, run.failed = report, timezone.now(), count_failed(run)
    run.save(update_fields=["score", "finished_at", "failed", "case_ids", "left_out"])


def _stored_predictions(run: Run) -> list[scoring.Prediction]:
    rows = run.predictions.filter(state=Prediction.State.DONE).order_by("pk")
    return [scoring.Prediction(*row) for row in rows.values_list("case_id", "answer", "reply")]


def _read_replies(run: Run, scorer: str, *, check: bool = True) -> None:
    """Parse a model's replies together, and store the answers that come out differently."""
    rows = list(
        run.predictions.filter(state=Prediction.State.DONE).only(
            "case_id", "answer", "reply", "run"
        )
    )
    replies = [scoring.Prediction(row.case_id, reply=row.reply) for row in rows]
    frame_of = partial(Frame.for_image, settings=_image_settings(run))
    converted = scoring.convert_replies(
        benchmark_of(run.release), replies, frame_of, scorer, check=check, prompted=True
    )
    changed = []
    for row, prediction in zip(rows, converted, strict=True):
        if (answer := storable(prediction.answer)) != row.answer:
            row.answer = answer
            changed.append(row)
    Prediction.objects.bulk_update([row for row in changed if row.answer], ["answer"], BATCH)
    for chunk in chunks_of([row.pk for row in changed if not row.answer]):
        run.predictions.filter(pk__in=chunk).update(answer=None)


def _image_settings(run: Run) -> ModelSettings:
    """Return the settings with which a run sent its images, whatever its model's are now."""
    is_ocr = not run.prompts
    return ModelSettings(
        model="any",
        box_convention=BoxConvention.XY_PIXELS if is_ocr else run.settings["box_convention"],
        max_side=run.settings["max_side"],
        max_pixels=run.settings.get("max_pixels", _UNLIMITED_PIXELS),
    )


def _score(run: Run, scorer: str, warnings: Sequence[Message] = ()) -> dict[str, Any]:
    benchmark = benchmark_of(run.release)
    report = scoring.score(benchmark, _stored_predictions(run), scorer, run.case_ids)
    if run.left_out:
        left_out = Message(
            "Images that were not sent to this hosted model and are not scored, since they are "
            "flagged for personal details or withheld: %(count)s.",
            count=len(run.left_out),
        )
        warnings = [left_out, *warnings]
    report["warnings"] = [*warnings, *report["warnings"]]
    return report


def predecessor(run: Run) -> Run | None:
    """Return the run of the same model and strategy on the latest earlier version that has one.

    A run that left out other images has no comparable score, so it does not count.
    """
    if run.score is None or run.source == Run.Source.PEOPLE:
        return None
    earlier = Run.objects.ranked().filter(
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
