"""Saving imported answers on their images' annotation seats."""

from accounts.models import User
from adjudication.annotate import advance
from annotation import jobs
from annotation.db import insert
from annotation.models import Answer, Assignment, Project, Seat, Subject
from annotation.queue.seats import LockedSubject, lock_all
from annotation.stages.annotate import BLIND_ANSWERS, Annotate
from imports.answer_rows import Row, Rows
from twinread import kinds
from twinread.errors import InputError, Message, Problem


class AnswerSaver:
    """Saves rows, locking a batch of subjects at a time. Refused rows are added to `problems`."""

    def __init__(self, project: Project, users: dict[str, User], problems: list[Problem]) -> None:
        self.project, self.users, self.problems = project, users, problems
        self.added = 0

    def save(self, rows: Rows) -> None:
        """Save the rows. The caller must roll back its transaction if there are problems."""
        for chunk in rows.chunks():
            self._save_batch(lock_all(Subject.objects.filter(item__in=list(chunk), round=1)), chunk)

    def _save_batch(self, subjects: list[LockedSubject], rows: dict[int, list[Row]]) -> None:
        counted = Answer.objects.filter(seat__subject__in=[locked.subject for locked in subjects])
        bodies = dict(counted.values_list("seat", "body"))
        filled: list[tuple[LockedSubject, Seat]] = []
        for locked in subjects:
            for row in rows[locked.subject.item_id]:
                if len(self.problems) > jobs.MAX_PROBLEMS:
                    return
                try:
                    if seat := self._take_seat(locked, row, bodies):
                        bodies[seat.pk] = row.body
                        filled.append((locked, seat))
                except InputError as error:
                    self.problems += error.at(row.where).problems
        if not self.problems:
            self._insert(filled, bodies)

    def _take_seat(
        self, locked: LockedSubject, row: Row, bodies: dict[int, kinds.Answer]
    ) -> Seat | None:
        """Give the row's annotator a seat and return it, or None if there is nothing to save."""
        if (user := self.users.get(row.annotator)) is None:
            return None  # The name has been refused.
        if not (blind := locked.seats[:BLIND_ANSWERS]):
            raise InputError(
                Message("This image’s gold was imported, so it takes no blind answers.")
            )
        own = next((seat for seat in blind if seat.holder_id == user.pk), None)
        if own and own.pk in bodies:
            if self._is_same_answer(bodies[own.pk], row.body):
                return None
            raise InputError(
                Message("%(name)s has given another answer to this image.", name=row.annotator)
            )
        if seat := own or next((seat for seat in blind if seat.holder_id is None), None):
            seat.holder_id = user.pk
            return seat
        if all(seat.pk in bodies for seat in blind):
            others = User.objects.filter(pk__in=[seat.holder_id for seat in blind])
            raise InputError(
                Message(
                    "%(annotator)s is a third annotator on this image, after %(others)s.",
                    annotator=row.annotator,
                    others=", ".join(f"“{other}”" for other in others),
                )
            )
        raise InputError(Message("Somebody is annotating this image now. Try again later."))

    def _is_same_answer(self, a: kinds.Answer, b: kinds.Answer) -> bool:
        kind, rules = self.project.kind, self.project.rules
        return a == b or kind.as_gold(a, rules) == kind.as_gold(b, rules)

    def _insert(
        self, filled: list[tuple[LockedSubject, Seat]], bodies: dict[int, kinds.Answer]
    ) -> None:
        assignments = insert(
            (
                Assignment(
                    project_id=self.project.pk,
                    subject_id=seat.subject_id,
                    stage=Annotate.name,
                    holder_id=seat.holder_id,
                    state=Assignment.State.ANSWERED,
                )
                for _, seat in filled
            ),
            unique=Assignment.KEY,
            update=("state", "expires_at"),
        )
        answers = insert(
            Answer(
                assignment_id=assignment.pk,
                body=bodies[seat.pk],
                guideline_version=self.project.guideline_version,
                imported=True,
            )
            for assignment, (_, seat) in zip(assignments, filled, strict=True)
        )
        for answer, (_, seat) in zip(answers, filled, strict=True):
            seat.answer = answer
        changed = list({locked.subject.pk: locked for locked, _ in filled}.values())
        for locked in changed:
            for seat in locked.seats:
                locked.update_offer(seat)
        insert(
            [seat for locked in changed for seat in locked.seats],
            unique=("id",),
            update=("holder", "answer", "on_offer", "other_holders"),
        )
        advance(self.project, changed)
        self.added += len(filled)
