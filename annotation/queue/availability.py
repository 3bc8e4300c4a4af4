"""How much work a person can take at a stage, and why there is none.

Each answer is an SQL expression, so that one query can answer for all of a person's projects.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db.models import (
    Case,
    Exists,
    F,
    IntegerField,
    OuterRef,
    QuerySet,
    Subquery,
    TextChoices,
    Value,
    When,
)
from django.db.models.expressions import Combinable
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.access import Access
from annotation.models import Batch, Item, Project, Role, Seat
from annotation.queue.caps import count_finished_in, list_tasks_left
from annotation.queue.eligibility import (
    has_role,
    holds_seat_filter,
    language_filter,
    ruled_out_filter,
)
from annotation.queue.leases import held
from annotation.queue.searching import offered_seats
from annotation.queue.seats import BATCHED
from annotation.stages.base import STAGES, Stage, open_stages, stages_displayed_as

_EXPRESSIONS_PER_QUERY = 200

Request = tuple[Access, Stage]
"""One person's access to a project, and a stage that they have a role for."""


class EmptyReason(TextChoices):
    """Why there is no work. No reason reveals how anybody's answers compared."""

    NO_IMAGES = "no_images", _("This project has no images yet.")
    HELD = "held", _("Others hold the rest for now. Some may come back, so look again later.")
    LANGUAGE = "language", _("What is left is in languages that are not yours.")
    PAUSED = "paused", _("A lead has paused some of the images for now.")
    ENTRY_TEST = "entry_test", _("Pass the entry test first. If you have taken it, ask a lead.")
    CAP = "cap", _("You have finished all of your tasks. Thank you.")
    ARCHIVED = "archived", _("This project is archived.")
    DONE = "done", _("You have done everything that is here for you.")


class _CountSubjects(Subquery):
    template = "(SELECT COUNT(DISTINCT counted) FROM (%(subquery)s) AS subjects)"
    output_field = IntegerField()


def count_available(requests: Sequence[Request], *, limit: int) -> list[int]:
    """Count the subjects that a person holds or could take at each stage, up to `limit`."""
    open_work = _find_open_work(requests)
    counts = {
        index: _count(access, stage, limit)
        for index, (access, stage) in enumerate(requests)
        if access.is_admitted_to(stage) and (access.project.pk, stage.name) in open_work
    }
    values = dict(zip(counts, _evaluate(requests, list(counts.values())), strict=True))
    with_work = [index for index, count in values.items() if count]
    lefts = list_tasks_left([requests[index] for index in with_work])
    for index, left in zip(with_work, lefts, strict=True):
        if left is not None:
            values[index] = min(values[index], left)
    return [min(values.get(index, 0), limit) for index in range(len(requests))]


def why_empty(requests: Sequence[Request]) -> list[EmptyReason]:
    """Return why a person has no work at each stage."""
    lefts = zip(requests, list_tasks_left(requests), strict=True)
    reasons = [_reason(access, stage, left) for (access, stage), left in lefts]
    return list(map(EmptyReason, _evaluate(requests, reasons)))


def describe_empty(access: Access, stage: Stage) -> dict[str, Any]:
    """Return why there is no seat, as a `code` and a `reason`, with whatever the stages add."""
    [empty] = why_empty([(access, stage)])
    description = {"reason": str(empty.label), "code": empty.value}
    for each in STAGES.values():
        description |= each.explain_empty(access, stage)
    completion = get_completion(access)
    return description | {"completion": completion} if completion else description


def get_completion(access: Access) -> dict[str, str] | None:
    """Return a member's completion `code` and `url` if they have earned them."""
    return get_completions([access]).get(access)


def get_completions(projects: Sequence[Access]) -> dict[Access, dict[str, str]]:
    """Return the completion `code` and `url` of each project in which one person has earned them.

    That is at their cap, or when they have finished a task and no other can come for them.
    """
    promised = [access for access in projects if access.completion_code or access.completion_url]
    finished = count_finished_in(promised)
    begun = [access for access in promised if finished[access.project.pk]]
    below_cap = [a for a in begun if a.max_tasks is None or finished[a.project.pk] < a.max_tasks]
    unfinished = _find_expecting_work(below_cap)
    return {
        access: {"code": access.completion_code, "url": access.completion_url}
        for access in begun
        if access not in unfinished
    }


