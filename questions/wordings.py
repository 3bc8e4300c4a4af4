"""Putting a wording before reviewers, and taking it away from them."""

from collections.abc import Sequence

from django.db import transaction

from accounts.models import User
from annotation.annotate import BLIND_ANSWERS
from annotation.models import Seat, Subject
from annotation.queue.seats import Table, lock_item, new_seat
from questions.models import Question, Wording
from twinread.drafting import QuestionWarning, check_question, clean_question
from twinread.errors import InputError, Message

STAGE = "review"
ACCEPTANCES = 2
_STANDING = (Question.State.IN_REVIEW, *Question.RELEASABLE)


class WarningsError(InputError):
    """A wording that failed its checks. Its author may insist, and reviewers then see why."""


def other_wordings(question: Question) -> list[str]:
    """What else is being asked about the same image."""
    others = Question.objects.filter(item=question.item_id, state__in=_STANDING)
    return list(others.exclude(pk=question.pk).values_list("wording__text", flat=True))


def warnings_about(question: Question, text: str) -> list[QuestionWarning]:
    return check_question(text, question.answer, other_wordings(question))


def checked(question: Question, typed: str, *, insist: bool) -> str:
    """A person's wording meets a draft's checks, and like a draft is sent back with the reason."""
    text = clean_question(typed)
    if not insist and (warnings := warnings_about(question, text)):
        raise WarningsError(*(warning.message for warning in warnings))
    return text


@transaction.atomic
def write(question: Question, typed: str, author: User, *, insist: bool = False) -> None:
    """Word a question without a model. It starts its review afresh, with one acceptance."""
    tables = lock_item(question.item_id)
    question.refresh_from_db()
    if question.state == Question.State.STALE:
        raise InputError(Message("The gold has changed meanwhile. Look at it again."))
    if question.item.excluded:
        raise InputError(Message("This image is excluded, so it gets no questions."))
    text = checked(question, typed, insist=insist)
    if question.wording and question.wording.text == text and question.state in _STANDING:
        return
    retire([question], tables)
    warnings = warnings_about(question, text)
    wording = Wording(question=question, text=text, warnings=warnings, author=author)
    propose(wording, paused=pin_gold(tables))


@transaction.atomic
def withdraw(question: Question) -> None:
    """A lead's rejection, which keeps a question out of review and of later releases."""
    tables = lock_item(question.item_id)
    retire([question], tables)
    standing = Question.objects.filter(pk=question.pk, state__in=_STANDING)
    standing.update(state=Question.State.REJECTED)


def pin_gold(tables: Sequence[Table]) -> bool:
    """Keep revisions from moving the gold under a question. Returns whether its image is paused."""
    rounds = [table for table in tables if table.subject.round is not None]
    answered = [t.subject.pk for t in rounds if all(s.answer_id for s in t.seats[:BLIND_ANSWERS])]
    Subject.objects.filter(pk__in=answered).update(pinned=True)
    return any(table.subject.paused for table in rounds)


def propose(wording: Wording, *, paused: bool) -> None:
    """Make an unsaved wording the one that stands.

    Its author takes one of its two seats, so the database keeps them from being its reviewer too.
    """
    question = wording.question
    wording.subject = Subject.objects.create(item=question.item, round=None, paused=paused)
    wording.save(force_insert=True)
    open_seats(Table(wording.subject, []), first_holder=wording.author_id)
    question.wording, question.state = wording, Question.State.IN_REVIEW
    question.save(update_fields=["wording", "state"])


def open_seats(table: Table, first_holder: int | None = None) -> None:
    """Add whichever of its two seats a wording lacks."""
    lacking = sorted(set(range(ACCEPTANCES)) - {seat.position for seat in table.seats})
    seats = [new_seat(table.subject, table.subject.item, STAGE, position) for position in lacking]
    if first_holder:
        seats[0].holder_id = first_holder
    table.seats += seats
    for seat in seats:
        table.restate(seat)
    Seat.objects.bulk_create(seats)


def retire(questions: Sequence[Question], tables: Sequence[Table]) -> None:
    """End for good the review of these questions' wordings, given their item's locked tables."""
    subjects = Subject.objects.filter(
        pk__in=[table.subject.pk for table in tables], wording__question__in=questions
    )
    ended = set(subjects.values_list("pk", flat=True))
    for table in tables:
        if table.subject.pk in ended:
            table.close()
    subjects.update(pinned=True)
