"""The second look: an adjudicator checks gold that models contradict, mixed with controls."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from random import SystemRandom
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from adjudication.gold import is_overtaken, record_gold, with_relabels
from adjudication.models import Gold, Recheck
from annotation.access import Access
from annotation.models import Answer, Assignment, Item, Project, Role, Seat, Subject
from annotation.queue.conflicts import ChangedError
from annotation.queue.seats import LockedSubject, lock_all
from annotation.stages.annotate import Annotate
from annotation.stages.on_demand import OnDemandStage, lock_active_items

MAX_SUSPECTS = 200
"""The most suspect labels that can be sent at once."""
MODEL_REASONS = (Recheck.Reason.SUSPECT, Recheck.Reason.CONTROL)


class SecondLook(OnDemandStage):
    name = "recheck"
    title = _("Second look")
    role = Role.ADJUDICATOR
    shows_gold = True

    def ineligible_filter(self, access: Access) -> Q:
        seats = Seat.objects.filter(stage=Annotate.name, holder=access.user)
        return Q(Exists(seats.filter(subject__item=OuterRef("subject__item"))))

    def ineligible_users(self, seats: QuerySet[Seat]) -> Iterable[tuple[int, int | None]]:
        annotated = seats.filter(subject__item__subjects__seats__stage=Annotate.name)
        return annotated.values_list("pk", "subject__item__subjects__seats__holder")

    def present(self, assignment: Assignment) -> dict[str, Any]:
        recheck = _recheck(assignment)
        return {"gold": (recheck.judged if recheck.outcome else _current(recheck)).body}

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        """Confirm or replace the gold. The blind answers stay, so κ does not change."""
        recheck = _recheck(answer.assignment)
        # A lead may have corrected a label since the page loaded, so it may have shown either.
        shown = [recheck.judged, current := _current(recheck)]
        recheck.judged, recheck.reported = current, False
        recheck.changed = _differs(answer, shown)
        recheck.outcome = _apply(recheck, answer, current)
        recheck.save()

    def revised(self, locked: LockedSubject, answer: Answer, earlier: Answer) -> None:
        recheck = _recheck(answer.assignment)
        recheck.changed = _differs(answer, [recheck.judged])
        if not is_overtaken(recheck.judged.subject):
            reopen_rechecks(recheck.judged.subject, after=recheck)
            recheck.outcome = _apply(recheck, answer, _current(recheck))
        recheck.save()


class Findings(NamedTuple):
    waiting: int
    decided: int
    changed: int


def sendable(project: Project) -> QuerySet[Item]:
    """Return the images with gold that have been neither a suspect nor a control."""
    gold = Gold.objects.current().filter(item=OuterRef("pk"), subject__paused=False)
    rechecks = Recheck.objects.filter(
        Q(reason__in=MODEL_REASONS) | Q(changed=None), item=OuterRef("pk")
    )
    return project.items.filter(Exists(gold), ~Exists(rechecks))


def send(
    project: Project, suspects: Sequence[Item], others: Sequence[Item], *, by: User | None = None
) -> tuple[int, int]:
    """Queue the first suspects that are `sendable`, shuffled among as many controls from `others`.

    Returns how many of each went.
    """
    random, shuffled = SystemRandom(), list(others)
    random.shuffle(shuffled)
    # The first choice reads the whole project, so only the second is made under the lock.
    suspects, controls = _choose(sendable(project), suspects, shuffled)
    with transaction.atomic():
        project.lock()
        chosen = sendable(project).filter(pk__in=[item.pk for item in (*suspects, *controls)])
        suspects, controls = _choose(chosen, suspects, controls)
        wanted = [Recheck(item=item, reason=Recheck.Reason.SUSPECT) for item in suspects]
        wanted += [Recheck(item=item, reason=Recheck.Reason.CONTROL) for item in controls]
        random.shuffle(wanted)
        opened = open_rechecks(SecondLook(), wanted, audit.Event.SECOND_LOOK, by)
    sent = Counter(recheck.reason for recheck in opened)
    return sent[Recheck.Reason.SUSPECT], sent[Recheck.Reason.CONTROL]


def open_rechecks(
    stage: SecondLook, wanted: Sequence[Recheck], event: audit.Event, by: User | None
) -> list[Recheck]:
    """Save those whose image has gold, is not paused and waits for no other, and offer them."""
    active = lock_active_items([recheck.item for recheck in wanted])
    waiting = Recheck.objects.filter(changed=None, item__in=active).values("item")
    current = Gold.objects.current().filter(item__in=active).exclude(item__in=waiting)
    golds = {gold.item_id: gold for gold in current}
    wanted = [recheck for recheck in wanted if recheck.item_id in golds]
    for recheck, subject in zip(wanted, stage.open_work([r.item for r in wanted]), strict=True):
        recheck.subject, recheck.judged = subject, golds[recheck.item_id]
    if wanted:
        keys = sorted(recheck.item.key for recheck in wanted)
        audit.record(event, by, wanted[0].item.project.slug, images=keys)
    return Recheck.objects.bulk_create(wanted)


def withdraw_rechecks(locked_subjects: Sequence[LockedSubject]) -> None:
    """Close any second looks that wait on these subjects, because their gold is being replaced."""
    waiting = Recheck.objects.filter(
        subject__in=[locked.subject for locked in locked_subjects], changed=None
    )
    subject_ids = set(waiting.values_list("pk", flat=True))
    for locked in locked_subjects:
        if locked.subject.pk in subject_ids:
            locked.outdate()
            locked.close()
    waiting.delete()


def reopen_rechecks(subject: Subject, after: Recheck | None = None) -> None:
    """Reopen the decided second looks at a round's gold, because a revision is replacing it.

    An image waits for one at a time, so the first is reopened and any others are withdrawn.
    """
    rechecks = Recheck.objects.filter(item=subject.item_id)
    decided = rechecks.filter(judged__subject=subject, changed__isnull=False)
    decided = decided.filter(pk__gt=after.pk) if after else decided
    for locked in lock_all(Subject.objects.filter(pk__in=decided.values("pk"))):
        locked.outdate(answered=True)
        if rechecks.filter(changed=None).exists():
            locked.close()
            rechecks.filter(pk=locked.subject.pk).delete()
        else:
            rechecks.filter(pk=locked.subject.pk).update(changed=None, outcome=None)


def follow_gold(item_ids: Sequence[int], only_labels: bool, **_: object) -> None:
    """Point waiting second looks to the new gold, or defer them if there is none."""
    if only_labels:
        return
    waiting = Recheck.objects.filter(item__in=item_ids, changed=None)
    for locked in lock_all(Subject.objects.filter(pk__in=waiting.values("pk"))):
        gold = Gold.objects.current().filter(item=locked.subject.item_id).first()
        if gold:
            waiting.filter(pk=locked.subject.pk).update(judged=gold)
        locked.defer(gold is None)


def findings(project: Project, reason: Recheck.Reason) -> Findings:
    """Count the second looks for one reason, without undecided ones on excluded images."""
    rechecks = Recheck.objects.filter(item__project=project, reason=reason)
    counts = Counter(
        rechecks.exclude(changed=None, item__excluded=True).values_list("changed", flat=True)
    )
    return Findings(counts[None], counts[False] + counts[True], counts[True])


def _choose(
    allowed: QuerySet[Item], suspects: Sequence[Item], others: Sequence[Item]
) -> tuple[list[Item], list[Item]]:
    """Return the first allowed suspects, and as many controls from `others`.

    The controls are in the same languages, so that none stands out.
    """
    ids = set(allowed.values_list("pk", flat=True))
    suspects = [item for item in suspects if item.pk in ids][:MAX_SUSPECTS]
    others = [item for item in others if item.pk in ids]
    wanted = Counter(item.language for item in suspects)

    def is_spare(item: Item) -> bool:
        wanted[item.language] -= 1
        return wanted[item.language] < 0

    return suspects, sorted(others, key=is_spare)[: len(suspects)]


def _differs(answer: Answer, golds: Sequence[Gold]) -> bool:
    """Return whether an answer is a fix, and not a confirmation of one of `golds`."""
    project = answer.assignment.project
    as_gold = partial(project.kind.as_gold, rules=project.rules)
    return all(as_gold(answer.body) != as_gold(gold.body) for gold in golds)


def _apply(recheck: Recheck, answer: Answer, current: Gold) -> Gold:
    """Make the result of a second look the current gold, and return that."""
    project = answer.assignment.project
    body, decided_by = recheck.judged.body, recheck.judged.decided_by
    if recheck.changed:
        body = project.kind.as_gold(answer.body, project.rules)
        decided_by = Gold.DecidedBy.ADJUDICATION
    if body == current.body or (body := with_relabels(body, answer.assignment)) == current.body:
        return current
    # Saved first, so that it no longer counts as waiting when the gold changes.
    recheck.save()
    item = answer.assignment.item
    gold = Gold(item=item, subject_id=current.subject_id, body=body, decided_by=decided_by)
    record_gold(project, [gold])
    return gold


def _recheck(assignment: Assignment) -> Recheck:
    rechecks = Recheck.objects.select_related("judged", "outcome")
    if (recheck := rechecks.filter(pk=assignment.subject_id).first()) is None:
        raise ChangedError
    return recheck


def _current(recheck: Recheck) -> Gold:
    if (gold := Gold.objects.current().filter(item=recheck.item_id).first()) is None:
        raise ChangedError
    return gold
