"""Finding a person's next seat and leasing it to them."""

from collections.abc import Iterable
from datetime import datetime

from django.db import connection, transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone

from annotation.access import Access
from annotation.db import Change, compiled, compiled_change, insert
from annotation.models import Assignment, Membership, Role, Subject
from annotation.queue.caps import capped_stages, tasks_left
from annotation.queue.eligibility import has_role
from annotation.queue.leases import held, lapse, lapse_idle, lease_end
from annotation.queue.searching import Group, offered_groups
from annotation.queue.seats import load_seats
from annotation.stages.base import Stage, stages_displayed_as


def take_next(access: Access, stage: Stage, count: int = 1) -> list[Assignment]:
    """Return up to `count` assignments: those that the person holds, and then new ones."""
    access.require(*stage.roles)
    if not access.is_admitted_to(stage):
        return []
    if (left := tasks_left(access, stage)) == 0:
        lapse(held(access.project).filter(holder=access.user, stage__in=capped_stages()))
        return []
    wanted = min(count, stage.max_held, left or count)
    assignments = _take_seats(access, stage, wanted)
    if not assignments and lapse_idle(access.project):
        assignments = _take_seats(access, stage, wanted)
    return assignments


def _take_seats(access: Access, stage: Stage, wanted: int) -> list[Assignment]:
    person = access.project.pk, access.user.pk
    while True:
        # A transaction locks one subject at most, so two of them can never wait for each other.
        with transaction.atomic():
            _lock_membership(access, stage)
            count = _extend_leases(*person, lease_end(), stage=stage)
            if count >= wanted or (found := _lock_subject(access, stage)) is None:
                break
            if _lease(access, *found) and count + 1 == wanted:
                break
    assignments = _held_in_order(*person, stage=stage)[:wanted]
    for assignment in assignments:
        assignment.project = access.project
    return assignments


def _lock_membership(access: Access, stage: Stage) -> None:
    """Lock the membership, so that a person's requests run in turn, and check the role again."""
    roles = next(iter(_lock_roles(access.project.pk, access.user.pk)), [])
    if not has_role([*roles, Role.LEAD] if access.user.is_admin else roles, stage):
        raise Http404


def _lock_subject(access: Access, stage: Stage) -> tuple[Subject, str] | None:
    """Lock the subject with this person's next seat, and return it with the seat's stage."""
    # Hidden practice is offered only while real work remains, so that it cannot be recognised.
    due = [
        s
        for s in stages_displayed_as(stage)
        if s.is_due(access) and _any_seat(offered_groups(access, stage))
    ]
    # The first attempt skips locked subjects. One of them may still have a seat for this person,
    # so the second attempt waits for locks. Meanwhile somebody may start a subject, which moves its
    # other seat to a group that has already been searched. The third attempt finds that seat.
    attempts = [True] * connection.features.has_select_for_update_skip_locked + [False, False]
    for each in (*due, stage):
        for skip_locked in attempts:
            for group in offered_groups(access, each):
                if seat := group.lock_first(skip_locked=skip_locked):
                    return seat.subject, seat.stage
    return None


def _lease(access: Access, subject: Subject, stage: str) -> bool:
    """Lease a seat to the person. Return False if it was taken before the subject was locked.

    Someone who gets a subject again after their lease expired also gets their draft back.
    """
    [locked] = load_seats([subject])
    if (seat := locked.free_seat_for(access.user.pk, stage)) is None:
        return False
    has_suggestion, seat.offers_suggestion = seat.offers_suggestion, False
    locked.set_holder(seat, access.user.pk)
    assignment = Assignment(
        project_id=seat.project_id,
        subject_id=seat.subject_id,
        stage=seat.stage,
        holder_id=seat.holder_id,
        taken_at=timezone.now(),
        expires_at=lease_end(),
        has_suggestion=has_suggestion,
    )
    insert(
        [assignment],
        unique=Assignment.KEY,
        update=("state", "taken_at", "expires_at", *["has_suggestion"] * has_suggestion),
    )
    return True


def _any_seat(offered: Iterable[Group]) -> bool:
    return any(group.seats().first() for group in offered)


def _held_by(project: int, user: int, stage: Stage) -> QuerySet[Assignment]:
    names = [each.name for each in stages_displayed_as(stage)]
    return held().filter(project=project, stage__in=names, holder=user)


@compiled
def _held_in_order(project: int, user: int, *, stage: Stage) -> QuerySet[Assignment]:
    own = _held_by(project, user, stage)
    own = own.select_related("subject__item__image", "subject__item__suggestion")
    return own.order_by("taken_at", "pk")


@compiled_change
def _extend_leases(project: int, user: int, until: datetime, *, stage: Stage) -> Change:
    return Change(_held_by(project, user, stage), {"expires_at": until})


@compiled
def _lock_roles(project: int, user: int) -> QuerySet[Membership, list[str]]:
    membership = Membership.objects.select_for_update().filter(project=project, user=user)
    return membership.values_list("roles", flat=True)
