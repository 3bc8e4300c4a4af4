"""Finishing a model's run, in which some images were not sent or some calls failed."""

from typing import Any

from django.db.models import QuerySet

from annotation.db.chunks import chunks_of
from annotation.images.visibility import Audience, hidden_keys
from annotation.models import Job
from evaluation import steps
from evaluation.benchmarks import benchmark_of
from evaluation.models import Call, Run
from evaluation.scores import finish
from twinread.errors import InputError, Message
from twinread.kinds.scorers import Case
from twinread.scoring import scorer_of


def accept_without_calls(run: Run) -> bool:
    """Accept a run's failed calls and score it, unless some case has not been tried yet."""
    if not run.finished_at:
        if run.job is None or run.job.state != Job.State.FAILED:
            return False
        hidden = hidden_keys(run.release.project.items.all(), Audience.HOSTED_MODEL)
        if has_untried_calls(run.predictions.all(), run.transcriptions.all()):
            return False
        if not _find_unasked_items(run) <= hidden:
            return False
        finish_run(run)
    elif not run.failed:
        return False
    run.accepts_missing = True
    run.save(update_fields=["accepts_missing"])
    return True


def has_untried_calls(*calls: QuerySet[Any]) -> bool:
    return any(rows.filter(state=Call.State.WAITING, error__isnull=True).exists() for rows in calls)


def finish_run(run: Run) -> None:
    """Score the run on the images that it was sent in full. The others do not count as wrong."""
    for rows in (run.predictions, run.transcriptions):  # Their retry was not reached.
        rows.filter(state=Call.State.WAITING).update(state=Call.State.FAILED)
    if left_out := _find_unasked_items(run):
        cases = _cases_of(run)
        run.left_out = sorted(left_out)
        run.case_ids = [case.id for case in cases if case.item.id not in left_out]
        if not run.case_ids:
            raise InputError(
                Message(
                    "Every image is flagged for personal details or withheld, so none was sent. "
                    "Use a local model, or ask a lead to allow sending such images."
                )
            )
        partly_asked = [case.id for case in cases if case.item.id in left_out]
        for chunk in chunks_of(partly_asked):
            run.predictions.filter(case_id__in=chunk).delete()
    finish(run)


def _cases_of(run: Run) -> list[Case]:
    return list(scorer_of(benchmark_of(run.release), steps.get_strategy(run).scorer.name).cases())


def _find_unasked_items(run: Run) -> set[str]:
    """Return the items with a case that has no call, apart from those that the reader failed on."""
    asked = set(run.predictions.values_list("case_id", flat=True))
    unread = run.transcriptions.exclude(state=Call.State.DONE).values_list("case_id", flat=True)
    return {case.item.id for case in _cases_of(run) if case.id not in asked} - set(unread)
