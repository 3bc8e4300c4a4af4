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
    """A range of the index: the seats beside the same people, in one language or in any."""

    access: Access
    stage: Stage
    other_holders: int
    language: tuple[str, ...]

    def seats(self) -> QuerySet[Seat]:
        return _unbarred(*self._values(), *self.language).exclude(
            self.stage.restriction_filter(self.access)
        )

    def lock_first(self, *, skip_locked: bool) -> Seat | None:
        """With its subject locked. The seat itself was read before that, and may be gone."""
        if self.stage.restriction_filter(self.access):
            found = list(_locking_first(self.seats(), skip_locked))
        else:
            found = _lock_first(*self._values(), *self.language, skip_locked=skip_locked)
        return next(iter(found), None)

    def _values(self) -> tuple[int, str, int, int]:
        return self.access.project.pk, self.stage.name, self.other_holders, self.access.user.pk


def choices(access: Access, stage: Stage) -> Iterator[Group]:
    """The seats on offer to a person. Started subjects come before fresh ones."""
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


def all_choices(access: Access, stage: Stage) -> list[QuerySet[Seat]]:
    """The same seats in two ranges, on either side of those that wait beside this person alone."""
    me = access.user.pk
    seats = _on_offer(access.project.pk, stage.name).order_by("other_holders")
    seats = seats.filter(can_take_filter(access, stage))
    return [seats.filter(other_holders__lt=me), seats.filter(other_holders__gt=me)]


def groups(access: Access, stage: Stage, *language: str) -> Iterator[Group]:
    """Step down the index from one value of `other_holders` to the next.

    However many subjects a person is already on, passing over them costs one step per partner.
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


def _unbarred(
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
    return _locking_first(_unbarred(project, stage, other_holders, user, *language), skip_locked)


@compiled
def _next_other_holders(
    project: int, stage: str, below: int, *language: str
) -> QuerySet[Seat, int]:
    seats = _on_offer(project, stage, *language).filter(other_holders__lt=below)
    return seats.order_by("-other_holders").values_list("other_holders", flat=True)[:1]
