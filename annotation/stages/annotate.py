"""The first stage: two blind answers to every image."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from annotation.db import insert
from annotation.models import Assignment, Ineligibility, Item, Role, Subject, Suggestion
from annotation.queue.seats import LockedSubject, new_seat
from annotation.queue.suggestions import withdraw
from annotation.stages.base import STAGES, Stage

BLIND_ANSWERS = 2


class Annotate(Stage):
    """Blind annotation. `adjudication.annotate.AnnotateAndCompare` adds what follows an answer."""

    name = "annotate"
    title = _("Annotate")
    role = Role.ANNOTATOR
    needs_entry_test = True

    def has_seen_results(self, locked: LockedSubject, assignment: Assignment) -> bool:
        """Also return true if the holder saw the gold at another stage, such as review."""
        gold_shown = Assignment.objects.filter(
            subject__item=locked.subject.item_id,
            holder=assignment.holder_id,
            stage__in=[stage.name for stage in STAGES.values() if stage.shows_gold],
        )
        return super().has_seen_results(locked, assignment) or gold_shown.exists()


def open_for_annotation(items: Sequence[Item], round: int = 1) -> list[Subject]:
    """Create two seats for each image. The person who collected it is ineligible for them."""
    subjects = insert(Subject(item=item, round=round) for item in items)
    insert(
        new_seat(subject, subject.item, Annotate.name, position)
        for subject in subjects
        for position in range(BLIND_ANSWERS)
    )
    Ineligibility.objects.bulk_create(
        Ineligibility(
            subject=subject, user_id=finder, reason=Ineligibility.Reason.FOUND, stage=Annotate.name
        )
        for subject in subjects
        if (finder := subject.item.found_by_id)
    )
    if round > 1:  # Otherwise both of the new annotators could meet it in hidden practice.
        withdraw(Suggestion.objects.filter(item__in=items))
    return subjects


def has_both_answers(locked: LockedSubject) -> bool:
    """Return whether both blind answers are in. A stopped round has fewer than two seats."""
    return sum(bool(seat.answer_id) for seat in locked.seats[:BLIND_ANSWERS]) == BLIND_ANSWERS
