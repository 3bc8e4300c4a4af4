"""Starting, running, cancelling and rescuing jobs."""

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
from annotation.jobs.heartbeats import beating
from annotation.messages import restored, stored
from annotation.models import Job, Project
from annotation.storage.local import StoreUnavailableError
from twinread.errors import InputError, Message, Problem

logger = logging.getLogger(__name__)

HEARTBEAT = settings.JOB_HEARTBEAT
SILENCE = 4.5 * HEARTBEAT
"""How long a job may show no sign of life before it is sent to a worker again."""
MAX_ATTEMPTS = 5
MAX_PROBLEMS = 1000
PROCESS = f"{socket.gethostname()}:{os.getpid()}"
"""Names a worker. The processes that it forks inherit this."""

Watcher = Callable[[int, int], None]
_Arguments = TypeVar("_Arguments", bound=Arguments)


class Report(NamedTuple):
    summary: str
    problems: Sequence[Problem] = ()


class Progress:
    """A run's hold on its job. Reporting raises `Stopped` once the job is no longer the run's."""

    class Stopped(BaseException):
        pass

    def __init__(self, job: Job, watcher: Watcher | None) -> None:
        self.row = Job.objects.filter(pk=job.pk, claim=job.claim, state=Job.State.RUNNING)
        self._watcher = watcher

    def report(self, done: int, total: int) -> None:
        if not self.row.update(done=done, total=total, heartbeat_at=timezone.now()):
            raise self.Stopped
        if self._watcher:
            self._watcher(done, total)


@dataclass(frozen=True)
class JobType(Generic[_Arguments]):
    name: str
    title: Promise
    arguments: type[_Arguments]
    work: Callable[[Job, _Arguments, Progress], Report]
    """Must be safe to run again after being killed at any point."""
    clean_up: Callable[[Job], None] = lambda job: None
    """Runs when the job ends, however it ends."""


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
    """A job that waits. Pass it to `send`, or to `run` to do it here."""
    return Job.objects.create(
        project=project,
        type=job_type.name,
        subject_line=stored(subject_line),
        author=author,
        queue=queue,
        arguments=arguments.to_stored(),
    )


def send(job: Job) -> None:
    """Wake a worker once the job is committed. If the broker is away, the sweep will."""
    transaction.on_commit(lambda: _wake_worker(job), robust=True)


def run(job_id: int, watcher: Watcher | None = None) -> Job:
    """Do a job, unless it is finished or somebody else is doing it, and return its row.

    An outage of the database or the file store is raised, and leaves the job for the sweep.
    """
    claim = uuid4()
    (Job.objects.filter(state=Job.State.WAITING) | _silent()).filter(pk=job_id).update(
        state=Job.State.RUNNING,
        claim=claim,
        worker=PROCESS,
        attempts=F("attempts") + 1,
        heartbeat_at=timezone.now(),
        summary=None,
    )
    job = Job.objects.select_related("project").get(pk=job_id)
    if job.claim == claim:
        _work(job, Progress(job, watcher))
        job.refresh_from_db()
    return job


def cancel(job: Job) -> None:
    """A run notices at its next report. What it had finished stays."""
    row = Job.objects.filter(pk=job.pk, state__in=Job.UNFINISHED)
    _finish(job, row, Job.State.CANCELLED, Report(Message("The job was cancelled.")))


def resend_dropped() -> None:
    """Wake a worker for each job that a dead worker or a lost message has left behind."""
    for job in _silent().only("queue"):
        _wake_worker(job)


def report_of(job: Job) -> Report:
    problems = [Problem(restored(where), restored(cause)) for where, cause in job.problems]
    return Report(restored(job.summary) or "", problems)


def _silent() -> QuerySet[Job]:
    return Job.objects.filter(state__in=Job.UNFINISHED, heartbeat_at__lt=timezone.now() - SILENCE)


def _wake_worker(job: Job) -> None:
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


def _work(job: Job, progress: Progress) -> None:
    _log(job, Job.State.RUNNING)
    state = Job.State.FAILED
    try:
        if job.attempts > MAX_ATTEMPTS:
            raise InputError(Message("Workers kept dying on this job. Memory may be short."))
        with beating(lambda: progress.row.update(heartbeat_at=timezone.now())):
            job_type = JOB_TYPES[job.type]
            report = job_type.work(job, job_type.arguments.from_job(job), progress)
        state = Job.State.DONE
    except Progress.Stopped:
        return
    except KeyboardInterrupt:
        cancel(job)
        raise
    except InputError as error:
        report = Report(Message("The job stopped, for these reasons."), error.problems)
    except StoreUnavailableError as error:
        cause = Message("The file store is full or cannot be reached: %(cause)s", cause=error.cause)
        _put_back(job, progress.row, summary=stored(cause), attempts=job.attempts - 1)
        raise
    except Exception as error:
        # These are mostly a restart or a deadlock, but can be a query that will never work.
        if isinstance(error, OperationalError | InterfaceError) and job.attempts < MAX_ATTEMPTS:
            _put_back(job, progress.row)
            raise
        logger.exception("Job %s failed", job.pk)
        report = Report(Message("The job failed: %(error)s", error=repr(error)))
    _finish(job, progress.row, state, report)


def _put_back(job: Job, row: QuerySet[Job], **fields: object) -> None:
    with suppress(OperationalError, InterfaceError):  # Its silence will say the same.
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
