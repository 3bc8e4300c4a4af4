"""Finding the work that no member can take."""

from collections import defaultdict

from django.db.models import Q, QuerySet

from annotation.access import members_of
from annotation.models import Ineligibility, Project, Role, Seat
from annotation.models.queue import OPEN_ENDED
from annotation.queue.caps import below_cap
from annotation.queue.eligibility import find_candidates, find_takers
from annotation.stages.base import STAGES
from annotation.stages.on_demand import OnDemandStage


def unassignable_seats(project: Project) -> QuerySet[Seat]:
    """Return the seats on offer that no member may take. An archived project expects no work."""
    if project.is_archived:
        return project.seats.none()
    members = below_cap(members_of(project))
    # Any admin can do a lead's work, and an open-ended subject is never short of answers.
    optional = [*OPEN_ENDED, *(stage.name for stage in STAGES.values() if stage.role == Role.LEAD)]
    offered = project.seats.filter(on_offer=True).exclude(stage__in=optional)

    # Most seats can be judged in groups, without reading each of them.
    groups = list(offered.values_list("stage", "language", "other_holders").distinct())
    unstaffed = defaultdict(list)
    for name, language, other_holders in groups:
        if not find_candidates(members, STAGES[name], language, other_holders):
            unstaffed[name, language].append(other_holders)

    seat_ids: list[int] = []
    for name in {name for name, _, _ in groups}:
        seats = offered.filter(stage=name)
        if not isinstance(STAGES[name], OnDemandStage):
            seats = seats.filter(subject__in=Ineligibility.objects.values("subject"))
        takers = find_takers(members, STAGES[name], seats)
        seat_ids += (seat for seat, users in takers.items() if not users)

    condition = Q(pk__in=seat_ids)
    for (name, language), holders in unstaffed.items():
        condition |= Q(stage=name, language=language, other_holders__in=holders)
    return offered.filter(condition)
