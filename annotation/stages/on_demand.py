"""The base class of the stages whose work exists only when a lead starts it."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import ClassVar

from django.db.models import Q, QuerySet

from annotation.access import Access, get_project_access, members_of
from annotation.models import Assignment, Ineligibility, Item, Project, Seat, Subject
from annotation.queue.caps import below_cap
from annotation.queue.eligibility import find_takers
from annotation.queue.leases import mark_ineligible
from annotation.queue.seats import LockedSubject, lock_all, open_subjects
from annotation.stages.base import Stage


class OnDemandStage(Stage):
    """A stage such as a spot check or a baseline. Each of its subjects has one seat."""

    occasional = True
    open_to_readers: ClassVar[bool] = False
    """Whether people who may read releases can do it, although they can look up the gold."""

    @abstractmethod
    def ineligible_filter(self, access: Access) -> Q:
        """Return `restriction_filter` for a person who may not read releases."""

    @abstractmethod
    def ineligible_users(self, seats: QuerySet[Seat]) -> Iterable[tuple[int, int | None]]:
        """Return `ineligible_filter` for everybody, as pairs of a seat id and a user id."""

    def is_open_to(self, access: Access) -> bool:
        return self.open_to_readers or not access.may_read_releases

    def restriction_filter(self, access: Access) -> Q:
        return self.ineligible_filter(access) if self.is_open_to(access) else Q(pk__isnull=False)

    def lock(self, assignment: Assignment) -> LockedSubject:
        """Lock the subject. Somebody who has learnt too much since they took the seat loses it."""
        locked = super().lock(assignment)
        if self._is_restricted(assignment):
            mark_ineligible(locked, assignment.holder, Ineligibility.Reason.SEEN)
        return locked

    def has_seen_results(self, locked: LockedSubject, assignment: Assignment) -> bool:
        return super().has_seen_results(locked, assignment) or self._is_restricted(assignment)

    def _is_restricted(self, assignment: Assignment) -> bool:
        access = get_project_access(assignment.holder, assignment.project.slug)
        return Assignment.objects.filter(self.restriction_filter(access), pk=assignment.pk).exists()

    def open_work(self, items: Sequence[Item]) -> list[Subject]:
        """Create a subject for each item, in this order. Call `lock_active_items` first."""
        return open_subjects(items, self.name)

    def unassignable(self, project: Project) -> set[int]:
        """Return the ids of the seats on offer that no member can take."""
        offered = project.seats.filter(stage=self.name, on_offer=True)
        takers = find_takers(below_cap(members_of(project)), self, offered)
        return {seat for seat, users in takers.items() if not users}


def lock_active_items(items: Collection[Item]) -> set[int]:
    """Lock these images against flags, and return the ids of those that nobody has paused."""
    locked_subjects = lock_all(Subject.objects.filter(item__in=items))
    paused = {locked.subject.item_id for locked in locked_subjects if locked.subject.paused}
    return {locked.subject.item_id for locked in locked_subjects} - paused
