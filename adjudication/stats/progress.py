"""How far a project is, and when it will finish at its present pace."""

from collections import Counter
from datetime import date, timedelta
from math import ceil
from typing import NamedTuple

from django.db.models import Count, QuerySet

from adjudication.disputes import Adjudicate
from adjudication.releasable import Hold, held_items
from adjudication.stats.effort import Effort
from annotation.models import Item, Project, Seat
from annotation.stages.annotate import BLIND_ANSWERS, Annotate
from annotation.stages.screening import Screen
from twinread.balance import Profile

MAX_FORECAST = timedelta(days=3650)


class Workload(NamedTuple):
    """The numbers of answers given and still needed at one stage."""

    stage: str
    done: int
    left: int
    per_day: float


def count_states(project: Project) -> Counter[str]:
    """Count images by state, so that `Item.State.GOLD` counts those that can be released.

    Other gold counts under its `Hold`, and so does an excluded image in any state.
    """
    states = Counter(dict(project.items.values_list("state").annotate(Count("pk"))))
    for state, hold, n in held_items(project).values_list("state", "status").annotate(Count("pk")):
        if hold == Hold.EXCLUDED or state == Item.State.GOLD:
            states[state] -= n
            states[hold] += n
    return +states


def count_unfinished(project: Project) -> Counter[Profile]:
    """Count the kept images without gold, by language and by their screener's likely label."""
    waiting = project.items.filter(state__in=Item.UNFINISHED, excluded=False)
    guesses = waiting.values_list("language", "likely_label").annotate(Count("pk"))
    return Counter(
        {
            Profile(tag, frozenset([label] if label else []), bool(label)): images
            for tag, label, images in guesses
        }
    )


def unanswered_repeats(project: Project) -> QuerySet[Seat]:
    """Return the unanswered annotation seats of the rounds after the first."""
    return project.seats.filter(
        stage=Annotate.name, answer=None, subject__round__gt=1, subject__item__excluded=False
    )


def workloads(
    project: Project, states: Counter[str], effort: Effort, agreement: float | None
) -> list[Workload]:
    """Estimate each stage's work, if images are kept and disputed as often as they were so far."""
    new, started, left = states[Item.State.NEW], states[Item.State.STARTED], {}
    if candidates := states[Item.State.CANDIDATE]:
        screened, left[Screen.name] = states.total() - candidates, candidates
        new += round(candidates * (1 - states[Item.State.REJECTED] / max(screened, 1)))
    left[Annotate.name] = BLIND_ANSWERS * new + started
    if project.latest_round > 1:
        left[Annotate.name] += unanswered_repeats(project).count()
    disputed = states[Item.State.DISPUTED] + states[Hold.SENT_BACK]
    if project.on_disagreement == Project.OnDisagreement.ADJUDICATE:
        coming = 0 if agreement is None else round((new + started) * (1 - agreement))
        left[Adjudicate.name] = disputed + coming
    elif disputed:
        left[Adjudicate.name] = disputed
    return [
        Workload(
            stage,
            sum(volume.answers for volume in effort.volumes[stage].values()),
            left[stage],
            effort.per_day[stage],
        )
        for stage in left
    ]


def expected_finish(loads: list[Workload], today: date) -> date | None:
    """Return when the slowest stage will finish, or None if one with work has no useful pace."""
    waiting = [load for load in loads if load.left]
    if any(load.left > load.per_day * MAX_FORECAST.days for load in waiting):
        return None
    return today + timedelta(ceil(max((load.left / load.per_day for load in waiting), default=0)))
