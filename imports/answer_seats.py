"""Choosing the annotation seat for each imported answer, and finding the answers that have none."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from annotation.db.chunks import id_list
from annotation.models import Project, Seat
from annotation.stages.annotate import BLIND_ANSWERS
from imports.answer_rows import Row
from twinread import kinds
from twinread.errors import InputError, Message, Problem
from twinread.text import fold_name

_fold_name = lru_cache(maxsize=1000)(fold_name)


@dataclass(slots=True)
class _Seat:
    pk: int
    holder: str | None
    """The holder's name. An imported name may have no account yet."""
    body: kinds.Answer | None

    def is_held_by(self, name: str) -> bool:
        return self.holder is not None and _fold_name(self.holder) == _fold_name(name)


def choose_seats(
    project: Project, rows: dict[int, list[Row]], problems: list[Problem]
) -> dict[int, Row]:
    """Return the rows that the project lacks, by their seat's id. This writes and locks nothing.

    `rows` are by item id. Each row that has no seat adds to `problems`.
    """
    seats = defaultdict(list)
    blind = Seat.objects.filter(
        subject__item__in=id_list(rows), subject__round=1, position__lt=BLIND_ANSWERS
    )
    fields = "subject__item", "pk", "holder__username", "answer__body"
    for item_id, pk, holder, body in blind.order_by("position").values_list(*fields):
        seats[item_id].append(_Seat(pk, holder, body))

    chosen = {}
    for item_id, item_rows in rows.items():
        for row in item_rows:
            try:
                if seat := _choose_seat(project, seats[item_id], row):
                    seat.holder, seat.body = seat.holder or row.annotator, row.body
                    chosen[seat.pk] = row
            except InputError as error:
                problems += error.at(row.where).problems
    return chosen


def _choose_seat(project: Project, seats: list[_Seat], row: Row) -> _Seat | None:
    """Return the seat for a row, or None if the same answer is there already."""
    if not seats:
        raise InputError(Message("This image’s gold was imported, so it takes no blind answers."))
    own = next((seat for seat in seats if seat.is_held_by(row.annotator)), None)
    if own and own.body is not None:
        if _is_same_answer(project, own.body, row.body):
            return None
        raise InputError(
            Message("%(name)s has given another answer to this image.", name=row.annotator)
        )
    if seat := own or next((seat for seat in seats if seat.holder is None), None):
        return seat
    if all(seat.body is not None for seat in seats):
        others = sorted((str(seat.holder) for seat in seats), key=_fold_name)
        raise InputError(
            Message(
                "%(annotator)s is a third annotator on this image, after %(others)s.",
                annotator=row.annotator,
                others=", ".join(f"“{other}”" for other in others),
            )
        )
    raise InputError(Message("Somebody is annotating this image now. Try again later."))


def _is_same_answer(project: Project, a: kinds.Answer, b: kinds.Answer) -> bool:
    kind, rules = project.kind, project.rules
    return a == b or kind.as_gold(a, rules) == kind.as_gold(b, rules)
