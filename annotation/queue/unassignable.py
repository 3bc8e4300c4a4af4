"""Work that no member can take."""

from collections import defaultdict

from django.db.models import Q, QuerySet

from annotation.access import members_of
from annotation.models import Bar, Project, Role, Seat
from annotation.models.queue import OPEN_ENDED
from annotation.queue.eligibility import can_work_at
from annotation.queue.seats import unpack_rivals
from annotation.stages.base import STAGES
from annotation.stages.on_demand import Errand


def stranded_seats(project: Project) -> QuerySet[Seat]:
    """Seats on offer for which each member lacks the role or language, is on the subject already,
    or is barred from it."""
    members = members_of(project)

    def takers(stage: str, language: str, rivals: int) -> set[int]:
        return {
            one.user.pk
            for one in members
            if can_work_at(one, STAGES[stage], language) and one.is_admitted_to(STAGES[stage])
        } - unpack_rivals(rivals)

    # Any admin can do a lead's work, and an open-ended subject is never short of answers.
    optional = [*OPEN_ENDED, *(stage.name for stage in STAGES.values() if stage.role == Role.LEAD)]
    offered = project.seats.filter(on_offer=True).exclude(stage__in=optional)
    unstaffed = defaultdict(list)
    for stage, language, rivals in offered.values_list("stage", "language", "rivals").distinct():
        if not takers(stage, language, rivals):
            unstaffed[stage, language].append(rivals)

    barred = defaultdict(set)
    with_bars = offered.filter(subject__in=Bar.objects.values("subject"))
    for seat, user, barred_at, stage, language, rivals in with_bars.values_list(
        "pk", "subject__bars__user", "subject__bars__stage", "stage", "language", "rivals"
    ):
        if barred_at in ("", stage):
            barred[seat, (stage, language, rivals)].add(user)

    stranded = Q(
        pk__in=[seat for (seat, group), users in barred.items() if takers(*group) <= users]
    )
    for (stage, language), each in unstaffed.items():
        stranded |= Q(stage=stage, language=language, rivals__in=each)
    for errand in STAGES.values():
        if isinstance(errand, Errand):
            stranded |= Q(pk__in=errand.stranded(project))
    return offered.filter(stranded)
