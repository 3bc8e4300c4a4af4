from django.db import transaction

from annotation.access import Access
from annotation.models import Answer, Ineligibility, Item, Role
from annotation.queue.leases import held, mark_ineligible
from annotation.queue.seats import lock_item
from annotation.stages.base import STAGES


@transaction.atomic
def open_answers(access: Access, item: Item) -> list[Answer]:
    """Every answer to an image, oldest first. A lead who has seen any is no longer blind to it."""
    access.require(Role.LEAD)
    locked = lock_item(item.pk)
    answers = list(
        Answer.objects.filter(assignment__subject__item=item)
        .select_related("assignment__holder", "seat")
        .order_by("pk")
    )
    given = [answer.assignment for answer in answers]
    if any(STAGES[one.stage].blind and one.holder_id != access.user.pk for one in given):
        user, reason = access.user, Ineligibility.Reason.VIEWED
        blind = [t for t in locked if any(STAGES[seat.stage].blind for seat in t.seats)]
        bars = [Ineligibility(subject=table.subject, user=user, reason=reason) for table in blind]
        Ineligibility.objects.bulk_create(bars, ignore_conflicts=True)
        theirs = set(
            held().filter(subject__item=item, holder=user).values_list("subject", flat=True)
        )
        for table in blind:
            if table.subject.pk in theirs:
                mark_ineligible(table, user, reason)
    return answers
