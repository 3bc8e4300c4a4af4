"""Who sees a model's suggestion.

A hash of the image chooses one of its two first-round seats. The first person who leases that seat
takes the suggestion with them, and nobody else gets it, even if that person skips the image or
their lease expires. Hidden practice shows suggestions as often, so that it cannot be recognised.
"""

import hashlib

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Assignment, Item, Project, Seat, Suggestion
from twinread import kinds

CONTROL_EVERY = 10
HIDDEN_PRACTICE = "practice"


def is_control(key: str) -> bool:
    """Return whether an image is in the tenth that gets no suggestion."""
    return _hash("control", key) % CONTROL_EVERY == 0


def suggested_position(key: str) -> int:
    """Return the position of the seat that gets an image's suggestion."""
    return _hash("seat", key) % 2


def suggestion_for(assignment: Assignment) -> kinds.Answer | None:
    """Return the suggestion that an assignment's holder sees. Select it with the item first."""
    item = assignment.item
    is_shown = assignment.has_suggestion or (
        assignment.stage == HIDDEN_PRACTICE
        and _is_shown_in_practice(item.key, assignment.holder_id)
    )
    if not is_shown or assignment.state == Assignment.State.ANSWERED:
        return None
    suggestion: Suggestion | None = getattr(item, "suggestion", None)
    return suggestion.body if suggestion else None


def was_shown_filter(item: str = "pk") -> Q:
    """Return the condition that an annotator has been given the suggestion for a row's image."""
    return Q(Exists(Assignment.objects.filter(subject__item=OuterRef(item), has_suggestion=True)))


def assisted_seats(project: Project) -> QuerySet[Seat]:
    """Return the seats whose answer was given with a suggestion."""
    return project.seats.filter(answer__assignment__has_suggestion=True)


def withdraw(suggestions: QuerySet[Suggestion]) -> None:
    """Delete the suggested answers, and keep the model's name. Lock the images' subjects first."""
    offering = Seat.objects.filter(subject__item__in=suggestions.values("pk"))
    offering.filter(offers_suggestion=True).update(offers_suggestion=False)
    suggestions.update(body=None)


def withdraw_erased(item: Item, **_: object) -> None:
    """Delete the suggestion for an image that is being blacked out, since it may quote the part."""
    withdraw(Suggestion.objects.filter(item=item))


def _is_shown_in_practice(key: str, user_id: int) -> bool:
    return _hash(f"practice {user_id}", key) % 2 == 0


def _hash(purpose: str, key: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{purpose} {key}".encode()).digest())
