"""Who has answered how much, how fast, and on which days."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from statistics import median
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from adjudication.disputes import Adjudicate
from annotation.models import Project, Seat
from annotation.stages.annotate import Annotate
from annotation.stages.screening import Screen

STAGES = (Screen.name, Annotate.name, Adjudicate.name)
PACE_WINDOW = timedelta(days=7)
_DAY = timedelta(days=1)


class Volume(NamedTuple):
    answers: int = 0
    seconds: float | None = None
    """The median active time, of those answers that have one."""
    images: int = 0
    """Fewer than the answers, if the person answered an image again in a later round."""


class Effort(NamedTuple):
    """Each by stage. An imported answer adds to a volume, but says nothing of pace."""

    volumes: dict[str, dict[str, Volume]]
    daily: dict[str, Counter[date]]
    per_day: dict[str, float]
    images_by_day: Counter[date]
    """How many images had a blind answer on each day."""


def answered_seats(project: Project) -> QuerySet[Seat]:
    return project.seats.filter(stage__in=STAGES, answer__isnull=False)


def effort_of(project: Project, now: datetime) -> Effort:
    times: dict[str, dict[str, list[float | None]]] = {stage: defaultdict(list) for stage in STAGES}
    moments: dict[str, list[datetime]] = {stage: [] for stage in STAGES}
    images_of_person, images_of_day = defaultdict(set), defaultdict(set)
    seats = answered_seats(project).values_list(
        *("stage", "holder__username", "subject__item"),
        *("answer__seconds", "answer__imported", "answer__created_at"),
    )
    zone = timezone.get_current_timezone()
    for stage, name, item, seconds, imported, moment in seats.iterator():
        times[stage][name].append(seconds)
        images_of_person[stage, name].add(item)
        if not imported:
            moments[stage].append(moment)
            if stage == Annotate.name:
                images_of_day[moment.astimezone(zone).date()].add(item)
    return Effort(
        {
            s: {n: _volume(each, images_of_person[s, n]) for n, each in sorted(times[s].items())}
            for s in STAGES
        },
        {s: Counter(moment.astimezone(zone).date() for moment in moments[s]) for s in STAGES},
        {s: _per_day(moments[s], now) for s in STAGES},
        Counter({day: len(images) for day, images in images_of_day.items()}),
    )


def _volume(times: list[float | None], images: set[int]) -> Volume:
    known = [seconds for seconds in times if seconds is not None]
    return Volume(len(times), median(known) if known else None, len(images))


def _per_day(moments: list[datetime], now: datetime) -> float:
    """Over the window, or since work began. A first hour counts as a day: nobody keeps that up."""
    since = max(min(moments, default=now), now - PACE_WINDOW)
    return sum(moment >= since for moment in moments) / (max(now - since, _DAY) / _DAY)