def _find_expecting_work(projects: Sequence[Access]) -> set[Access]:
    """Return those of a person's projects that have work for them, or may soon have some."""
    requests = [
        (access, stage)
        for access in projects
        for stage in open_stages()
        if has_role(access.roles, stage)
        and (stage.counts_towards_cap or not access.admitted)
        and not access.project.is_archived
    ]
    counts = zip(requests, count_available(requests, limit=1), strict=True)
    expecting = {access for (access, _stage), count in counts if count}
    empty = [(access, stage) for access, stage in requests if access not in expecting]
    for (access, _stage), why in zip(empty, why_empty(empty), strict=True):
        if why in (EmptyReason.HELD, EmptyReason.PAUSED):
            expecting.add(access)
    # The work of adjudicators and reviewers comes from answers that others have yet to give.
    later = {access for access, stage in empty if stage.role in (Role.ADJUDICATOR, Role.REVIEWER)}
    unanswered = Item.objects.filter(
        project=OuterRef("pk"), state__in=[Item.State.NEW, Item.State.STARTED], excluded=False
    )
    busy = Project.objects.filter(Exists(unanswered), pk__in=[each.project.pk for each in later])
    busy_ids = set(busy.values_list("pk", flat=True))
    return expecting | {access for access in later if access.project.pk in busy_ids}


def _evaluate(requests: Sequence[Request], expressions: Sequence[Combinable]) -> list[Any]:
    values: list[Any] = []
    for start in range(0, len(expressions), _EXPRESSIONS_PER_QUERY):
        one_row = User.objects.filter(pk=requests[0][0].user.pk)
        values += one_row.values_list(*expressions[start : start + _EXPRESSIONS_PER_QUERY]).get()
    return values


def _find_open_work(requests: Sequence[Request]) -> set[tuple[int, str]]:
    """Return the projects and stages with any seat that is on offer or that the person holds."""
    if not requests:
        return set()
    stages, user = list({stage for _, stage in requests}), requests[0][0].user
    offered = Seat.objects.filter(project=OuterRef("pk"), on_offer=True)
    projects = Project.objects.filter(pk__in={access.project.pk for access, _ in requests})
    conditions: list[Any] = [
        Exists(offered.filter(stage=stage.name))
        | Exists(_held(user, stage).filter(project=OuterRef("pk")))
        for stage in stages
    ]
    rows = projects.values_list("pk", *conditions)
    return {(pk, s.name) for pk, *found in rows for s, f in zip(stages, found, strict=True) if f}


def _held(user: User, stage: Stage) -> QuerySet[Any]:
    return held().filter(stage__in=[each.name for each in stages_displayed_as(stage)], holder=user)


def _count(access: Access, stage: Stage, limit: int) -> Combinable:
    """No subject is in two of the three sets, since nobody is offered one that they hold."""
    own, *offered = (
        # A subject nobody has started has two seats on offer.
        _CountSubjects(rows.values(counted=F("subject"))[: 2 * limit])
        for rows in (
            _held(access.user, stage).filter(project=access.project),
            *offered_seats(access, stage),
        )
    )
    return own + offered[0] + offered[1]


def _reason(access: Access, stage: Stage, tasks_left: int | None) -> Combinable:
    if access.project.is_archived:
        return Value(EmptyReason.ARCHIVED.value)
    if tasks_left == 0:
        return Value(EmptyReason.CAP.value)
    project, admitted = access.project, access.is_admitted_to(stage)
    reasons: list[tuple[Any, EmptyReason]] = [(~Exists(project.items.all()), EmptyReason.NO_IMAGES)]
    if admitted:
        others = held(project).filter(
            ~holds_seat_filter(access),
            ~ruled_out_filter(access, stage),
            language_filter(access, "subject__seats__language"),
            stage=stage.name,
        )
        reasons.append((Exists(others), EmptyReason.HELD))
        if access.languages:
            in_any_language = offered_seats(replace(access, languages=()), stage)
            reasons += [(Exists(seats), EmptyReason.LANGUAGE) for seats in in_any_language]
        if stage.name in BATCHED:
            paused = project.batches.filter(turn=Batch.Turn.PAUSED)
            reasons.append((Exists(paused), EmptyReason.PAUSED))
    return Case(
        *(When(condition, then=Value(reason.value)) for condition, reason in reasons),
        default=Value((EmptyReason.DONE if admitted else EmptyReason.ENTRY_TEST).value),
    )
