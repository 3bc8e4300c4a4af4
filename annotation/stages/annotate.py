"""The first stage: two blind answers to every image."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from annotation.db import Change, compiled_change, insert
from annotation.models import Answer, Assignment, Ineligibility, Item, Project, Role, Subject
from annotation.queue.seats import LockedSubject, new_seat
from annotation.signals import answer_revised, answers_complete, note_revised
from annotation.stages.base import STAGES, Stage

BLIND_ANSWERS = 2


class Annotate(Stage):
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

    def answered(self, table: LockedSubject, answer: Answer) -> None:
        advance(answer.assignment.project, [table])

    def revised(self, table: LockedSubject, answer: Answer, earlier: Answer) -> None:
        if has_both_answers(table):
            answer_revised.send(
                Annotate, project=answer.assignment.project, table=table, answer=answer
            )

    def note_revised(self, table: LockedSubject, answer: Answer) -> None:
        note_revised.send(Annotate, answer=answer)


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
    """Move on images that have just had a blind answer."""
    complete, started = [], []
    for table in tables:
        if has_both_answers(table):
            complete.append(table)
        else:
            started.append(table.subject.item_id)
    _mark_started(started)
    if complete:
        answers_complete.send(Annotate, project=project, tables=complete)


@compiled_change
def _mark_started(items: list[int]) -> Change:
    new = Item.objects.filter(pk__in=items, state=Item.State.NEW)
    return Change(new, {"state": Item.State.STARTED})
