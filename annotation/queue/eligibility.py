"""Who may take a seat. The search, the lock, the counts and the lead's pages all use these rules.

A member may take a seat that is on offer if they:

1. have a role for its stage, have passed any entry test, and are below any cap (see `caps`);
2. read its language;
3. hold no other seat on its subject;
4. have no `Ineligibility` for its subject;
5. are not ruled out by the stage itself (`Stage.restriction_filter`).

The rules have two forms. `can_take_filter` finds one member's seats in SQL, and `find_takers` finds
the members for many seats in Python. A test checks that they agree. The search applies rules 2 and
3 by choosing ranges of an index. `LockedSubject.free_seat_for` checks 3 and 4 again under the lock.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.lookups import Exact

from annotation.models import Ineligibility, Seat
from twinread.languages import UNDETERMINED, base_language

if TYPE_CHECKING:
    from annotation.access import Access
    from annotation.stages.base import Stage

_BITS_PER_HOLDER = 31


def can_take_filter(member: "Access", stage: "Stage") -> Q:
    """Return rules 2 to 5 as a condition on a stage's seats. The caller checks rule 1."""
    ruled_out = _other_holder_filter(member.user.pk) | ruled_out_filter(member, stage)
    return language_filter(member) & ~ruled_out


def find_takers(
    members: Sequence["Access"], stage: "Stage", seats: QuerySet[Seat]
) -> dict[int, set[int]]:
    """Return the ids of the members who may take each of a stage's seats, by the seat's id."""
    if not (rows := list(seats.values_list("pk", "language", "other_holders"))):
        return {}
    recorded = Ineligibility.objects.at(stage.name).filter(subject__seats__in=seats)
    pairs = [*recorded.values_list("subject__seats", "user"), *stage.ineligible_users(seats)]
    ruled_out = defaultdict(set)
    for seat, user in pairs:
        ruled_out[seat].add(user)
    candidates = cache(lambda *group: find_candidates(members, stage, *group))
    return {seat: candidates(tag, holders) - ruled_out[seat] for seat, tag, holders in rows}


def find_candidates(
    members: Sequence["Access"], stage: "Stage", language: str, other_holders: int
) -> set[int]:
    """Return the ids of the members who meet the rules that do not depend on the subject."""
    return {
        member.user.pk
        for member in members
        if can_work_at(member, stage, language)
        and member.is_admitted_to(stage)
        and stage.is_open_to(member)
    } - unpack_holders(other_holders)


def can_work_at(member: "Access", stage: "Stage", tag: str) -> bool:
    """Return whether a member has a role for the stage and reads the language."""
    return has_role(member.roles, stage) and reads_language(member, tag)


def has_role(roles: Iterable[str], stage: "Stage") -> bool:
    return not set(roles).isdisjoint(stage.roles)


def offered_languages(member: "Access") -> list[str]:
    """Return a member's languages and the unknown language, or [] if they read every language."""
    return [*member.languages, UNDETERMINED] if member.languages else []


def reads_language(member: "Access", tag: str) -> bool:
    """Return whether a member is offered images with this language tag."""
    return not member.languages or base_language(tag) in offered_languages(member)


def language_filter(member: "Access", field: str = "language") -> Q:
    """Return `reads_language` as a condition on seats, or on rows with a path to their language."""
    return Q((f"{field}__in", offered_languages(member))) if member.languages else Q()


def pack_holders(user_ids: Iterable[int]) -> int:
    """Pack up to two user ids into one number that an index can order. No ids give 0."""
    return sum(user << _BITS_PER_HOLDER * index for index, user in enumerate(sorted(user_ids)))


def unpack_holders(other_holders: int) -> set[int]:
    return set(divmod(other_holders, 1 << _BITS_PER_HOLDER)) - {0}


def _other_holder_filter(user_id: int) -> Q:
    """Return `user_id in unpack_holders(other_holders)` as a condition on seats."""
    low = F("other_holders").bitand((1 << _BITS_PER_HOLDER) - 1)
    high = F("other_holders").bitrightshift(_BITS_PER_HOLDER)
    return Q(Exact(low, user_id)) | Q(Exact(high, user_id))


def holds_seat_filter(member: "Access") -> Q:
    """Return the opposite of rule 3 for any row with a `subject`. It looks up the other seats."""
    return Q(Exists(Seat.objects.filter(subject=OuterRef("subject"), holder=member.user)))


def ineligibility_filter(user_id: int, stage: str | OuterRef) -> Q:
    """Return the opposite of rule 4 as a condition on rows with a `subject`."""
    recorded = Ineligibility.objects.at(stage).filter(subject=OuterRef("subject"), user=user_id)
    return Q(Exists(recorded))


def ruled_out_filter(member: "Access", stage: "Stage") -> Q:
    """Return the condition that rule 4 or 5 keeps a member from a row's `subject`."""
    return ineligibility_filter(member.user.pk, stage.name) | stage.restriction_filter(member)
