"""Showing answers to a lead, who may also be an annotator or an adjudicator.

A lead who has seen other people's answers to an image can no longer judge it blind. So pages read
those answers only through `open_answers`, which records that the lead has seen them.
"""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.access import Access
from annotation.db.chunks import chunks_of
from annotation.models import Answer, Assignment, Ineligibility, Item, Role, Seat, Subject
from annotation.queue.eligibility import ineligibility_filter
from annotation.queue.leases import held, mark_ineligible
from annotation.queue.seats import lock_item
from annotation.stages.annotate import Annotate
from annotation.stages.base import STAGES

_VIEWED, _SEEN = Ineligibility.Reason.VIEWED, Ineligibility.Reason.SEEN


@transaction.atomic
def open_answers(access: Access, item: Item) -> list[Answer]:
    """Return every answer to an image, oldest first, and record that the lead has seen them.

    If it has gold or another person's blind answer, the lead becomes ineligible for blind stages.
    """
    access.require(Role.LEAD)
    subjects = lock_item(item.pk)
    answers = list(
        Answer.objects.filter(assignment__subject__item=item)
        .select_related("assignment__holder", "seat")
        .order_by("pk")
    )
    if _reveals_answer(access, item):
        blind = [s for s in subjects if any(STAGES[seat.stage].blind for seat in s.seats)]
        _record_viewed(access, [locked.subject.pk for locked in blind])
        own = held().filter(subject__item=item, holder=access.user)
        held_ids = set(own.values_list("subject", flat=True))
        for locked in blind:
            if locked.subject.pk in held_ids:
                mark_ineligible(locked, access.user, _VIEWED)
    return answers


def would_lose_work(access: Access, item: Item) -> bool:
    """Return whether `open_answers` would make a lead ineligible for a seat they could fill."""
    stages = [s.name for s in STAGES.values() if s.role in access.roles and not s.occasional]
    seats = _open_seats(access, stages).filter(subject__item=item)
    return seats.exists() and _reveals_answer(access, item)


def works_blind(access: Access) -> bool:
    """Return whether a lead also annotates, and so must not know the gold."""
    return Role.ANNOTATOR in access.roles


def blind_task_filter(access: Access, item_field: str = "pk") -> Q:
    """Return a condition on rows with an item: the lead holds or could take a blind task on it."""
    if not works_blind(access):
        return Q(pk__in=())
    stages = [s.name for s in STAGES.values() if s.role == Role.ANNOTATOR and s.blind]
    return Q(Exists(_open_seats(access, stages).filter(subject__item=OuterRef(item_field))))


def record_found(access: Access, item_ids: Sequence[int]) -> None:
    """Record that a list has told an annotating lead something of these images' answers or gold.

    The list must leave out the images that match `blind_task_filter`. No later round offers the
    listed ones to the lead, who can still decide their open disputes.
    """
    for chunk in chunks_of(item_ids) if works_blind(access) else ():
        first = Subject.objects.filter(item__in=chunk, round=1).values_list("pk", "item__state")
        rows = [
            Ineligibility(subject_id=pk, user=access.user, reason=_SEEN, stage=Annotate.name)
            if state == Item.State.DISPUTED
            else Ineligibility(subject_id=pk, user=access.user, reason=_VIEWED)
            for pk, state in first
        ]
        Ineligibility.objects.bulk_create(rows, ignore_conflicts=True)


def end_revisions(access: Access) -> None:
    """Stop a lead from revising their recent answers that have been compared.

    Call it after reading states or figures for a lead, since those show how the answers compared.
    """
    compared = Assignment.objects.filter(
        project=access.project,
        holder=access.user,
        stage=Annotate.name,
        revisable_until__gt=timezone.now(),
        subject__item__state__in=Item.COMPARED,
    )
    _record_viewed(access, list(compared.values_list("subject", flat=True)))


def _open_seats(access: Access, stages: list[str]) -> QuerySet[Seat]:
    own_answer = Seat.objects.filter(
        subject=OuterRef("subject"), holder=access.user, answer__isnull=False
    )
    return Seat.objects.filter(
        ~ineligibility_filter(access.user.pk, OuterRef("stage")),
        ~Exists(own_answer),
        answer=None,
        stage__in=stages,
    )


def _reveals_answer(access: Access, item: Item) -> bool:
    """Return whether an image has gold, which may be imported, or another person's blind answer."""
    blind = Answer.objects.filter(
        assignment__subject__item=item,
        assignment__stage__in=[stage.name for stage in STAGES.values() if stage.blind],
    )
    return item.state == Item.State.GOLD or blind.exclude(assignment__holder=access.user).exists()


def _record_viewed(access: Access, subject_ids: list[int]) -> None:
    rows = [Ineligibility(subject_id=pk, user=access.user, reason=_VIEWED) for pk in subject_ids]
    Ineligibility.objects.bulk_create(rows, ignore_conflicts=True)
