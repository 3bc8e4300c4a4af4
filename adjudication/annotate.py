"""What follows a blind answer: once an image has both, they are compared."""

from collections.abc import Sequence

from adjudication.comparisons import compare_again, compare_answers, follow_note
from annotation.db import Change, compiled_change
from annotation.models import Answer, Item, Project
from annotation.queue.seats import LockedSubject
from annotation.stages.annotate import Annotate, has_both_answers


class AnnotateAndCompare(Annotate):
    """The annotate stage as it is registered."""

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        advance(answer.assignment.project, [locked])

    def revised(self, locked: LockedSubject, answer: Answer, earlier: Answer) -> None:
        if has_both_answers(locked):
            compare_again(answer.assignment.project, locked, answer)

    def note_revised(self, locked: LockedSubject, answer: Answer) -> None:
        follow_note(answer)


def advance(project: Project, locked_subjects: Sequence[LockedSubject]) -> None:
    """Compare the subjects that now have both answers, and mark the others' images as started."""
    _mark_started(
        [locked.subject.item_id for locked in locked_subjects if not has_both_answers(locked)]
    )
    if complete := [locked for locked in locked_subjects if has_both_answers(locked)]:
        compare_answers(project, complete)


@compiled_change
def _mark_started(items: list[int]) -> Change:
    new = Item.objects.filter(pk__in=items, state=Item.State.NEW)
    return Change(new, {"state": Item.State.STARTED})
