"""Submitting an answer, and revising it.

`submit` stores the answer and calls its stage's `answered` or `revised`. For the way to gold, read
on in `adjudication.annotate.AnnotateAndCompare` and `adjudication.disputes.Adjudicate`.
`annotation.stages.registry` lists the classes of the other stages.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils import timezone

from annotation.access import Access
from annotation.db import Change, compiled, compiled_change, insert, save
from annotation.images.visibility import Audience, visible_to
from annotation.models import Answer, Assignment, Ineligibility
from annotation.queue.caps import lock_and_check_cap
from annotation.queue.conflicts import (
    AlreadyAnsweredError,
    CapReachedError,
    ChangedError,
    PausedError,
    SeatLostError,
    SeenResultsError,
    TooLateError,
)
from annotation.queue.leases import mark_ineligible, regain_seat, require_latest_draft, why_lost
from annotation.queue.seats import LockedSubject, lock_with_item
from annotation.stages.base import STAGES, Stage, stages_displayed_as
from twinread import kinds
from twinread.errors import InputError

REVISION_WINDOW = timedelta(minutes=10)
MAX_RECENT = 30


def submit(
    assignment: Assignment,
    raw: object,
    *,
    note: str = "",
    seconds: float | None = None,
    draft_version: int | None = None,
    has_cap: bool = False,
) -> None:
    """Store an answer or a revision. If this returns, the answer is the one that counts.

    It returns nothing, so that a reply cannot tell whether the answers agreed or whether anyone
    has acted on them. An answer that cannot count is stored, and raises `SeatLostError`.
    With `draft_version` it is a first answer, made from that draft, and never a revision.
    `has_cap` says that the holder's membership has a cap, which takes two queries to check.
    """
    answer = Answer(
        assignment=assignment,
        body=_clean(assignment, raw),
        note=note,
        seconds=seconds,
        guideline_version=assignment.project.guideline_version,
    )
    refusal = None
    if assignment.state != Assignment.State.ANSWERED:
        refusal = _record_first(answer, draft_version, has_cap=has_cap)
    # Not "else": the first answer may have arrived while this request waited for the lock.
    if assignment.state == Assignment.State.ANSWERED:
        refusal = _record_revision(answer, is_intended=draft_version is None)
    if refusal:
        raise refusal


def revisable(access: Access, stage: Stage) -> QuerySet[Assignment]:
    """Return a person's latest assignments that they may still revise, with their answers."""
    return (
        _answered_by(access, stage)
        .filter(visible_to(Audience.TEAM, item="subject__item"))
        .filter(state=Assignment.State.ANSWERED, revisable_until__gt=timezone.now())
        .select_related("project", "subject__item__image")
        .prefetch_related(Prefetch("answers", Answer.objects.order_by("pk")))
        .order_by("-revisable_until")[:MAX_RECENT]
    )


def count_today(access: Access, stage: Stage) -> int:
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    return (
        _answered_by(access, stage).filter(revisable_until__gte=midnight + REVISION_WINDOW).count()
    )


def _answered_by(access: Access, stage: Stage) -> QuerySet[Assignment]:
    names = [each.name for each in stages_displayed_as(stage)]
    return Assignment.objects.filter(holder=access.user, project=access.project, stage__in=names)


def _clean(assignment: Assignment, raw: object) -> kinds.Answer:
    try:
        return STAGES[assignment.stage].clean(assignment, raw)
    except InputError:
        # It may have been valid for what the page showed, so keep it as a draft.
        outdated = Assignment.objects.filter(pk=assignment.pk, state=Assignment.State.OUTDATED)
        if outdated.exists():
            outdated.update(draft=raw)
            raise ChangedError from None
        raise


@transaction.atomic
def _record_first(
    answer: Answer, draft_version: int | None, *, has_cap: bool
) -> SeatLostError | None:
    """Count a first answer, or return why it cannot count. Does nothing if there is one already."""
    assignment, stage = answer.assignment, STAGES[answer.assignment.stage]
    is_over_cap = has_cap and stage.counts_towards_cap and not lock_and_check_cap(assignment)
    locked = stage.lock(assignment)
    _refresh(assignment)
    if assignment.state == Assignment.State.ANSWERED:
        return None
    if is_over_cap:
        locked.free_seats(Assignment.objects.filter(pk=assignment.pk), Assignment.State.LAPSED)
        _keep_uncounted(answer)
        return CapReachedError()
    if regain_seat(locked, assignment):
        require_latest_draft(assignment, draft_version)
        _mark_answered(assignment.pk, answer.created_at + REVISION_WINDOW)
        _record_counted(locked, answer)
        return None

    refusal = why_lost(locked, assignment)
    if isinstance(refusal, PausedError):
        Assignment.objects.filter(pk=assignment.pk).update(draft=answer.body)
    elif not isinstance(refusal, ChangedError):
        mark_ineligible(locked, assignment.holder, Ineligibility.Reason.LATE)
    _keep_uncounted(answer)
    return refusal


@transaction.atomic
def _record_revision(answer: Answer, *, is_intended: bool) -> SeatLostError | None:
    """Count a revision, or return why it cannot count."""
    assignment = answer.assignment
    # Any of the image's subjects may depend on the earlier answer.
    locked = lock_with_item(assignment.subject)
    _refresh(assignment)
    seat = locked.seat_of(assignment.holder_id)
    earlier = seat.answer if seat and assignment.state == Assignment.State.ANSWERED else None
    refusal: SeatLostError
    if earlier is None:
        refusal = ChangedError()
    elif (earlier.body, earlier.note) == (answer.body, answer.note):
        return None  # The request was repeated.
    elif not is_intended:
        refusal = AlreadyAnsweredError()
    elif assignment.revisable_until is None or assignment.revisable_until < timezone.now():
        refusal = TooLateError()
    elif STAGES[assignment.stage].has_seen_results(locked, assignment):
        refusal = SeenResultsError()
    else:
        _record_counted(locked, answer, earlier)
        return None
    _keep_uncounted(answer)
    return refusal


def _record_counted(locked: LockedSubject, answer: Answer, earlier: Answer | None = None) -> None:
    stage, seat = STAGES[answer.assignment.stage], locked.seat_of(answer.assignment.holder_id)
    assert seat is not None
    [seat.answer] = insert([answer])
    save(seat, "answer")
    if earlier is None:
        stage.answered(locked, answer)
    elif earlier.body == answer.body:
        stage.note_revised(locked, answer)
    else:
        stage.revised(locked, answer, earlier)


def _keep_uncounted(answer: Answer) -> None:
    """Store a refused answer, once however often it is sent."""
    answer.outcome = Answer.Outcome.LATE
    refused = answer.assignment.answers.filter(outcome=answer.outcome)
    if (answer.body, answer.note) not in refused.values_list("body", "note"):
        insert([answer])


def _refresh(assignment: Assignment) -> None:
    [current] = _current_state(assignment.pk)
    assignment.state, assignment.revisable_until, assignment.draft_version = current


@compiled
def _current_state(assignment: int) -> QuerySet[Assignment, tuple[str, datetime | None, int]]:
    rows = Assignment.objects.filter(pk=assignment)
    return rows.values_list("state", "revisable_until", "draft_version")


@compiled_change
def _mark_answered(assignment: int, revisable_until: datetime) -> Change:
    ended = {"state": Assignment.State.ANSWERED, "draft": None, "expires_at": None}
    return Change(
        Assignment.objects.filter(pk=assignment), ended | {"revisable_until": revisable_until}
    )
