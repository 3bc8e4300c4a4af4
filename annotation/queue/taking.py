"""Leasing the next seat."""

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
from annotation.queue.searching import Group, all_choices, choices, groups
from annotation.queue.seats import BATCHED, load_seats
from annotation.stages.base import STAGES, Stage, stages_displayed_as


class Empty(TextChoices):
    """Why there is no seat. No reason depends on how anybody's answers compared with another's."""

    NO_IMAGES = "no_images", _("This project has no images yet.")
    HELD = "held", _("Others hold the rest for now. Some may come back, so look again later.")
    LANGUAGE = "language", _("What is left is in languages that are not yours.")
    PAUSED = "paused", _("A lead has paused some of the images for now.")
    ENTRY_TEST = "entry_test", _("Pass the entry test first. If you have taken it, ask a lead.")
    DONE = "done", _("You have done everything that is here for you.")


def take_next(access: Access, stage: Stage, count: int = 1) -> list[Assignment]:
    """The seat that a person holds or now takes, and those after it, up to `count` in all."""
    access.require(*stage.roles)
    if not access.is_admitted_to(stage):
        return []
    wanted = min(count, stage.max_held)
    assignments = _hold(access, stage, wanted)
    if not assignments and lapse_idle(access.project):
        assignments = _hold(access, stage, wanted)
    return assignments


def describe_empty(access: Access, stage: Stage) -> dict[str, Any]:
    """Return why there is no seat, as a `code` and a `reason`, with whatever the stages add."""
    empty = why_empty(access, stage)
    description = {"reason": str(empty.label), "code": empty.value}
    for each in STAGES.values():
        description |= each.explain_empty(access, stage)
    return description


def why_empty(access: Access, stage: Stage) -> Empty:
    if not access.project.items.exists():
        return Empty.NO_IMAGES
    if not access.is_admitted_to(stage):
        return Empty.ENTRY_TEST
    others = held(access.project).filter(
        ~holds_seat_filter(access),
        ~ruled_out_filter(access, stage),
        language_filter(access, "subject__seats__language"),
        stage=stage.name,
    )
    if others.exists():
        return Empty.HELD
    if access.languages and _any_seat(groups(access, stage)):
        return Empty.LANGUAGE
    if stage.name in BATCHED and access.project.batches.filter(turn=Batch.Turn.PAUSED).exists():
        return Empty.PAUSED
    return Empty.DONE


def count_available(access: Access, stage: Stage, *, most: int) -> int:
    """How many subjects a person holds or could take, counting no further than `most`."""
    if not access.is_admitted_to(stage):
        return 0
    mine = _held_by(access.project.pk, access.user.pk, stage)
    subjects = set(mine.values_list("subject", flat=True))
    for seats in all_choices(access, stage):
        # A subject nobody has started has two seats on offer.
        subjects.update(seats.values_list("subject", flat=True)[: 2 * most])
    return min(len(subjects), most)


def _hold(access: Access, stage: Stage, wanted: int) -> list[Assignment]:
    person = access.project.pk, access.user.pk
    while True:
        # A transaction locks one subject at most, so two of them can never wait for each other.
        with transaction.atomic():
            _lock_membership(access, stage)
            count = _extend(*person, lease_end(), stage=stage)
            if count >= wanted or (found := _lock_subject(access, stage)) is None:
                break
            if _lease(access, *found) and count + 1 == wanted:
                break
    assignments = _held_in_order(*person, stage=stage)[:wanted]
    for assignment in assignments:
        assignment.project = access.project
    return assignments


def _lock_membership(access: Access, stage: Stage) -> None:
    """Serve one person's requests one at a time, and none after they have lost the role."""
    roles = next(iter(_lock_roles(access.project.pk, access.user.pk)), [])
    if not has_role([*roles, Role.LEAD] if access.user.is_admin else roles, stage):
        raise Http404


def _lock_subject(access: Access, stage: Stage) -> tuple[Subject, str] | None:
    """The subject with this person's next seat, and that seat's own stage."""
    # Only while there is real work, or the last seats would be known for what they are.
    due = [
        s
        for s in stages_displayed_as(stage)
        if s.is_due(access) and _any_seat(choices(access, stage))
    ]
    # A locked subject is passed over at first. It may still have a seat for this person once its
    # lock is released, so "empty" is only said after a look that waits. During that one, somebody
    # may start a subject, whose other seat then joins a group that has been passed: hence a third.
    looks = [True] * connection.features.has_select_for_update_skip_locked + [False, False]
    for each in (*due, stage):
        for skip_locked in looks:
            for group in choices(access, each):
                if seat := group.lock_first(skip_locked=skip_locked):
                    return seat.subject, seat.stage
    return None


def _lease(access: Access, locked: Subject, stage: str) -> bool:
    """False if the seat went before the search had the lock.

    Someone who gets a subject back after a lapse gets their assignment, and draft, back too.
    """
    [table] = load_seats([locked])
    if (seat := table.seat_for(access.user.pk, stage)) is None:
        return False
    table.hand(seat, access.user.pk)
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
    mine = _held_by(project, user, stage)
    return mine.select_related("subject__item__image").order_by("taken_at", "pk")


@compiled_change
def _extend(project: int, user: int, until: datetime, *, stage: Stage) -> Change:
    return Change(_held_by(project, user, stage), {"expires_at": until})


@compiled
def _lock_roles(project: int, user: int) -> QuerySet[Membership, list[str]]:
    place = Membership.objects.select_for_update().filter(project=project, user=user)
    return place.values_list("roles", flat=True)
