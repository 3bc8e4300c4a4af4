"""Submitting an answer, and revising it."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from annotation.access import Access
from annotation.models import Answer, Assignment, Bar
from annotation.queue.leases import bar, regain
from annotation.queue.seats import SeatLostError, Table
from annotation.stages import STAGES, Stage, shown_as
from twinread_db import Change, compiled, compiled_change, insert, save

REVISION_WINDOW = timedelta(minutes=10)
MOST_RECENT = 30


def submit(
    assignment: Assignment, raw: object, *, note: str = "", seconds: float | None = None
) -> None:
    """Store an answer, and count it if it may count.

    It returns nothing, so that a reply cannot tell whether the answers agreed or whether anyone
    has acted on them. Raises `SeatLostError`, after storing, for an answer that came too late.
    """
    answer = Answer(
        assignment=assignment,
        body=STAGES[assignment.stage].clean(assignment, raw),
        note=note,
        seconds=seconds,
        guideline_version=assignment.project.guideline_version,
    )
    if _record(answer) == Answer.Outcome.LATE:
        raise SeatLostError


def revisable(access: Access, stage: Stage) -> QuerySet[Assignment]:
    """A person's latest assignments that they may still revise, with their answers in order."""
    return (
        _answered_by(access, stage)
        .filter(revisable_until__gt=timezone.now(), subject__item__excluded=False)
        .select_related("project", "subject__item__image")
        .prefetch_related(Prefetch("answers", Answer.objects.order_by("pk")))
        .order_by("-revisable_until")[:MOST_RECENT]
    )


def count_today(access: Access, stage: Stage) -> int:
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    return (
        _answered_by(access, stage).filter(revisable_until__gte=midnight + REVISION_WINDOW).count()
    )


def _answered_by(access: Access, stage: Stage) -> QuerySet[Assignment]:
    names = [each.name for each in shown_as(stage)]
    return Assignment.objects.filter(holder=access.user, project=access.project, stage__in=names)


@transaction.atomic
def _record(answer: Answer) -> str:
    assignment = answer.assignment
    table = STAGES[assignment.stage].lock(assignment)
    [(assignment.state, assignment.revisable_until)] = _standing(assignment.pk)
    if assignment.state != Assignment.State.HELD and (earlier := _repeated(answer)):
        return earlier.outcome

    if assignment.state == Assignment.State.ANSWERED:
        answer.outcome = _outcome_of_revision(table, assignment)
    elif regain(table, assignment):
        _mark_answered(assignment.pk, answer.created_at + REVISION_WINDOW)
    else:
        answer.outcome = Answer.Outcome.LATE
        bar(table, assignment.holder, Bar.Reason.LATE)
    insert([answer])

    if answer.outcome == Answer.Outcome.COUNTED and (seat := table.seat_of(assignment.holder_id)):
        seat.answer = answer
        save(seat, "answer")
        STAGES[assignment.stage].answered(table, answer)
    return answer.outcome


def _repeated(answer: Answer) -> Answer | None:
    """The answer that this one repeats: the last that was accepted, or any that was refused."""
    earlier = list(answer.assignment.answers.order_by("pk"))
    refused = [other for other in earlier if other.outcome == Answer.Outcome.LATE]
    accepted = [other for other in earlier if other not in refused]
    return next((other for other in accepted[-1:] + refused if other.body == answer.body), None)


def _outcome_of_revision(table: Table, assignment: Assignment) -> Answer.Outcome:
    if assignment.revisable_until is None or assignment.revisable_until < timezone.now():
        return Answer.Outcome.LATE
    if (
        table.subject.pinned
        or table.bars(assignment.holder_id, assignment.stage)
        or _seen_later(table, assignment)
        or STAGES[assignment.stage].relied_on(table, assignment)
    ):
        return Answer.Outcome.UNCOUNTED
    return Answer.Outcome.COUNTED


def _seen_later(table: Table, assignment: Assignment) -> bool:
    """Whether anybody has been shown this stage's answers at a later one, even if they left."""
    stages = [seat.stage for seat in table.seats]
    later = set(stages[stages.index(assignment.stage) :]) - {assignment.stage}
    return bool(later) and table.subject.assignments.filter(stage__in=later).exists()


@compiled
def _standing(assignment: int) -> QuerySet[Assignment, tuple[str, datetime | None]]:
    return Assignment.objects.filter(pk=assignment).values_list("state", "revisable_until")


@compiled_change
def _mark_answered(assignment: int, revisable_until: datetime) -> Change:
    ended = {"state": Assignment.State.ANSWERED, "draft": None, "expires_at": None}
    return Change(
        Assignment.objects.filter(pk=assignment), ended | {"revisable_until": revisable_until}
    )
