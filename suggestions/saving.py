"""Which images can get a suggestion, and saving suggestions for them."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.images.blackouts import blackouts_of
from annotation.models import Assignment, Item, Project, Seat, Subject, Suggestion
from annotation.queue.seats import lock_all
from annotation.queue.suggestions import (
    HIDDEN_PRACTICE,
    is_control,
    suggested_position,
    was_shown_filter,
)
from annotation.stages.annotate import Annotate
from twinread import kinds
from twinread.boxes import Size
from twinread.errors import InputError, Message
from twinread.kinds.base import MAX_PARTS

BATCH = 100


class Source(NamedTuple):
    """The model that made some suggestions."""

    name: str
    id: str = ""


def takes_suggestions(project: Project) -> bool:
    return project.kind_name != "corrections"


def require_takes_suggestions(project: Project) -> None:
    if not takes_suggestions(project):
        raise InputError(
            Message(
                "A project of corrections gets no suggestions, since its benchmark exists to find "
                "what models overlook."
            )
        )


def open_items(project: Project, *, with_answered: bool = False) -> QuerySet[Item]:
    """Return the images that wait for a first blind answer or serve as hidden practice.

    `with_answered` adds those that are past that, and so may become hidden practice.
    A suggestion that an annotator has seen is never replaced, since it names what assisted them.
    """
    seats = Seat.objects.filter(subject__item=OuterRef("pk"))
    first_round = seats.filter(stage=Annotate.name, subject__round=1)
    for_practice = Q(practice__use=HIDDEN_PRACTICE)
    if with_answered:
        for_practice |= Q(state=Item.State.GOLD) | Q(Exists(first_round))
    for_practice &= ~Q(Exists(seats.filter(subject__round__gt=1)))
    is_open = Exists(first_round.filter(answer=None)) | for_practice
    return project.items.filter(is_open, ~was_shown_filter(), excluded=False)


@transaction.atomic
def save_suggestions(
    project: Project, source: Source, bodies: Mapping[int, kinds.Answer | None]
) -> Counter[str]:
    """Save suggestions by item id, and count the `saved`, the `controls` and the `too_late`.

    A control's body is ignored, and may be None. One that is too late for the first round is still
    kept, in case its image becomes hidden practice.
    """
    lock_all(Subject.objects.filter(item__in=bodies))
    items = open_items(project, with_answered=True).filter(pk__in=bodies)
    unanswered = Seat.objects.filter(
        subject__item__in=bodies, subject__round=1, stage=Annotate.name, answer=None
    )
    seats = {
        (item, position): pk
        for pk, item, position in unanswered.values_list("pk", "subject__item", "position")
    }
    erased = set(project.erasures.filter(key__in=items.values("key")).values_list("key", flat=True))
    rows, offering, counts = [], [], Counter[str]()
    for pk, key, use in items.values_list("pk", "key", "practice__use"):
        seat = seats.get((pk, suggested_position(key)))
        control = is_control(key)
        if seat or use == HIDDEN_PRACTICE:
            counts["controls" if control else "saved"] += 1
        body = None if control else bodies[pk]
        if body and key in erased:  # It may have been made from the original picture.
            field = project.kind.field
            body = {field: blackouts_of(project, key)[key].redact(project.kind, body)[field]}
        rows.append(
            Suggestion(
                item_id=pk,
                body=body,
                model_name=source.name,
                model_id=source.id,
                is_control=control and bool(seat),  # Only a first round is compared.
            )
        )
        if seat and body:
            offering.append(seat)
    Suggestion.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["item"],
        update_fields=["body", "model_name", "model_id"],
    )
    Seat.objects.filter(pk__in=offering).update(offers_suggestion=True)
    return counts + Counter(too_late=len(bodies) - counts.total())


def as_suggestion(project: Project, parts: list[Any], size: Size) -> kinds.Answer:
    """Return a valid answer with as many of a model's parts as the project accepts."""
    kind = project.kind

    def clean(chosen: list[Any]) -> kinds.Answer:
        return {kind.field: kind.clean({kind.field: chosen}, project.taxonomy, size)[kind.field]}

    with suppress(InputError):
        return clean(parts)
    valid = []
    for part in parts[:MAX_PARTS]:
        with suppress(InputError):
            valid += clean([part])[kind.field]
    return clean(valid)


def describe(counts: Counter[str]) -> Message:
    return Message(
        "Images with a new suggestion: %(saved)s. Left without one, for comparison: %(controls)s. "
        "Too late for one: %(too_late)s.",
        **{name: counts[name] for name in ("saved", "controls", "too_late")},
    )


def summarise(project: Project) -> dict[str, int]:
    """Count a project's suggestions that are waiting and were shown, and its controls."""
    return {
        "waiting": project.seats.filter(offers_suggestion=True, answer=None).count(),
        "shown": Assignment.objects.filter(project=project, has_suggestion=True).count(),
        "controls": project.items.filter(suggestion__is_control=True).count(),
    }
