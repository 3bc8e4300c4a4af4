"""Finding the seats that are on offer to a person, in a partial index."""

import heapq
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.access import Access
from annotation.db import compiled
from annotation.models import Seat
from annotation.queue.eligibility import (
    can_take_filter,
    ineligibility_filter,
    offered_languages,
    unpack_holders,
)
from annotation.stages.base import Stage

_ABOVE_ALL_HOLDERS = 2**63 - 1


class Group(NamedTuple):
    """A range of the index: the seats with the same other holders, in one language or in all."""

    access: Access
    stage: Stage
    other_holders: int
    language: tuple[str, ...]

    def seats(self) -> QuerySet[Seat]:
        return _eligible_seats(*self._values(), *self.language).exclude(
            self.stage.restriction_filter(self.access)
        )

    def lock_first(self, *, skip_locked: bool) -> Seat | None:
        """Lock the first seat's subject and return the seat, which may have been taken since."""
        if self.stage.restriction_filter(self.access):
            found = list(_locking_first(self.seats(), skip_locked))
        else:
            found = _lock_first(*self._values(), *self.language, skip_locked=skip_locked)
        return next(iter(found), None)

    def _values(self) -> tuple[int, str, int, int]:
        return self.access.project.pk, self.stage.name, self.other_holders, self.access.user.pk


def offered_groups(access: Access, stage: Stage) -> Iterator[Group]:
    """Yield the groups of seats on offer to a person. Started subjects come before new ones."""
    if not access.languages:
        yield from groups(access, stage)
        return
    ranges = [groups(access, stage, language) for language in offered_languages(access)]
    other_holders = attrgetter("other_holders")
    for _, same_other_holders in groupby(
        heapq.merge(*ranges, key=other_holders, reverse=True), other_holders
    ):
        equal = list(same_other_holders)
        yield from sorted(equal, key=_lowest_rank) if equal[1:] else equal


def offered_seats(access: Access, stage: Stage) -> list[QuerySet[Seat]]:
    """Return the same seats as two index ranges, which leave out the person's own subjects."""
    user_id = access.user.pk
    seats = _on_offer(access.project.pk, stage.name).order_by("other_holders")
    seats = seats.filter(can_take_filter(access, stage))
    return [seats.filter(other_holders__lt=user_id), seats.filter(other_holders__gt=user_id)]


def groups(access: Access, stage: Stage, *language: str) -> Iterator[Group]:
    """Yield a group for each value of `other_holders` that does not include the person.

    Skipping a person's own subjects costs one index step for each partner, however many they are.
    """
    other_holders = _ABOVE_ALL_HOLDERS
    while other_holders and (
        found := _next_other_holders(access.project.pk, stage.name, other_holders, *language)
    ):
        [other_holders] = found
        if access.user.pk not in unpack_holders(other_holders):
            yield Group(access, stage, other_holders, language)


def _lowest_rank(group: Group) -> int:
    return group.seats().values_list("rank", flat=True).first() or 0


def _on_offer(project: int, stage: str, *language: str) -> QuerySet[Seat]:
    seats = Seat.objects.filter(project=project, stage=stage, on_offer=True)
    return seats.filter(language=language[0]) if language else seats


def _eligible_seats(
    project: int, stage: str, other_holders: int, user: int, *language: str
) -> QuerySet[Seat]:
    seats = _on_offer(project, stage, *language).filter(other_holders=other_holders)
    return seats.exclude(ineligibility_filter(user, stage)).order_by("rank")


def _locking_first(seats: QuerySet[Seat], skip_locked: bool) -> QuerySet[Seat]:
    return seats.select_related("subject").select_for_update(
        of=["subject"], no_key=True, skip_locked=skip_locked
    )[:1]


@compiled
def _lock_first(
    project: int, stage: str, other_holders: int, user: int, *language: str, skip_locked: bool
) -> QuerySet[Seat]:
    return _locking_first(
        _eligible_seats(project, stage, other_holders, user, *language), skip_locked
    )


@compiled
def _next_other_holders(
    project: int, stage: str, below: int, *language: str
) -> QuerySet[Seat, int]:
    seats = _on_offer(project, stage, *language).filter(other_holders__lt=below)
    return seats.order_by("-other_holders").values_list("other_holders", flat=True)[:1]
