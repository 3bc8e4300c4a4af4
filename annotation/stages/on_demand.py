"""Stages whose work a lead hands out now and then."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from typing import ClassVar

from django.db.models import Q, QuerySet

from annotation.access import Access, get_project_access, members_of
from annotation.models import Assignment, Ineligibility, Item, Project, Seat, Subject
from annotation.queue.eligibility import find_takers
from annotation.queue.leases import mark_ineligible
from annotation.queue.seats import LockedSubject, lock_all, open_subjects
from annotation.stages.base import Stage


class OnDemandStage(Stage):
    """Each subject has one seat."""

    occasional = True
    open_to_readers: ClassVar[bool] = False
    """Whoever may read releases can look up too much for most errands."""

    @abstractmethod
    def ineligible_filter(self, access: Access) -> Q:
        """As `restriction_filter`, for a person who may not read releases."""

    @abstractmethod
    def ineligible_users(self, seats: QuerySet[Seat]) -> Iterable[tuple[int, int | None]]:
        """The same for everybody at once: pairs of a seat's id and a person's."""

    def is_open_to(self, access: Access) -> bool:
        return self.open_to_readers or not access.may_read_releases

    def restriction_filter(self, access: Access) -> Q:
        return self.ineligible_filter(access) if self.is_open_to(access) else Q(pk__isnull=False)

    def lock(self, assignment: Assignment) -> LockedSubject:
        """Lock the subject. Somebody who has learnt too much since they took the seat loses it."""
        table = super().lock(assignment)
        if self._is_restricted(assignment):
            mark_ineligible(table, assignment.holder, Ineligibility.Reason.SEEN)
        return table

    def has_seen_results(self, table: LockedSubject, assignment: Assignment) -> bool:
        return super().has_seen_results(table, assignment) or self._is_restricted(assignment)

    def _is_restricted(self, assignment: Assignment) -> bool:
        access = get_project_access(assignment.holder, assignment.project.slug)
        return Assignment.objects.filter(self.restriction_filter(access), pk=assignment.pk).exists()

    def hand_out(self, items: Sequence[Item]) -> list[Subject]:
        """A subject for each item, offered in this order. Call `lock_active_items` first."""
        return open_subjects(items, self.name)

    def unassignable(self, project: Project) -> set[int]:
        """The ids of the seats on offer that no member can take."""
        offered = project.seats.filter(stage=self.name, on_offer=True)
        takers = find_takers(members_of(project), self, offered)
        return {seat for seat, users in takers.items() if not users}


def lock_active_items(items: Collection[Item]) -> set[int]:
    """Lock these images against flags, and return the ids of those that nobody has paused."""
    tables = lock_all(Subject.objects.filter(item__in=items))
    paused = {table.subject.item_id for table in tables if table.subject.paused}
    return {table.subject.item_id for table in tables} - paused
