"""Spot checks of agreed or imported gold, and gold that a lead sends back."""

from collections.abc import Sequence
from random import SystemRandom
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from adjudication.models import Gold, Recheck
from adjudication.overview import proportion
from adjudication.rechecks import SecondLook, findings, open_rechecks
from adjudication.tallies import gold_of
from annotation.chunks import chunks_of
from annotation.models import Assignment, Project
from twinread.errors import InputError, Message

MOST_DRAWN = 500


class Check(SecondLook):
    """No model's answer bears on it, so an adjudicator who may read releases can do it too."""

    name = "check"
    title = _("Check gold")
    blind = False
    open_to_readers = True

    def present(self, assignment: Assignment) -> dict[str, Any]:
        recheck = Recheck.objects.get(pk=assignment.subject_id)
        sent_back = {"note": recheck.note} if recheck.reason == Recheck.Reason.SENT_BACK else None
        return super().present(assignment) | {"sent_back": sent_back}


@transaction.atomic
def draw_spot_checks(project: Project, size: int, *, by: User | None = None) -> int:
    """By lot, from the gold that was agreed or imported, and not drawn before. Returns how many."""
    project.lock()
    looked_at = Recheck.objects.filter(Q(reason=Recheck.Reason.SPOT) | Q(changed=None))
    golds = gold_of(project).filter(subject__paused=False)
    agreed = golds.exclude(decided_by=Gold.DecidedBy.ADJUDICATION)
    pool = list(agreed.exclude(item__in=looked_at.values("item")).values_list("item", flat=True))
    drawn = SystemRandom().sample(pool, min(size, MOST_DRAWN, len(pool)))
    items = project.items.in_bulk(drawn)
    wanted = [Recheck(item=items[pk], reason=Recheck.Reason.SPOT) for pk in drawn]
    if not (sent := open_rechecks(Check(), wanted, audit.Event.SPOT_CHECK, by)):
        raise InputError(Message("No agreed or imported image is left that has not been drawn."))
    return len(sent)


def spot_check_of(project: Project) -> dict[str, Any]:
    """`error_rate` estimates the share of such images whose gold a third person would change."""
    waiting, decided, changed = findings(project, Recheck.Reason.SPOT)
    rate = proportion(changed, decided)
    return {"waiting": waiting, "checked": decided, "changed": changed, "error_rate": rate}


@transaction.atomic
def send_back(
    project: Project, item_ids: Sequence[int], note: str = "", *, by: User | None = None
) -> int:
    """Until an adjudicator has looked again, releases leave these out. Returns how many went."""
    project.lock()
    sent = 0
    for chunk in chunks_of(item_ids):
        items = project.items.filter(pk__in=chunk).order_by("pk")
        wanted = [Recheck(item=item, reason=Recheck.Reason.SENT_BACK) for item in items]
        open_rechecks(Check(), wanted, audit.Event.SENT_BACK, by)
        waiting = Recheck.objects.filter(item__in=chunk, changed=None)
        sent += waiting.filter(reason=Recheck.Reason.SENT_BACK).update(note=note)
    if not sent:
        raise InputError(
            Message("None of these images has gold that is not being looked at already.")
        )
    return sent


def is_sent_back() -> Exists:
    """A condition on items."""
    waiting = Recheck.objects.filter(reason=Recheck.Reason.SENT_BACK, changed=None)
    return Exists(waiting.filter(item=OuterRef("pk")))
