"""The cap on a member's tasks. Nothing here makes a query for a member who has no cap.

A task is finished when its first answer counts. Skips, flags, revisions, imported answers and the
entry test do not use up the cap. Hidden practice does, or the count would reveal it.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from django.db.models import Count, QuerySet

from annotation.models import Answer, Assignment, Membership
from annotation.stages.base import STAGES, Stage

if TYPE_CHECKING:
    from annotation.access import Access


def capped_stages() -> list[str]:
    return [stage.name for stage in STAGES.values() if stage.counts_towards_cap]


def count_finished(project_id: int, user_ids: Iterable[int]) -> dict[int, int]:
    """Return how many tasks each of these people has finished in a project."""
    counts = dict.fromkeys(user_ids, 0)
    finished = _finished().filter(project=project_id, holder__in=list(counts))
    return counts | dict(finished.values_list("holder").annotate(Count("pk", distinct=True)))


def count_finished_in(projects: Iterable["Access"]) -> dict[int, int]:
    """Return how many tasks one person has finished in each of these projects, by its id."""
    if not (users := {access.project.pk: access.user.pk for access in projects}):
        return {}
    finished = _finished().filter(project__in=list(users), holder__in=set(users.values()))
    counts = finished.values_list("project").annotate(Count("pk", distinct=True))
    return dict.fromkeys(users, 0) | dict(counts)


def finished_by(access: "Access") -> int:
    return count_finished(access.project.pk, [access.user.pk])[access.user.pk]


def tasks_left(access: "Access", stage: Stage) -> int | None:
    """Return how many more tasks a member may finish at a stage, or None if there is no cap."""
    return list_tasks_left([(access, stage)])[0]


def list_tasks_left(requests: Sequence[tuple["Access", Stage]]) -> list[int | None]:
    """Return `tasks_left` for several of one person's projects and stages, in one query."""
    caps = [access.max_tasks if stage.counts_towards_cap else None for access, stage in requests]
    pairs = [(access, cap) for (access, _), cap in zip(requests, caps, strict=True)]
    finished = count_finished_in(access for access, cap in pairs if cap is not None)
    return [None if cap is None else max(cap - finished[a.project.pk], 0) for a, cap in pairs]


def lock_and_check_cap(assignment: Assignment) -> bool:
    """Return whether the holder may finish another task, and make their other answers wait.

    Call it in a transaction, before any subject is locked.
    """
    project, user = assignment.project_id, assignment.holder_id
    membership = Membership.objects.select_for_update().filter(project=project, user=user)
    cap = membership.values_list("max_tasks", flat=True).first()
    return cap is None or count_finished(project, [user])[user] < cap


def below_cap(members: Sequence["Access"]) -> list["Access"]:
    """Return those of a project's members who may finish more tasks."""
    if not (capped := [member.user.pk for member in members if member.max_tasks]):
        return list(members)
    finished = count_finished(members[0].project.pk, capped)
    return [m for m in members if m.max_tasks is None or finished[m.user.pk] < m.max_tasks]


def _finished() -> QuerySet[Assignment]:
    """Return the finished assignments, once for each answer that counted."""
    return Assignment.objects.filter(
        stage__in=capped_stages(),
        answers__outcome=Answer.Outcome.COUNTED,
        answers__imported=False,
    )
