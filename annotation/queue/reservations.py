"""Importing in short transactions, and still all or nothing.

An import first reserves its images' subjects, which takes their free seats out of the queue, and
checks its rows against them. Until then it has saved nothing, and can fail or be cancelled. Then it
commits: it can no longer be cancelled, and if it is killed, the next attempt saves the rest. The
reservation means that no annotator can take a seat that the rest needs.

A project has one exclusive job at a time. Releases are exclusive, so they wait for an import.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q, QuerySet

from annotation import jobs
from annotation.db.chunks import CHUNK, id_list
from annotation.db.pacing import short_transaction
from annotation.models import Job, Project, Seat, Subject
from annotation.queue.seats import offer_free_seats

_FINISHED = ~Q(state__in=Job.UNFINISHED)


@contextmanager
def exclusive(project: Project, progress: jobs.Progress) -> Iterator[None]:
    """Wait for the project's exclusive job, and afterwards return reserved seats to the queue.

    If a committed import is interrupted, it keeps its reservations for its next attempt.
    """
    _wait_for_turn(project, progress)
    try:
        yield
    except BaseException:
        _release(project, progress.attempt.filter(Q(committed=False) | _FINISHED))
        raise
    _release(project, progress.attempt)


def reserve(subjects: QuerySet[Subject], progress: jobs.Progress) -> None:
    """Lock these subjects, and take their free seats out of the queue until the import ends."""
    ids = _lock(subjects)
    Subject.objects.filter(pk__in=id_list(ids)).update(reserved=True)
    Seat.objects.filter(subject__in=id_list(ids), on_offer=True).update(on_offer=False)
    # Under the job's lock, so that nothing is reserved after a cancelled job has been released.
    if not progress.row.select_for_update(no_key=True).exists():
        raise progress.Stopped


def unreserve(subject_ids: list[int]) -> None:
    """Return the free seats of these locked subjects to the queue."""
    Subject.objects.filter(pk__in=id_list(subject_ids)).update(reserved=False)
    offer_free_seats(Seat.objects.filter(subject__in=id_list(subject_ids)))


def commit(progress: jobs.Progress) -> None:
    """Record that the import must be finished. Raises `Stopped` if it has been cancelled."""
    if not progress.row.update(committed=True):
        raise progress.Stopped


def is_committed(progress: jobs.Progress) -> bool:
    """Return whether an earlier attempt has begun to save, so that this one may not refuse."""
    return progress.row.filter(committed=True).exists()


def release_abandoned() -> None:
    """Release the reservations of the imports that ended without doing so."""
    for job in Job.objects.filter(_FINISHED, exclusive=True).select_related("project"):
        _release(job.project, Job.objects.filter(pk=job.pk))


def _wait_for_turn(project: Project, progress: jobs.Progress) -> None:
    while True:
        with transaction.atomic():
            project.lock()
            others = project.jobs.filter(exclusive=True).exclude(pk__in=progress.attempt)
            if (other := others.first()) is None:
                if not progress.row.update(exclusive=True):
                    raise progress.Stopped
                return
        if jobs.run(other.pk).is_finished:  # It runs here only if its worker has died.
            release_abandoned()
        else:
            time.sleep(0.2)
            progress.report(0, 0)


def _release(project: Project, job: QuerySet[Job]) -> None:
    """Release the project's reservations, as long as `job` matches the import that holds them."""
    reserved = Subject.objects.filter(reserved=True, item__project=project)
    holder = job.filter(exclusive=True)
    while True:
        with short_transaction():
            if not holder.select_for_update().exists():
                return
            if not (ids := _lock(reserved, CHUNK)):
                holder.update(exclusive=False)
                return
            unreserve(ids)


def _lock(subjects: QuerySet[Subject], limit: int | None = None) -> list[int]:
    locking = subjects.select_for_update(of=["self"], no_key=True).order_by("pk")
    return list(locking.values_list("pk", flat=True)[:limit])
