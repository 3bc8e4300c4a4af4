"""A second look at gold that models contradict, mixed with gold that they do not."""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import SystemRandom
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from adjudication.gold import record_gold
from adjudication.models import Gold, Recheck
from annotation.access import Access
from annotation.annotate import Annotate
from annotation.errands import Errand, lock_in_play
from annotation.models import Answer, Assignment, Item, Project, Role, Seat, Subject
from annotation.queue.seats import Table
from twinread import kinds

MOST_SENT = 200
"""Suspects at a time."""
OF_MODELS = (Recheck.Reason.SUSPECT, Recheck.Reason.CONTROL)


class SecondLook(Errand):
    name = "recheck"
    title = _("Second look")
    role = Role.ADJUDICATOR

    def knows_too_much(self, access: Access) -> Q:
        seats = Seat.objects.filter(stage=Annotate.name, holder=access.user)
        return Q(Exists(seats.filter(subject__item=OuterRef("subject__item"))))

    def knowers(self, seats: QuerySet[Seat]) -> Iterable[tuple[int, int | None]]:
        annotated = seats.filter(subject__item__subjects__seats__stage=Annotate.name)
        return annotated.values_list("pk", "subject__item__subjects__seats__holder")

    def present(self, assignment: Assignment) -> dict[str, Any]:
        recheck = _recheck(assignment)
        return {"gold": (recheck.judged if recheck.outcome else _current(recheck)).body}

    def relied_on(self, table: Table, assignment: Assignment) -> bool:
        recheck = _recheck(assignment)
        return not recheck.outcome or recheck.outcome.superseded_at is not None

    def answered(self, table: Table, answer: Answer) -> None:
        """A fix appends gold. The blind answers stay as they were, so κ does not move."""
        project, recheck = answer.assignment.project, _recheck(answer.assignment)
        standing = _current(recheck)

        def tidy(body: kinds.Answer) -> kinds.Answer:
            return project.kind.as_gold(body, project.rules)

        # A lead may have corrected a type after the page was loaded. Confirming does not undo that.
        body, shown = tidy(answer.body), [recheck.judged]
        if recheck.outcome is None:
            shown.append(standing)
            recheck.judged = standing
        recheck.changed = all(body != tidy(gold.body) for gold in shown)

        decided_by = Gold.DecidedBy.ADJUDICATION.value
        if not recheck.changed:
            body, decided_by = recheck.judged.body, recheck.judged.decided_by
        if body != standing.body:
            # Under the image's own subject, which is pinned, so that the next release takes it.
            standing = Gold(
                item_id=recheck.item_id,
                subject_id=standing.subject_id,
                body=body,
                decided_by=decided_by,
            )
            record_gold(project, [standing])
        recheck.outcome = standing
        recheck.save()


class Findings(NamedTuple):
    waiting: int
    decided: int
    changed: int


def sendable(project: Project) -> QuerySet[Item]:
    """Images whose gold no revision can move, and which have been neither suspect nor control."""
    gold = Gold.objects.current().filter(
        item=OuterRef("pk"), subject__pinned=True, subject__paused=False
    )
    looks = Recheck.objects.filter(Q(reason__in=OF_MODELS) | Q(changed=None), item=OuterRef("pk"))
    return project.items.filter(Exists(gold), ~Exists(looks))


@transaction.atomic
def send(
    project: Project, suspects: Sequence[Item], others: Sequence[Item], *, by: User | None = None
) -> tuple[int, int]:
    """Queue the first suspects that are `sendable`, shuffled among as many controls from `others`.

    Returns how many of each went.
    """
    project.lock()
    fresh, lot = set(sendable(project).values_list("pk", flat=True)), SystemRandom()
    suspects = [item for item in suspects if item.pk in fresh][:MOST_SENT]
    others = [item for item in others if item.pk in fresh]
    lot.shuffle(others)
    controls = _alike(suspects, others)

    wanted = [Recheck(item=item, reason=Recheck.Reason.SUSPECT) for item in suspects]
    wanted += [Recheck(item=item, reason=Recheck.Reason.CONTROL) for item in controls]
    lot.shuffle(wanted)
    opened = open_rechecks(SecondLook(), wanted, audit.Event.SECOND_LOOK, by)
    sent = Counter(recheck.reason for recheck in opened)
    return sent[Recheck.Reason.SUSPECT], sent[Recheck.Reason.CONTROL]


def open_rechecks(
    stage: SecondLook, wanted: Sequence[Recheck], event: audit.Event, by: User | None
) -> list[Recheck]:
    """Save those whose image has gold, is not paused and waits for no other, and offer them."""
    in_play = lock_in_play([recheck.item for recheck in wanted])
    waiting = Recheck.objects.filter(changed=None, item__in=in_play).values("item")
    current = Gold.objects.current().filter(item__in=in_play).exclude(item__in=waiting)
    golds = {gold.item_id: gold for gold in current}
    Subject.objects.filter(pk__in=current.values("subject")).update(pinned=True)
    wanted = [recheck for recheck in wanted if recheck.item_id in golds]
    for recheck, subject in zip(wanted, stage.hand_out([r.item for r in wanted]), strict=True):
        recheck.subject, recheck.judged = subject, golds[recheck.item_id]
    if wanted:
        keys = sorted(recheck.item.key for recheck in wanted)
        audit.record(event, by, wanted[0].item.project.slug, images=keys)
    return Recheck.objects.bulk_create(wanted)


def withdraw_rechecks(tables: Sequence[Table]) -> None:
    """Of these, close the ones that wait for a second look at gold which is about to go."""
    waiting = Recheck.objects.filter(subject__in=[table.subject for table in tables], changed=None)
    subject_ids = set(waiting.values_list("pk", flat=True))
    for table in tables:
        if table.subject.pk in subject_ids:
            table.close()
    waiting.delete()


def findings(project: Project, reason: Recheck.Reason) -> Findings:
    """An image that was excluded undecided is not counted."""
    rechecks = Recheck.objects.filter(item__project=project, reason=reason)
    counts = Counter(
        rechecks.exclude(changed=None, item__excluded=True).values_list("changed", flat=True)
    )
    return Findings(counts[None], counts[False] + counts[True], counts[True])


def _alike(suspects: Sequence[Item], others: Sequence[Item]) -> set[Item]:
    """As many of `others`, in the suspects' languages as far as possible, or those would tell."""
    wanted = Counter(item.language for item in suspects)

    def is_spare(item: Item) -> bool:
        wanted[item.language] -= 1
        return wanted[item.language] < 0

    return set(sorted(others, key=is_spare)[: len(suspects)])


def _recheck(assignment: Assignment) -> Recheck:
    return Recheck.objects.select_related("judged", "outcome").get(pk=assignment.subject_id)


def _current(recheck: Recheck) -> Gold:
    return Gold.objects.current().get(item=recheck.item_id)
