"""Writing a question's wording, and starting and ending its review."""

from collections import defaultdict

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from annotation.models import Answer, ItemEvent, Seat, Subject
from annotation.queue.seats import LockedSubject, lock_all, lock_item, lock_subject, new_seat
from questions.models import Question, Wording
from twinread.drafting import QuestionWarning, check_question, clean_question
from twinread.errors import InputError, Message

STAGE = "review"
ACCEPTANCES = 2


class WarningsError(InputError):
    """A wording that failed its checks. Its author may insist, and reviewers then see why."""


def other_wordings(question: Question) -> list[str]:
    """Return the wordings of the other active questions on the same image."""
    others = Question.objects.filter(item=question.item_id, state__in=Question.ACTIVE)
    return list(others.exclude(pk=question.pk).values_list("wording__text", flat=True))


def list_with_reviews(question: Question) -> list[tuple[Wording, list[Answer]]]:
    """Return a question's wordings, newest first, each with its reviews.

    The reviews of an undecided wording are left out, since a lead may be its next reviewer.
    """
    reviews = defaultdict(list)
    for answer in (
        Answer.objects.filter(assignment__subject__wording__question=question)
        .exclude(assignment__subject__wording__outcome=Wording.Outcome.OPEN)
        .select_related("assignment__holder")
        .order_by("pk")
    ):
        reviews[answer.assignment.subject_id].append(answer)
    wordings = question.wordings.select_related("author", "draft").order_by("-pk")
    return [(wording, reviews[wording.pk]) for wording in wordings]


def warnings_about(question: Question, text: str) -> list[QuestionWarning]:
    return check_question(text, question.answer, other_wordings(question))


def checked(question: Question, typed: str, *, insist: bool) -> str:
    """Return a typed wording, cleaned. Raise `WarningsError` on warnings, unless `insist`."""
    text = clean_question(typed)
    if not insist and (warnings := warnings_about(question, text)):
        raise WarningsError(*(warning.message for warning in warnings))
    return text


@transaction.atomic
def write(question: Question, typed: str, author: User, *, insist: bool = False) -> None:
    """Save a wording that a person typed. Its review starts again, with the author's acceptance."""
    subjects = lock_item(question.item_id)
    question.refresh_from_db()
    if question.state == Question.State.STALE:
        raise InputError(Message("The gold has changed meanwhile. Look at it again."))
    if question.item.excluded:
        raise InputError(Message("This image is excluded, so it gets no questions."))
    text = checked(question, typed, insist=insist)
    if question.wording and question.wording.text == text and question.state in Question.ACTIVE:
        return
    retire(question.wordings.all())
    warnings = warnings_about(question, text)
    wording = Wording(question=question, text=text, warnings=warnings, author=author)
    propose(wording, paused=any(locked.subject.paused for locked in subjects))


@transaction.atomic
def withdraw(question: Question, *, by: User | None = None) -> None:
    """Keep a question out of review and of later releases, and record which lead did so."""
    lock_item(question.item_id)
    question.refresh_from_db()
    if question.wording is None or question.state not in Question.ACTIVE:
        return
    retire(question.wordings.all())
    question.wording.withdrawal = question.item.events.create(
        kind=ItemEvent.Kind.QUESTION_WITHDRAWN, author=by, note=question.wording.text
    )
    question.wording.save(update_fields=["withdrawal"])
    question.state = Question.State.REJECTED
    question.save(update_fields=["state"])


def review_again(question: Question) -> None:
    """Discard a question's reviews, and offer its wording to reviewers again."""
    wording = question.wording
    assert wording is not None
    retire(question.wordings.all())
    open_seats(lock_subject(wording.pk))
    wording.outcome, question.state = Wording.Outcome.OPEN, Question.State.IN_REVIEW
    wording.save(update_fields=["outcome"])
    question.save(update_fields=["state"])


def propose(wording: Wording, *, paused: bool) -> None:
    """Save a new wording as the question's current one, and offer it to reviewers.

    Its author takes one of its two seats, so the database keeps them from being its reviewer too.
    """
    question = wording.question
    wording.subject = Subject.objects.create(item=question.item, round=None, paused=paused)
    wording.save(force_insert=True)
    open_seats(LockedSubject(wording.subject, []), first_holder=wording.author_id)
    question.wording, question.state = wording, Question.State.IN_REVIEW
    question.save(update_fields=["wording", "state"])


def open_seats(locked: LockedSubject, first_holder: int | None = None) -> None:
    """Add whichever of its two seats a wording lacks."""
    missing = sorted(set(range(ACCEPTANCES)) - {seat.position for seat in locked.seats})
    seats = [new_seat(locked.subject, locked.subject.item, STAGE, position) for position in missing]
    if first_holder:
        seats[0].holder_id = first_holder
    locked.seats = sorted(locked.seats + seats, key=lambda seat: seat.position)
    for seat in seats:
        locked.update_offer(seat)
    Seat.objects.bulk_create(seats)


def retire(wordings: QuerySet[Wording]) -> None:
    """End the review of these wordings. Their reviews stop counting, and cannot be revised."""
    for locked in lock_all(Subject.objects.filter(pk__in=wordings.values("pk"))):
        locked.outdate(answered=True)
        locked.close()
