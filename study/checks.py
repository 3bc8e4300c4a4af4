"""Spot checks of agreed or imported gold, and gold that a lead sends back."""

from collections.abc import Iterable, Sequence
from random import SystemRandom
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from adjudication.models import Gold, Recheck
from adjudication.rechecks import SecondLook, findings, open_rechecks, withdraw_rechecks
from adjudication.stats.overview import proportion
from adjudication.stats.tallies import gold_of
from annotation.access import Access, members_of
from annotation.db.chunks import chunks_of
from annotation.images import flags
from annotation.models import Answer, Assignment, Item, ItemEvent, Project, Role, Seat, Subject
from annotation.queue.seats import LockedSubject, lock_all
from twinread.errors import InputError, Message

MAX_SPOT_CHECKS = 500


class Check(SecondLook):
    """A check of gold. It involves no model's answer, so readers of releases may do it too."""

    name = "check"
    title = _("Check gold")
    blind = False
    open_to_readers = True

    @property
    def roles(self) -> tuple[Role, ...]:
        """Include leads, since a project may have no adjudicator."""
        return (Role.ADJUDICATOR, Role.LEAD)

    def ineligible_filter(self, access: Access) -> Q:
        annotated = super().ineligible_filter(access)
        if Role.ADJUDICATOR in access.roles:
            return annotated
        return annotated | Q(Exists(_drawn().filter(pk=OuterRef("subject"))))

    def ineligible_users(self, seats: QuerySet[Seat]) -> Iterable[tuple[int, int | None]]:
        yield from super().ineligible_users(seats)
        if drawn := list(seats.filter(subject__in=_drawn().values("pk"))):
            leads = [m for m in members_of(drawn[0].project) if Role.ADJUDICATOR not in m.roles]
            yield from ((seat.pk, lead.user.pk) for seat in drawn for lead in leads)

    def present(self, assignment: Assignment) -> dict[str, Any]:
        recheck = Recheck.objects.filter(pk=assignment.subject_id).first()
        sent_back = None
        if recheck and recheck.reason == Recheck.Reason.SENT_BACK:
            sent_back = {"note": recheck.note, **({"reported": True} if recheck.reported else {})}
        return super().present(assignment) | {"sent_back": sent_back}

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        """Decide on the gold. If it was sent back, this also closes reports that it is wrong."""
        super().answered(locked, answer)
        assignment = answer.assignment
        if not _drawn().filter(pk=locked.subject.pk).exists():
            flags.settle_gold_reports(assignment.item, assignment.holder)


def draw_spot_checks(project: Project, size: int, *, by: User | None = None) -> int:
    """Send a random sample of agreed or imported gold for checking, and return its size."""
    looked_at = Recheck.objects.filter(Q(reason=Recheck.Reason.SPOT) | Q(changed=None))
    golds = gold_of(project).filter(subject__paused=False)
    agreed = golds.exclude(decided_by=Gold.DecidedBy.ADJUDICATION)
    pool = agreed.exclude(item__in=looked_at.values("item")).values_list("item", flat=True)
    ids = sorted(pool)  # Before the transaction, since it reads all of the project's gold.
    drawn = SystemRandom().sample(ids, min(size, MAX_SPOT_CHECKS, len(ids)))
    with transaction.atomic():
        project.lock()
        items = Item.objects.exclude(pk__in=looked_at.values("item")).in_bulk(drawn)
        kept = (items[pk] for pk in drawn if pk in items)
        wanted = [Recheck(item=item, reason=Recheck.Reason.SPOT) for item in kept]
        sent = open_rechecks(Check(), wanted, audit.Event.SPOT_CHECK, by)
    if not sent:
        raise InputError(Message("No agreed or imported image is left that has not been drawn."))
    return len(sent)


def spot_check_of(project: Project) -> dict[str, Any]:
    """Return the spot checks' results. `error_rate` is the share of checked gold that changed."""
    waiting, decided, changed = findings(project, Recheck.Reason.SPOT)
    rate = proportion(changed, decided)
    return {"waiting": waiting, "checked": decided, "changed": changed, "error_rate": rate}


@transaction.atomic
def send_back(
    project: Project, item_ids: Sequence[int], note: str = "", *, by: User | None = None
) -> int:
    """Send gold back to an adjudicator, and return how many went. Releases omit it meanwhile."""
    project.lock()
    sent = 0
    for chunk in chunks_of(item_ids):
        items = project.items.filter(pk__in=chunk).order_by("pk")
        wanted = [Recheck(item=item, reason=Recheck.Reason.SENT_BACK) for item in items]
        opened = {one.pk for one in open_rechecks(Check(), wanted, audit.Event.SENT_BACK, by)}
        waiting = Recheck.objects.filter(
            item__in=chunk, changed=None, reason=Recheck.Reason.SENT_BACK
        )
        ItemEvent.objects.bulk_create(
            ItemEvent(item_id=one.item_id, kind=ItemEvent.Kind.SENT_BACK, author=by, note=note)
            for one in waiting
            if one.pk in opened or one.reported or one.note != note
        )
        sent += waiting.update(note=note, reported=False)
    if not sent:
        raise InputError(
            Message("None of these images has gold that is not being looked at already.")
        )
    return sent


def follow_reports(item: Item, **_: object) -> None:
    """Send back gold that is reported as wrong, and take it back once no report is open."""
    reports = list(flags.gold_reports(item).select_related("author").order_by("pk"))
    waiting = Recheck.objects.filter(item=item, changed=None, reported=True)
    if not reports:
        withdraw_rechecks(lock_all(Subject.objects.filter(pk__in=waiting.values("pk"))))
        return
    note = "\n".join(report.note for report in reports if report.note)
    if not waiting.update(note=note):
        recheck = Recheck(item=item, reason=Recheck.Reason.SENT_BACK, note=note, reported=True)
        open_rechecks(Check(), [recheck], audit.Event.SENT_BACK, reports[-1].author)


def _drawn() -> QuerySet[Recheck]:
    return Recheck.objects.filter(reason=Recheck.Reason.SPOT)
