"""The third seat, and its decision."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from adjudication.gold import record_gold, withdraw_gold
from adjudication.models import Dispute, Gold
from annotation.annotate import BLIND_ANSWERS
from annotation.models import Answer, Assignment, Item, Project, Role, Seat
from annotation.queue.seats import Table, new_seat
from annotation.stages import Stage
from twinread import kinds
from twinread_db import insert


class Adjudicate(Stage):
    name = "adjudicate"
    title = _("Adjudicate")
    role = Role.ADJUDICATOR

    def present(self, assignment: Assignment) -> dict[str, Any]:
        dispute = Dispute.objects.select_related(
            "comparison__answer_a", "comparison__answer_b"
        ).get(pk=assignment.subject_id)
        return {
            "answers": [dispute.comparison.answer_a.body, dispute.comparison.answer_b.body],
            "comparison": {"common": dispute.common, "differences": dispute.differences},
        }

    def answered(self, table: Table, answer: Answer) -> None:
        """Settle a dispute. Both blind answers stay as they were, so κ does not move."""
        project = answer.assignment.project
        body = project.kind.as_gold(answer.body, project.rules)
        dispute = Dispute.objects.get(pk=table.subject.pk)
        dispute.decision = answer
        dispute.sided_with_a, dispute.sided_with_b = _sides_taken(project, dispute, body)
        dispute.save(update_fields=["decision", "sided_with_a", "sided_with_b"])
        gold = Gold(
            item_id=table.subject.item_id,
            subject=table.subject,
            body=body,
            decided_by=Gold.DecidedBy.ADJUDICATION,
        )
        record_gold(project, [gold])


def open_disputes(project: Project, tables: Sequence[Table]) -> None:
    seats = []
    for table in tables:
        seat = new_seat(table.subject, table.subject.item, Adjudicate.name, BLIND_ANSWERS)
        table.seats.append(seat)
        table.restate(seat)
        seats.append(seat)
    insert(seats)
    withdraw_gold(project, [table.subject.item_id for table in tables], Item.State.DISPUTED)


def withdraw_disputes(tables: Sequence[Table]) -> None:
    """Take away third seats. The queue counts no revision once somebody has held one."""
    subjects = [table.subject for table in tables]
    Seat.objects.filter(subject__in=subjects, stage=Adjudicate.name).delete()
    for table in tables:
        del table.seats[BLIND_ANSWERS:]


def _sides_taken(project: Project, dispute: Dispute, gold: kinds.Answer) -> tuple[int, int]:
    """In how many differences the gold has what A said, and in how many what B said."""
    kind = project.kind
    # For each side, its disputed parts that the gold lacks, and what the gold has in their place.
    overruled = {
        side: kind.compare(
            {kind.field: [d[side] for d in dispute.differences if d[side] is not None]},
            gold,
            project.rules,
        ).differences
        for side in "ab"
    }

    def upheld(difference: dict[str, Any], side: str, other: str) -> bool:
        if difference[side] is None:
            return any(d.a == difference[other] and d.b is None for d in overruled[other])
        return all(d.a != difference[side] for d in overruled[side])

    return (
        sum(upheld(difference, "a", "b") for difference in dispute.differences),
        sum(upheld(difference, "b", "a") for difference in dispute.differences),
    )
