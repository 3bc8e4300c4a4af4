"""Creating, running, cancelling and retrying background jobs, which are rows of `Job`."""

import logging
import os
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar
from uuid import uuid4

from celery import current_app
from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.functional import Promise
from kombu.exceptions import OperationalError as BrokerError

from accounts.models import User
from annotation.jobs.arguments import Arguments
from annotation.jobs.heartbeats import send_heartbeats
from annotation.messages import restored, stored
from annotation.models import Job, Project
from annotation.storage.local import StoreUnavailableError
from twinread.errors import InputError, Message, Problem

logger = logging.getLogger(__name__)

HEARTBEAT = settings.JOB_HEARTBEAT
SILENCE = 4.5 * HEARTBEAT
"""How long a job may go without a heartbeat before it is sent to a worker again."""
MAX_ATTEMPTS = 5
MAX_PROBLEMS = 1000
PROCESS = f"{socket.gethostname()}:{os.getpid()}"
"""The name of this worker. The processes that it forks inherit it."""

_PARTLY_IMPORTED = Message("Only a part was imported. Import the files again to save the rest.")

Watcher = Callable[[int, int], None]
_Arguments = TypeVar("_Arguments", bound=Arguments)


class Report(NamedTuple):
    """The outcome of a job, as its page shows it."""

    summary: str
    problems: Sequence[Problem] = ()


class Progress:
    """One attempt's claim on a job, through which it reports progress."""

    class Stopped(BaseException):
        """The job was cancelled, or another attempt has claimed it."""

    def __init__(self, job: Job, watcher: Watcher | None) -> None:
        self.attempt = Job.objects.filter(pk=job.pk, claim=job.claim)
        self.row = self.attempt.filter(state=Job.State.RUNNING)
        self._watcher = watcher

    def report(self, done: int, total: int) -> None:
        """Save the progress. Raise `Stopped` if this attempt has lost its claim."""
        if not self.row.update(done=done, total=total, heartbeat_at=timezone.now()):
            raise self.Stopped
        if self._watcher:
            self._watcher(done, total)


@dataclass(frozen=True)
class JobType(Generic[_Arguments]):
    """A kind of job. Each app registers its own in `AppConfig.ready`."""

    name: str
    title: Promise
    arguments: type[_Arguments]
    work: Callable[[Job, _Arguments, Progress], Report]
    """Must be safe to run again after being killed at any point."""
    clean_up: Callable[[Job], None] = lambda job: None
    """Runs when the job ends, however it ends."""
    if_partial: Message = _PARTLY_IMPORTED
    """What to say if it fails after it has committed."""


JOB_TYPES: dict[str, JobType[Any]] = {}


def register(job_type: JobType[Any]) -> None:
    JOB_TYPES[job_type.name] = job_type


def new_job(
    project: Project,
    job_type: JobType[_Arguments],
    arguments: _Arguments,
    subject_line: str,
    author: User | None,
    *,
    queue: str = "",
) -> Job:
    """Create a waiting job. Pass it to `send` for a worker, or to `run` for this process."""
    return Job.objects.create(
        project=project,
        type=job_type.name,
        subject_line=stored(subject_line),
        author=author,
        queue=queue,
        arguments=arguments.to_stored(),
    )


def send(job: Job) -> None:
    """Notify a worker after the commit. If the broker is down, `resend_dropped` does so later."""
    transaction.on_commit(lambda: _notify_worker(job), robust=True)


def run(job_id: int, watcher: Watcher | None = None) -> Job:
    """Run a job, unless it is finished or running elsewhere, and return its row.

    If the database or file storage is unavailable, raise the error and leave the job for
    `resend_dropped` to retry.
    """
    claim = uuid4()
    (Job.objects.filter(state=Job.State.WAITING) | _stalled_jobs()).filter(pk=job_id).update(
        state=Job.State.RUNNING,
        claim=claim,
        worker=PROCESS,
        attempts=F("attempts") + 1,
        heartbeat_at=timezone.now(),
        summary=None,
    )
    job = Job.objects.select_related("project").get(pk=job_id)
    if job.claim == claim:
        _attempt(job, Progress(job, watcher))
        with suppress(Job.DoesNotExist):  # Its project has been deleted.
            job.refresh_from_db()
    return job


