"""What looking costs a lead who also annotates or adjudicates."""

from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.access import Access
from annotation.db import compiled
from annotation.models import Answer, Assignment, Ineligibility, Item, Seat
from annotation.stages.annotate import Annotate
from annotation.stages.base import STAGES


def end_revisions(access: Access) -> None:
    """Call it after reading states or figures for a lead.

    They tell how the lead's own latest answers compared, so a revision of those no longer counts.
    """
    subjects = _revisable_and_compared(access.project.pk, access.user.pk, timezone.now())
    Ineligibility.objects.bulk_create(
        [
            Ineligibility(subject_id=pk, user=access.user, reason=Ineligibility.Reason.VIEWED)
            for pk in subjects
        ],
        ignore_conflicts=True,
    )


def would_lose_work(access: Access, item: Item) -> bool:
    """Whether opening an image's answers would bar a lead from a seat that they could fill."""
    here = {"subject": OuterRef("subject")}
    seats = Seat.objects.filter(
        ~Exists(
            Ineligibility.objects.filter(
                Q(stage="") | Q(stage=OuterRef("stage")), user=access.user, **here
            )
        ),
        ~Exists(Seat.objects.filter(holder=access.user, answer__isnull=False, **here)),
        subject__item=item,
        answer=None,
        stage__in=[s.name for s in STAGES.values() if s.role in access.roles and not s.occasional],
    )
    others = Answer.objects.filter(
        assignment__subject__item=item,
        assignment__stage__in=[stage.name for stage in STAGES.values() if stage.blind],
    ).exclude(assignment__holder=access.user)
    return seats.exists() and others.exists()


@compiled
def _revisable_and_compared(project: int, user: int, now: datetime) -> QuerySet[Assignment, int]:
    return Assignment.objects.filter(
        project=project,
        holder=user,
        stage=Annotate.name,
        revisable_until__gt=now,
        subject__item__state__in=Item.COMPARED,
    ).values_list("subject", flat=True)
