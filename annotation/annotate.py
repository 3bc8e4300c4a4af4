"""The first stage: two blind answers to every image."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from annotation.models import Answer, Bar, Item, Project, Role, Subject
from annotation.queue.seats import Table, new_seat
from annotation.signals import answers_complete
from annotation.stages import Stage
from twinread_db import Change, compiled_change, insert

BLIND_ANSWERS = 2


class Annotate(Stage):
    name = "annotate"
    title = _("Annotate")
    role = Role.ANNOTATOR
    needs_admission = True

    def answered(self, table: Table, answer: Answer) -> None:
        advance(answer.assignment.project, [table])


def open_for_annotation(items: Sequence[Item], round: int = 1) -> list[Subject]:
    """Two seats for each image, which are not for whoever found it."""
    subjects = insert(Subject(item=item, round=round) for item in items)
    insert(
        new_seat(subject, subject.item, Annotate.name, position)
        for subject in subjects
        for position in range(BLIND_ANSWERS)
    )
    Bar.objects.bulk_create(
        Bar(subject=subject, user_id=finder, reason=Bar.Reason.FOUND, stage=Annotate.name)
        for subject in subjects
        if (finder := subject.item.found_by_id)
    )
    return subjects


def advance(project: Project, tables: Sequence[Table]) -> None:
    """Move on images that have just had a blind answer."""
    complete, started = [], []
    for table in tables:
        if all(seat.answer_id for seat in table.seats[:BLIND_ANSWERS]):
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
