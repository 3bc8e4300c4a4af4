"""Fresh blind rounds. An image's gold stands until its new answers have been compared."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, F, Q

from accounts import audit
from accounts.models import User
from adjudication.stats.progress import unanswered_repeats
from annotation.db.chunks import chunks_of
from annotation.models import Assignment, Ineligibility, Item, ItemEvent, Project, Subject
from annotation.queue.seats import lock_all
from annotation.stages.annotate import BLIND_ANSWERS, Annotate, open_for_annotation
from annotation.stages.on_demand import lock_active_items
from annotation.stages.screening import Screen
from study.models import Round
from study.pilots import PilotStage
from twinread.errors import InputError, Message

_SHOW_NO_ANSWER = (Screen.name, PilotStage.name, Annotate.name)


@transaction.atomic
def start(project: Project, item_ids: Sequence[int], *, by: User | None = None) -> Round:
    """Start a round on the images that have two answers, unless they are paused or in a round."""
    current = project.lock()
    number = current.latest_round + 1
    sent = _send(project, item_ids, number, by)
    if not sent:
        raise InputError(
            Message(
                "A fresh round takes images that have two answers, and are neither excluded nor "
                "in an unfinished round. None of these is such an image."
            )
        )
    project.latest_round = number
    project.save(update_fields=["latest_round"])
    return project.rounds.create(
        number=number, images=sent, guideline_version=current.guideline_version
    )


@transaction.atomic
def extend(round: Round, item_ids: Sequence[int], *, by: User | None = None) -> int:
    """Add images to a round as `start` does, and return how many were added."""
    project = round.project.lock()
    # A round that has started since then has the last word on its images.
    later = Subject.objects.filter(item__in=item_ids, round__gte=round.number)
    taken = set(later.values_list("item", flat=True))
    sent = _send(project, [pk for pk in item_ids if pk not in taken], round.number, by)
    Round.objects.filter(pk=round.pk).update(images=F("images") + sent)
    return sent


def unfinished_items(round: Round) -> list[int]:
    """Return the sorted ids of a round's images that lack an answer."""
    seats = unanswered_repeats(round.project).filter(subject__round=round.number)
    return sorted(set(seats.values_list("subject__item", flat=True)))


@transaction.atomic
def stop(round: Round, item_ids: Sequence[int]) -> int:
    """Stop a round on those of these images that lack an answer. They keep their earlier result."""
    subjects = lock_all(Subject.objects.filter(item__in=item_ids, round=round.number))
    unfinished = [
        s for s in subjects if not all(seat.answer_id for seat in s.seats[:BLIND_ANSWERS])
    ]
    for locked in unfinished:
        locked.close()
    return len(unfinished)


def count_images(project: Project) -> Counter[int]:
    """Count the images of each later round, without those that have been erased."""
    later = Subject.objects.filter(item__project=project, round__gt=1)
    return Counter(dict(later.values_list("round").annotate(Count("pk"))))


def count_unfinished(project: Project) -> Counter[int]:
    """Count the images that lack an answer, by round."""
    rounds = unanswered_repeats(project).values_list("subject__round")
    return Counter(dict(rounds.annotate(Count("subject", distinct=True))))


def _send(project: Project, item_ids: Sequence[int], number: int, by: User | None) -> int:
    sent = 0
    for chunk in chunks_of(item_ids):
        items = project.items.filter(pk__in=chunk, state__in=Item.COMPARED)
        items = items.filter(pk__in=lock_active_items(items)).select_related("batch").order_by("pk")
        busy = unanswered_repeats(project).filter(subject__item__in=chunk).values("subject__item")
        if taken := list(items.exclude(pk__in=busy)):
            sent += _repeat(taken, number)
            ItemEvent.objects.bulk_create(
                ItemEvent(item=item, kind=ItemEvent.Kind.ROUND, author=by) for item in taken
            )
            audit.record(audit.Event.ROUND, by, project.slug, images=[item.key for item in taken])
    return sent


def _repeat(items: list[Item], number: int) -> int:
    """Open new seats, for which anybody who has seen the image's answers is ineligible."""
    earlier = {"subject__item__in": items}
    shown = Assignment.objects.filter(**earlier).exclude(stage__in=_SHOW_NO_ANSWER)
    viewed = Ineligibility.objects.filter(
        Q(reason=Ineligibility.Reason.VIEWED)
        | Q(reason=Ineligibility.Reason.SEEN, stage=Annotate.name),
        **earlier,
    )
    knowing = {
        *shown.values_list("subject__item", "holder"),
        *viewed.values_list("subject__item", "user"),
    }
    subjects = {subject.item_id: subject for subject in open_for_annotation(items, number)}
    Ineligibility.objects.bulk_create(
        Ineligibility(
            subject=subjects[item],
            user_id=user,
            reason=Ineligibility.Reason.SEEN,
            stage=Annotate.name,
        )
        for item, user in knowing
    )
    return len(subjects)
