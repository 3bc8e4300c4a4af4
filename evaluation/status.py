"""A run's progress, token usage and failures."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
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
    """Return each run's status by id, in a fixed number of queries."""
    unscored = [run for run in runs if run.score is None]
    read = _count_states(Transcription.objects.filter(run__in=unscored))
    asked = _count_states(Prediction.objects.filter(run__in=unscored))
    running = [run for run in unscored if run.job and run.job.state == Job.State.RUNNING]
    rates = _seconds_per_reply(
        running,
        [
            (run.transcriptions if _is_reading(read[run.pk]) else run.predictions).all()
            for run in running
        ],
    )
    return {run.pk: _status(run, read[run.pk], asked[run.pk], rates.get(run.pk)) for run in runs}


def _is_reading(read: Counter[str]) -> bool:
    return read.total() > read[Call.State.DONE]


def _count_states(calls: QuerySet[Any]) -> dict[int, Counter[str]]:
    counts = defaultdict[int, Counter[str]](Counter)
    for run_id, state, count in calls.values_list("run", "state").annotate(Count("pk")):
        counts[run_id][state] = count
    return counts


def _status(run: Run, read: Counter[str], asked: Counter[str], rate: float | None) -> Status:
    if run.score is not None:
        total = run.score["n"]
        return Status(
            State.FINISHED, total - max(run.score["missing"], run.failed), total, run.failed
        )
    reading = _is_reading(read)
    counts = read if reading else asked
    done, failed = counts[Call.State.DONE], counts[Call.State.FAILED]
    if (job := run.job) is None:
        return Status(State.WAITING, done, len(run.case_ids or ()))
    status = Status(State.WAITING, done, counts.total(), failed, reading=reading)
    match job.state:
        case Job.State.WAITING:
            return status
        case Job.State.RUNNING:
            left = None if rate is None else counts[Call.State.WAITING] * rate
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


def _seconds_per_reply(runs: Sequence[Run], calls: Sequence[QuerySet[Any]]) -> dict[int, float]:
    """Return the pace of each run's latest replies, by id. `calls` has a query for each run."""
    if not runs:
        return {}
    latest = []
    for own in calls:
        ids = own.filter(state=Call.State.DONE, carried=False).order_by("-pk").values("pk")
        # SQLite allows a limit in a union only inside a subquery.
        rows = own.model.objects.filter(pk__in=ids[:RECENT_REPLIES]).order_by()
        latest.append(rows.values_list("run", "answered_at", "seconds"))
    since = {run.pk: run.job.created_at for run in runs if run.job}
    began = defaultdict[int, list[datetime]](list)
    for run_id, answered_at, seconds in latest[0].union(*latest[1:], all=True):
        if answered_at and answered_at > since[run_id]:
            began[run_id].append(answered_at - timedelta(seconds=seconds or 0))
    now = timezone.now()
    return {pk: (now - min(times)).total_seconds() / len(times) for pk, times in began.items()}
