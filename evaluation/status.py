"""A run's progress, token usage and failures."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import models
from django.db.models import Avg, Count, Max, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation import jobs
from annotation.messages import restored
from annotation.models import Job
from evaluation.models import Call, Prediction, Run, Transcription

RECENT_REPLIES = 200
"""How many of the latest replies the estimate of the time left uses."""
CAUSES_SHOWN = 5


class State(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    RUNNING = "running", _("Running")
    UNFINISHED = "unfinished", _("Unfinished")
    CANCELLED = "cancelled", _("Cancelled")
    FINISHED = "finished", _("Finished")


class Status(NamedTuple):
    state: State
    done: int
    total: int
    failed: int = 0
    seconds_left: float | None = None
    causes: tuple[str, ...] = ()
    """Why it stopped before it finished."""
    reading: bool = False
    """Whether the counts are those of its reader, which goes first."""

    @property
    def is_live(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)


def status_of(run: Run) -> Status:
    return statuses_of([run])[run.pk]


def statuses_of(runs: Sequence[Run]) -> dict[int, Status]:
    """Return each run's status by id. Only a running one needs a query of its own."""
    unscored = [run for run in runs if run.score is None]
    read = _count_states(Transcription.objects.filter(run__in=unscored))
    asked = _count_states(Prediction.objects.filter(run__in=unscored))
    return {run.pk: _status(run, read[run.pk], asked[run.pk]) for run in runs}


def _count_states(calls: QuerySet[Any]) -> dict[int, Counter[str]]:
    counts = defaultdict[int, Counter[str]](Counter)
    for run_id, state, count in calls.values_list("run", "state").annotate(Count("pk")):
        counts[run_id][state] = count
    return counts


def _status(run: Run, read: Counter[str], asked: Counter[str]) -> Status:
    if run.score is not None:
        total = run.score["n"]
        return Status(
            State.FINISHED, total - max(run.score["missing"], run.failed), total, run.failed
        )
    reading = read.total() > read[Call.State.DONE]
    rows: QuerySet[Any] = run.transcriptions.all() if reading else run.predictions.all()
    counts = read if reading else asked
    done, failed = counts[Call.State.DONE], counts[Call.State.FAILED]
    if (job := run.job) is None:
        return Status(State.WAITING, done, len(run.case_ids or ()))
    status = Status(State.WAITING, done, counts.total(), failed, reading=reading)
    match job.state:
        case Job.State.WAITING:
            return status
        case Job.State.RUNNING:
            left = _estimate_seconds(counts[Call.State.WAITING], rows, job)
            return status._replace(state=State.RUNNING, seconds_left=left)
        case Job.State.CANCELLED:
            return status._replace(state=State.CANCELLED)
    summary, problems = jobs.report_of(job)
    causes = tuple(problem.cause for problem in problems) or (summary,)
    return status._replace(state=State.UNFINISHED, causes=causes)


def usage_of(calls: QuerySet[Any]) -> dict[str, Any]:
    """Return the counts, times and tokens of the replies, including those carried over."""
    done = calls.filter(state=Call.State.DONE)
    devices = (
        calls.exclude(device="").order_by("device").values_list("device", flat=True).distinct()
    )
    return {"devices": devices} | done.aggregate(
        replies=Count("pk"),
        carried=Count("pk", filter=Q(carried=True)),
        mean_seconds=Avg("seconds"),
        max_seconds=Max("seconds"),
        input_tokens=Sum("input_tokens"),
        output_tokens=Sum("output_tokens"),
    )


def failures_of(calls: QuerySet[Any]) -> list[tuple[str, int]]:
    """Return the most common causes of failure, each with its count."""
    errors = calls.filter(state=Call.State.FAILED).values_list("error", flat=True)
    return Counter(map(restored, errors)).most_common(CAUSES_SHOWN)


def _estimate_seconds(cases: int, calls: QuerySet[Any], job: Job) -> float | None:
    """Estimate how long this many cases will take, from the rate of the latest replies."""
    latest = calls.filter(state=Call.State.DONE, carried=False).order_by("-pk")
    began = [
        answered_at - timedelta(seconds=seconds or 0)
        for answered_at, seconds in latest.values_list("answered_at", "seconds")[:RECENT_REPLIES]
        if answered_at and answered_at > job.created_at
    ]
    return cases * (timezone.now() - min(began)).total_seconds() / len(began) if began else None
