"""Finding a person's next seat and leasing it to them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet, TextChoices
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.access import Access
from annotation.db import Change, compiled, compiled_change, insert
from annotation.models import Assignment, Batch, Membership, Role, Subject
from annotation.queue.eligibility import (
    has_role,
    holds_seat_filter,
    language_filter,
    ruled_out_filter,
)
from annotation.queue.leases import held, lapse_idle, lease_end
from annotation.queue.searching import Group, groups, offered_groups, offered_seats
from annotation.queue.seats import BATCHED, load_seats
from annotation.stages.base import STAGES, Stage, stages_displayed_as


class EmptyReason(TextChoices):
    """Why there is no work. No reason reveals how anybody's answers compared."""

    NO_IMAGES = "no_images", _("This project has no images yet.")
    HELD = "held", _("Others hold the rest for now. Some may come back, so look again later.")
    LANGUAGE = "language", _("What is left is in languages that are not yours.")
    PAUSED = "paused", _("A lead has paused some of the images for now.")
    ENTRY_TEST = "entry_test", _("Pass the entry test first. If you have taken it, ask a lead.")
    DONE = "done", _("You have done everything that is here for you.")


def take_next(access: Access, stage: Stage, count: int = 1) -> list[Assignment]:
    """Return up to `count` assignments: those that the person holds, and then new ones."""
    access.require(*stage.roles)
    if not access.is_admitted_to(stage):
        return []
    wanted = min(count, stage.max_held)
    assignments = _take_seats(access, stage, wanted)
    if not assignments and lapse_idle(access.project):
        assignments = _take_seats(access, stage, wanted)
    return assignments


def describe_empty(access: Access, stage: Stage) -> dict[str, Any]:
    """Return why there is no seat, as a `code` and a `reason`, with whatever the stages add."""
    empty = why_empty(access, stage)
    description = {"reason": str(empty.label), "code": empty.value}
    for each in STAGES.values():
        description |= each.explain_empty(access, stage)
    return description


def why_empty(access: Access, stage: Stage) -> EmptyReason:
    if not access.project.items.exists():
        return EmptyReason.NO_IMAGES
    if not access.is_admitted_to(stage):
        return EmptyReason.ENTRY_TEST
    others = held(access.project).filter(
        ~holds_seat_filter(access),
        ~ruled_out_filter(access, stage),
        language_filter(access, "subject__seats__language"),
        stage=stage.name,
    )
    if others.exists():
        return EmptyReason.HELD
    if access.languages and _any_seat(groups(access, stage)):
        return EmptyReason.LANGUAGE
    if stage.name in BATCHED and access.project.batches.filter(turn=Batch.Turn.PAUSED).exists():
        return EmptyReason.PAUSED
    return EmptyReason.DONE


def count_available(access: Access, stage: Stage, *, limit: int) -> int:
    """Count the subjects that a person holds or could take, up to `limit`."""
    if not access.is_admitted_to(stage):
        return 0
    own = _held_by(access.project.pk, access.user.pk, stage)
    subjects = set(own.values_list("subject", flat=True))
    for seats in offered_seats(access, stage):
        # A subject nobody has started has two seats on offer.
        subjects.update(seats.values_list("subject", flat=True)[: 2 * limit])
    return min(len(subjects), limit)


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
    locked.set_holder(seat, access.user.pk)
    assignment = Assignment(
        project_id=seat.project_id,
        subject_id=seat.subject_id,
        stage=seat.stage,
        holder_id=seat.holder_id,
        taken_at=timezone.now(),
        expires_at=lease_end(),
    )
    insert(
        [assignment],
        unique=Assignment.KEY,
        update=("state", "taken_at", "expires_at"),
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
    return own.select_related("subject__item__image").order_by("taken_at", "pk")


@compiled_change
def _extend_leases(project: int, user: int, until: datetime, *, stage: Stage) -> Change:
    return Change(_held_by(project, user, stage), {"expires_at": until})


@compiled
def _lock_roles(project: int, user: int) -> QuerySet[Membership, list[str]]:
    membership = Membership.objects.select_for_update().filter(project=project, user=user)
    return membership.values_list("roles", flat=True)
