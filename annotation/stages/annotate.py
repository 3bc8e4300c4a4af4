"""The first stage: two blind answers to every image."""

from collections.abc import Sequence

from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy as _

from annotation.db import insert
from annotation.models import Assignment, Ineligibility, Item, Project, Role, Subject
from annotation.queue.seats import LockedSubject, new_seat
from annotation.stages.base import STAGES, Stage

BLIND_ANSWERS = 2


class Annotate(Stage):
    """Blind annotation. `adjudication.annotate.AnnotateAndCompare` adds what follows an answer."""

    name = "annotate"
    title = _("Annotate")
    role = Role.ANNOTATOR
    needs_admission = True

    def has_seen_results(self, table: LockedSubject, assignment: Assignment) -> bool:
        """Being shown the gold at another stage, as a reviewer for example, counts too."""
        gold_shown = Assignment.objects.filter(
            subject__item=table.subject.item_id,
            holder=assignment.holder_id,
            stage__in=[stage.name for stage in STAGES.values() if stage.shows_gold],
        )
        return super().has_seen_results(table, assignment) or gold_shown.exists()


def open_for_annotation(items: Sequence[Item], round: int = 1) -> list[Subject]:
    """Two seats for each image, which are not for whoever found it."""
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
    return subjects


def has_both_answers(table: LockedSubject) -> bool:
    """A round that was stopped has fewer than two seats."""
    return sum(bool(seat.answer_id) for seat in table.seats[:BLIND_ANSWERS]) == BLIND_ANSWERS


def advance(project: Project, tables: Sequence[LockedSubject]) -> None:
    """Call `adjudication.annotate.advance`."""
    import_string("adjudication.annotate.advance")(project, tables)
