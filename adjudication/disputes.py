"""The adjudication stage: a third person decides where two answers differ."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from adjudication.gold import is_overtaken, record_gold, with_relabels, withdraw_gold
from adjudication.models import Dispute, Gold
from adjudication.rechecks import reopen_rechecks
from annotation.db import insert
from annotation.models import Answer, Assignment, Item, Project, Role
from annotation.queue.conflicts import ChangedError
from annotation.queue.seats import LockedSubject, new_seat
from annotation.stages.annotate import BLIND_ANSWERS
from annotation.stages.base import Stage
from twinread import kinds


class Adjudicate(Stage):
    name = "adjudicate"
    title = _("Adjudicate")
    role = Role.ADJUDICATOR

    def present(self, assignment: Assignment) -> dict[str, Any]:
        disputes = Dispute.objects.select_related("comparison__answer_a", "comparison__answer_b")
        if (dispute := disputes.filter(pk=assignment.subject_id).first()) is None:
            raise ChangedError
        return {
            "answers": [dispute.comparison.answer_a.body, dispute.comparison.answer_b.body],
            "comparison": {"common": dispute.common, "differences": dispute.differences},
        }

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        """Record the decision as gold. Both blind answers stay, so κ does not change."""
        _record(answer.assignment, _save_decision(answer))

    def revised(self, locked: LockedSubject, answer: Answer, earlier: Answer) -> None:
        body = _save_decision(answer)
        if not is_overtaken(locked.subject):
            reopen_rechecks(locked.subject)
            _record(answer.assignment, with_relabels(body, answer.assignment))

    def note_revised(self, locked: LockedSubject, answer: Answer) -> None:
        Dispute.objects.filter(pk=locked.subject.pk).update(decision=answer)


def open_disputes(project: Project, locked_subjects: Sequence[LockedSubject]) -> None:
    """Add an adjudicator's seat to each subject, and mark its image as disputed."""
    seats = []
    for locked in locked_subjects:
        seat = new_seat(locked.subject, locked.subject.item, Adjudicate.name, BLIND_ANSWERS)
        locked.seats.append(seat)
        locked.update_offer(seat)
        seats.append(seat)
    insert(seats)
    withdraw_gold(
        project, [locked.subject.item_id for locked in locked_subjects], Item.State.DISPUTED
    )


def withdraw_dispute(locked: LockedSubject) -> None:
    """Delete the adjudicator's seat. Its holder is told, and any decision stops counting."""
    if locked.seats[BLIND_ANSWERS:]:
        locked.outdate(Adjudicate.name, answered=True)
        locked.seats.pop().delete()


def _save_decision(answer: Answer) -> kinds.Answer:
    """Store a decision on its dispute, and return it as gold."""
    project = answer.assignment.project
    body = project.kind.as_gold(answer.body, project.rules)
    dispute = Dispute.objects.get(pk=answer.assignment.subject_id)
    dispute.decision = answer
    differences = [kinds.Difference(**row) for row in dispute.differences]
    sides = project.kind.sides_taken(differences, body, project.rules)
    dispute.sided_with_a, dispute.sided_with_b = sides
    dispute.save(update_fields=["decision", "sided_with_a", "sided_with_b"])
    return body


def _record(assignment: Assignment, body: kinds.Answer) -> None:
    decided_by = Gold.DecidedBy.ADJUDICATION
    gold = Gold(item=assignment.item, subject=assignment.subject, body=body, decided_by=decided_by)
    record_gold(assignment.project, [gold])
