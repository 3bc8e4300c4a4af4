"""Work that no member can take."""

from collections import defaultdict

from django.db.models import Q, QuerySet

from annotation.access import members_of
from annotation.models import Ineligibility, Project, Role, Seat
from annotation.models.queue import OPEN_ENDED
from annotation.queue.eligibility import can_work_at
from annotation.queue.seats import unpack_holders
from annotation.stages.base import STAGES
from annotation.stages.on_demand import OnDemandStage


def unassignable_seats(project: Project) -> QuerySet[Seat]:
    """Seats on offer for which each member lacks the role or language, is on the subject already,
    or is barred from it."""
    members = members_of(project)

    def takers(stage: str, language: str, other_holders: int) -> set[int]:
        return {
            one.user.pk
            for one in members
            if can_work_at(one, STAGES[stage], language) and one.is_admitted_to(STAGES[stage])
        } - unpack_holders(other_holders)

    # Any admin can do a lead's work, and an open-ended subject is never short of answers.
    optional = [*OPEN_ENDED, *(stage.name for stage in STAGES.values() if stage.role == Role.LEAD)]
    offered = project.seats.filter(on_offer=True).exclude(stage__in=optional)
    unstaffed = defaultdict(list)
    for stage, language, other_holders in offered.values_list(
        "stage", "language", "other_holders"
    ).distinct():
        if not takers(stage, language, other_holders):
            unstaffed[stage, language].append(other_holders)

    barred = defaultdict(set)
    with_bars = offered.filter(subject__in=Ineligibility.objects.values("subject"))
    for seat, user, barred_at, stage, language, other_holders in with_bars.values_list(
        "pk",
        "subject__ineligibilities__user",
        "subject__ineligibilities__stage",
        "stage",
        "language",
        "other_holders",
    ):
        if barred_at in ("", stage):
            barred[seat, (stage, language, other_holders)].add(user)

    stranded = Q(
        pk__in=[seat for (seat, group), users in barred.items() if takers(*group) <= users]
    )
    for (stage, language), each in unstaffed.items():
        stranded |= Q(stage=stage, language=language, other_holders__in=each)
    for errand in STAGES.values():
        if isinstance(errand, OnDemandStage):
            stranded |= Q(pk__in=errand.unassignable(project))
    return offered.filter(stranded)
