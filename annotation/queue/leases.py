"""Renewing a lease, letting it expire, and skipping a task."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.models import User
from annotation.db import Change, compiled_change
from annotation.models import Assignment, Ineligibility, Project
from annotation.queue.conflicts import (
    AlreadyAnsweredError,
    CannotUnskipError,
    ChangedError,
    PausedError,
    SeatLostError,
    StaleDraftError,
)
from annotation.queue.seats import LockedSubject, lock_subject

LEASE = timedelta(minutes=30)


def lease_end() -> datetime:
    return timezone.now() + LEASE


def held(project: Project | None = None) -> QuerySet[Assignment]:
    """Return the assignments that are currently held."""
    assignments = Assignment.objects.filter(expires_at__isnull=False)
    return assignments.filter(project=project) if project else assignments


def renew(
    assignment: Assignment, draft: dict[str, Any] | None = None, version: int | None = None
) -> datetime:
    """Extend a lease, or take a lapsed one up again, and return when it now ends.

    A draft is kept even if the seat is lost. `version` is that of the draft which the sender last
    saw: if another has been saved since, nothing changes. Updates `assignment.draft_version`.
    """
    until = lease_end()
    expected = assignment.draft_version if version is None else version
    if draft is None:
        if _extend(assignment.pk, until):
            return until
    elif _extend_with_draft(assignment.pk, until, draft, expected):
        assignment.draft_version = expected + 1
        return until

    row = Assignment.objects.filter(pk=assignment.pk)
    with transaction.atomic():
        locked = lock_subject(assignment.subject_id)
        assignment.refresh_from_db(
            fields=["state", "draft", "draft_version"],
            from_queryset=Assignment.objects.select_for_update(no_key=True),
        )
        if assignment.state == Assignment.State.ANSWERED:
            raise AlreadyAnsweredError
        if draft is not None and draft != assignment.draft:
            if assignment.state != Assignment.State.OUTDATED:
                require_latest_draft(assignment, version)
            assignment.draft_version += 1
            row.update(draft=draft, draft_version=assignment.draft_version)
        if regain_seat(locked, assignment):
            row.update(state=Assignment.State.HELD, expires_at=until)
            return until
    raise why_lost(locked, assignment)


def require_latest_draft(assignment: Assignment, version: int | None) -> None:
    if version not in (None, assignment.draft_version):
        assignment.refresh_from_db(fields=["draft"])
        raise StaleDraftError(assignment.draft, assignment.draft_version)


def why_lost(locked: LockedSubject, assignment: Assignment) -> SeatLostError:
    """Return the reason why an unanswered assignment has no seat."""
    if assignment.state == Assignment.State.OUTDATED:
        return ChangedError()
    if assignment.state == Assignment.State.LAPSED and locked.is_waiting:
        return PausedError()
    return SeatLostError()


def regain_seat(locked: LockedSubject, assignment: Assignment) -> bool:
    """Give an expired assignment a free seat, if any. Return whether it now has a seat."""
    if assignment.state == Assignment.State.LAPSED and (
        seat := locked.free_seat_for(assignment.holder_id, assignment.stage)
    ):
        locked.set_holder(seat, assignment.holder_id)
        return True
    return assignment.state == Assignment.State.HELD


def lapse(assignments: QuerySet[Assignment]) -> int:
    """Free the seats of these held assignments, and return the number of their subjects."""
    subject_ids = sorted(set(assignments.values_list("subject", flat=True)))
    for subject_id in subject_ids:
        with suppress(SeatLostError), transaction.atomic():
            lock_subject(subject_id).free_seats(assignments, Assignment.State.LAPSED)
    return len(subject_ids)


def lapse_idle(project: Project | None = None) -> int:
    """Free the seats whose leases have expired, and return the number of their subjects."""
    return lapse(held(project).filter(expires_at__lt=timezone.now()))


@transaction.atomic
def skip(assignment: Assignment, note: str = "") -> None:
    """Give up a seat, and never be offered it again. Repeating it changes nothing."""
    locked = lock_subject(assignment.subject_id)
    assignment.refresh_from_db(fields=["state"])
    if assignment.state == Assignment.State.ANSWERED:
        raise AlreadyAnsweredError
    if assignment.state == Assignment.State.OUTDATED:
        raise ChangedError
    mark_ineligible(locked, assignment.holder, Ineligibility.Reason.SKIPPED, note)


@transaction.atomic
def unskip(assignment: Assignment) -> None:
    """Undo a skip and hold the seat again, with its draft. Repeating it changes nothing."""
    locked = lock_subject(assignment.subject_id)
    assignment.refresh_from_db(fields=["state", "draft", "draft_version"])
    if assignment.state == Assignment.State.ANSWERED:
        raise AlreadyAnsweredError
    if assignment.state == Assignment.State.OUTDATED:
        raise ChangedError
    if assignment.state != Assignment.State.HELD:
        locked.subject.ineligibilities.filter(
            user=assignment.holder_id, reason=Ineligibility.Reason.SKIPPED
        ).delete()
        if (seat := locked.free_seat_for(assignment.holder_id, assignment.stage)) is None:
            raise CannotUnskipError
        locked.set_holder(seat, assignment.holder_id)
    assignment.state, assignment.expires_at = Assignment.State.HELD, lease_end()
    assignment.save(update_fields=["state", "expires_at"])


def mark_ineligible(
    locked: LockedSubject, user: User, reason: Ineligibility.Reason, note: str = ""
) -> None:
    """Never offer this subject to this person again, and free any seat that they hold on it."""
    Ineligibility.objects.get_or_create(
        subject=locked.subject, user=user, reason=reason, defaults={"note": note}
    )
    locked.free_seats(Assignment.objects.filter(holder=user), Assignment.State.LEFT)


@compiled_change
def _extend(assignment: int, until: datetime) -> Change:
    return Change(held().filter(pk=assignment), {"expires_at": until})


@compiled_change
def _extend_with_draft(
    assignment: int, until: datetime, draft: dict[str, Any], version: int
) -> Change:
    return Change(
        held().filter(pk=assignment, draft_version=version),
        {"expires_at": until, "draft": draft, "draft_version": F("draft_version") + 1},
    )
