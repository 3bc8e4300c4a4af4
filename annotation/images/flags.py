"""Flags, and the lead's two replies to them: excluding an image or returning it."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from accounts.models import User
from annotation.images.visibility import Audience, visible_to
from annotation.models import Assignment, Flag, Ineligibility, Item, ItemEvent, Subject
from annotation.queue.leases import mark_ineligible
from annotation.queue.seats import lock_all, lock_item, lock_with_item
from annotation.signals import flags_changed


@transaction.atomic
def flag(assignment: Assignment, reason: Flag.Reason, note: str = "") -> None:
    """Ask a lead to look at the image, and free the seat unless it has been answered.

    Until the lead replies, an image with personal details is offered to nobody.
    """
    locked = lock_with_item(assignment.subject)
    assignment.refresh_from_db(fields=["state"])
    if assignment.state != Assignment.State.ANSWERED:
        mark_ineligible(locked, assignment.holder, Ineligibility.Reason.FLAGGED, note)
    Flag.objects.get_or_create(
        item=assignment.item,
        author=assignment.holder,
        reason=reason,
        outcome=Flag.Outcome.OPEN,
        defaults={"note": note},
    )
    update_pauses(assignment.item)


@transaction.atomic
def exclude(item: Item, by: User) -> None:
    """Keep an image out of the queue and of later releases. Its answers stay, and κ counts them."""
    _resolve(item, by, Flag.Outcome.EXCLUDED)


@transaction.atomic
def restore(item: Item, by: User) -> None:
    """Return a flagged or excluded image to the queue, for those who flagged it too."""
    _resolve(item, by, Flag.Outcome.RETURNED)
    Ineligibility.objects.filter(subject__item=item, reason=Ineligibility.Reason.FLAGGED).delete()


@transaction.atomic
def set_excluded(item_ids: Sequence[int], excluded: bool, by: User) -> int:
    """Exclude or return several images, and return how many that changed."""
    lock_all(Subject.objects.filter(item__in=item_ids))  # In one order, against deadlocks.
    changing = Item.objects.filter(Q(excluded=not excluded) | is_flagged(), pk__in=item_ids)
    items = list(changing.select_related("project").order_by("pk"))
    for item in items:
        (exclude if excluded else restore)(item, by)
    return len(items)


def gold_reports(item: Item) -> QuerySet[Flag]:
    """Return the open flags which say that an image's gold is wrong."""
    return item.flags.filter(reason=Flag.Reason.GOLD, outcome=Flag.Outcome.OPEN)


def settle_gold_reports(item: Item, by: User) -> None:
    """Close those flags, because `by` has looked at the gold again. The caller holds the locks."""
    if gold_reports(item).update(
        outcome=Flag.Outcome.RETURNED, resolved_by=by, resolved_at=timezone.now()
    ):
        item.events.create(kind=ItemEvent.Kind.RETURNED, author=by)
        flags_changed.send(Flag, item=item)


def is_flagged() -> Exists:
    """Return a condition on items: they have an open flag."""
    return Exists(Flag.objects.filter(item=OuterRef("pk"), outcome=Flag.Outcome.OPEN))


def update_pauses(item: Item) -> None:
    """Pause or resume each of an image's subjects, as the image's flags and state now require.

    An image that the team may not see is offered at no stage. Nor is one that was rejected.
    """
    locked_subjects = lock_item(item.pk)
    offered = Item.objects.filter(visible_to(Audience.TEAM)).exclude(state=Item.State.REJECTED)
    paused = not offered.filter(pk=item.pk).exists()
    for locked in locked_subjects:
        if locked.subject.paused != paused:
            locked.pause(paused)
    flags_changed.send(Flag, item=item)


def _resolve(item: Item, by: User, outcome: Flag.Outcome) -> None:
    """Reply to the open flags. A repeated request changes nothing, and leaves no second record."""
    lock_item(item.pk)
    item.excluded = outcome == Flag.Outcome.EXCLUDED
    changed = Item.objects.filter(pk=item.pk, excluded=not item.excluded)
    open_flags = item.flags.filter(outcome=Flag.Outcome.OPEN)
    if changed.update(excluded=item.excluded) + open_flags.update(
        outcome=outcome, resolved_by=by, resolved_at=timezone.now()
    ):
        kind = ItemEvent.Kind.EXCLUDED if item.excluded else ItemEvent.Kind.RETURNED
        item.events.create(kind=kind, author=by)
    if not item.excluded:
        # A late rejection in screening excludes an image, and returning it overrules that.
        Item.objects.filter(pk=item.pk).exclude(state=Item.State.REJECTED).update(rejected_for="")
    update_pauses(item)