def cancel(job: Job) -> None:
    """Cancel a job, unless it has committed. It stops at its next progress report."""
    row = Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED, committed=False)
    _finish(job, row, Job.State.CANCELLED, Report(Message("The job was cancelled.")))


def give_up(job: Job, error: Exception) -> None:
    """Fail a job that an outage has left waiting, because its command has reported the failure.

    Otherwise a worker would run it unasked later. One that has committed must still be finished.
    """
    row = Job.objects.filter(pk=job.pk, state=Job.State.WAITING, committed=False)
    report = Report(Message("The job failed: %(error)s", error=str(error)))
    with suppress(OperationalError, InterfaceError):
        _finish(job, row, Job.State.FAILED, report)


def resend_dropped() -> None:
    """Notify a worker of each job whose worker died or whose message was lost."""
    for job in _stalled_jobs().only("queue"):
        _notify_worker(job)


def report_of(job: Job) -> Report:
    problems = [Problem(restored(where), restored(cause)) for where, cause in job.problems]
    return Report(restored(job.summary) or "", problems)


def _stalled_jobs() -> QuerySet[Job]:
    return Job.objects.filter(state__in=Job.UNFINISHED, heartbeat_at__lt=timezone.now() - SILENCE)


def _notify_worker(job: Job) -> None:
    try:
        current_app.send_task(
            "annotation.tasks.run_job",
            [job.pk],
            queue=job.queue or None,
            retry=False,
            ignore_result=True,
        )
    except BrokerError as error:
        logger.warning("Job %s waits for the broker: %s", job.pk, error)


def _attempt(job: Job, progress: Progress) -> None:
    _log(job, Job.State.RUNNING)
    state = Job.State.FAILED
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise InputError(Message("Workers kept dying on this job. Memory may be short."))
        with send_heartbeats(lambda: progress.row.update(heartbeat_at=timezone.now())):
            job_type = JOB_TYPES[job.type]
            report = job_type.work(job, job_type.arguments.from_job(job), progress)
        state = Job.State.DONE
    except Progress.Stopped:
        return
    except KeyboardInterrupt:
        cancel(job)
        _requeue(job, progress.row)  # If it has committed, the next command or worker finishes it.
        raise
    except InputError as error:
        report = Report(Message("The job stopped, for these reasons."), error.problems)
    except StoreUnavailableError as error:
        cause = Message("The file store is full or cannot be reached: %(cause)s", cause=error.cause)
        _requeue(job, progress.row, summary=stored(cause), attempts=job.attempts - 1)
        raise
    except Exception as error:
        # These are mostly a restart or a deadlock, but can be a query that will never work.
        if isinstance(error, OperationalError | InterfaceError) and job.attempts < MAX_ATTEMPTS:
            _requeue(job, progress.row)
            raise
        logger.exception("Job %s failed", job.pk)
        report = Report(Message("The job failed: %(error)s", error=repr(error)))
    if state == Job.State.FAILED and progress.row.filter(committed=True).exists():
        partial = JOB_TYPES[job.type].if_partial
        report = Report(report.summary, [*report.problems, Problem("", partial)])
    _finish(job, progress.row, state, report)


def _requeue(job: Job, row: QuerySet[Job], **fields: object) -> None:
    with suppress(OperationalError, InterfaceError):  # Then the missing heartbeat requeues it.
        if row.update(state=Job.State.WAITING, claim=None, heartbeat_at=timezone.now(), **fields):
            _log(job, Job.State.WAITING)


def _finish(job: Job, row: QuerySet[Job], state: Job.State, report: Report) -> None:
    problems = list(report.problems[:MAX_PROBLEMS])
    if more := len(report.problems) - len(problems):
        problems.append(Problem("", Message("… and %(count)s more", count=more)))
    if row.update(
        state=state,
        summary=stored(report.summary),
        problems=[[stored(where), stored(cause)] for where, cause in problems],
        finished_at=timezone.now(),
    ):
        _log(job, state)
        try:
            JOB_TYPES[job.type].clean_up(job)
        except StoreUnavailableError as error:
            logger.warning("Job %s has left files behind. %s", job.pk, error)


def _log(job: Job, state: Job.State) -> None:
    fields = {"job": job.pk, "type": job.type, "state": state, "attempt": job.attempts}
    logger.info("Job %s is %s", job.pk, state, extra={"fields": fields})
