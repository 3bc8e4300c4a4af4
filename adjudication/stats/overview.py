"""Every figure that takes reading all of a project's rows, kept until the next answer or gold."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from django.core.cache import cache
from django.db.models import Count, Max, Min, QuerySet
from django.utils import timezone

from adjudication.models import Comparison, Gold
from adjudication.rechecks import SecondLook
from adjudication.releasable import held_ids
from adjudication.stats import tallies, weak_spots
from adjudication.stats.agreement import records_between, reported
from adjudication.stats.drops import Losses, losses_of
from adjudication.stats.effort import Effort, Volume, effort_of
from adjudication.stats.progress import count_states
from adjudication.stats.trends import Repeat, Report, by_guideline, by_round, headline
from annotation.models import Answer, Item, ItemEvent, Project
from annotation.stages.annotate import Annotate
from annotation.stages.base import STAGES
from twinread.agreement import measure
from twinread.balance import Profile
from twinread.intervals import wilson

MOST_IMAGES_AT_ONCE = 500
"""Up to so many answered images, a page waits for new figures. Beyond, it shows the last ones."""
_FEWEST_PERIODS, _MOST_PERIODS = 4, 16
_IMAGES_A_PERIOD = 15
_LENGTHS = [
    *(timedelta(hours=hours) for hours in (1, 3, 6, 12)),
    *(timedelta(days=days) for days in (1, 2, 3, 7, 14, 28, 91, 364)),
]
_KEPT_FOR = 30 * 24 * 60 * 60
_SECONDS_BETWEEN = 60
_LAYOUT = 3
"""Raise it when `Overview` or a figure's definition changes,
so that no overview from before an upgrade is shown."""


class Period(NamedTuple):
    start: datetime
    end: datetime
    report: Report


class Annotator(NamedTuple):
    name: str
    volume: Volume
    report: Report
    """Over the images that they shared with anybody."""
    upheld: Report
    """The share of decided differences in which the gold has what they said."""


@dataclass(frozen=True)
class Overview:
    made_at: datetime
    stamp: tuple[object, ...]
    report: Report
    periods: list[Period]
    rounds: list[Repeat]
    guidelines: dict[int, Report]
    effort: Effort
    annotators: list[Annotator]
    causes: dict[str, tallies.Occurrences]
    losses: Losses
    gold_labels: dict[tuple[str, str], tallies.Occurrences]
    profiles: Counter[Profile]
    imported: int
    """Images whose gold is as it was imported."""
    piloted: int
    """Compared images that do not count in agreement, because a pilot used them."""
    uncounted: int
    weak_annotators: list[weak_spots.Shortfall]
    weak_languages: list[weak_spots.Shortfall]
    weak_labels: list[weak_spots.Shortfall]


class Standing(NamedTuple):
    states: Counter[str]
    overview: Overview | None
    is_current: bool


def standing_of(project: Project, *, wait: bool) -> Standing:
    """Without `wait`, a large project's overview may be an earlier one, or None."""
    states, key = count_states(project), _key(project)
    stamp = _stamp(project, states)
    overview: Overview | None = cache.get(key, version=_LAYOUT)
    if overview and overview.stamp == stamp:
        return Standing(states, overview, is_current=True)
    answered = states.total() - sum(
        states[state] for state in (Item.State.NEW, *Item.NOT_FOR_ANNOTATION)
    )
    if not wait and answered > MOST_IMAGES_AT_ONCE:
        return Standing(states, overview, is_current=False)
    overview = _add_up(project, stamp)
    cache.set(key, overview, _KEPT_FOR, version=_LAYOUT)
    return Standing(states, overview, is_current=True)


def last_standing(project: Project) -> Standing:
    """As the dashboard last showed it. Only if it never has are the figures added up now."""
    standing = standing_of(project, wait=False)
    return standing if standing.overview else standing_of(project, wait=True)


def claim_adding_up(project: Project) -> bool:
    """True once a minute at most, so that reloading a large project's page cannot busy the site."""
    return cache.add(f"{_key(project)}/claimed", True, _SECONDS_BETWEEN)


def proportion(hits: int, n: int) -> Report:
    if not n:
        return {"value": None, "n": 0}
    low, high = wilson(hits, n)
    return {"value": hits / n, "low": low, "high": high, "n": n}


def piloted_comparisons(project: Project) -> QuerySet[Comparison]:
    """Return the first comparisons that `reported` leaves out."""
    return project.comparisons.filter(round=1, item__in=project.items.filter(piloted=True))


def uncounted_revisions(project: Project) -> QuerySet[Answer]:
    """Return the revisions that earlier versions kept without counting, if they bear on gold."""
    stages = [s.name for s in STAGES.values() if not s.occasional or isinstance(s, SecondLook)]
    return Answer.objects.filter(
        assignment__stage__in=stages,
        assignment__project=project,
        assignment__subject__item__excluded=False,
        outcome=Answer.Outcome.UNCOUNTED,
    )


def _key(project: Project) -> str:
    """The time tells it from a project with the same id in a database that was replaced."""
    return f"overview/{project.pk}/{project.created_at.timestamp()}"


def _stamp(project: Project, states: Counter[str]) -> tuple[object, ...]:
    """It differs whenever a figure could. The newest ids are the site's, which take no search."""
    newest = [model.objects.aggregate(id=Max("pk"))["id"] for model in (Answer, Gold, ItemEvent)]
    return (
        *newest,
        sorted(states.items()),
        hash(tuple(sorted(held_ids(project)))),
        project.taxonomy_json,
        timezone.localdate(),
    )


def _add_up(project: Project, stamp: tuple[object, ...]) -> Overview:
    now = timezone.now()
    edges = _edges_of_periods(project, now)
    by_period = records_between(project, edges[1:-1])
    records = list(chain.from_iterable(by_period.values()))
    report = measure(project.kind, project.taxonomy, records)
    effort, upheld = effort_of(project, now), _upheld(project)
    theirs = defaultdict(list)
    for record in records:
        for name in record.raters:
            theirs[name].append(record)
    return Overview(
        made_at=now,
        stamp=stamp,
        report=report,
        periods=[
            Period(edges[place], edges[place + 1], headline(project, by_period[place]))
            for place in range(len(edges) - 1)
        ],
        rounds=by_round(project),
        guidelines=by_guideline(project),
        effort=effort,
        annotators=[
            Annotator(
                name, volume, headline(project, theirs[name]), upheld.get(name, proportion(0, 0))
            )
            for name, volume in effort.volumes[Annotate.name].items()
        ],
        causes=tallies.causes_of_disputes(project),
        losses=losses_of(project),
        gold_labels=tallies.labels_by_language(project),
        profiles=Counter(profile for _key, profile in tallies.profiles_of(project)),
        imported=tallies.gold_of(project).filter(decided_by=Gold.DecidedBy.IMPORTED).count(),
        piloted=piloted_comparisons(project).count(),
        uncounted=uncounted_revisions(project)
        .values("assignment__subject__item")
        .distinct()
        .count(),
        weak_annotators=weak_spots.weak_annotators(records),
        weak_languages=weak_spots.weak_languages(records),
        weak_labels=weak_spots.weak_labels(report),
    )


def _edges_of_periods(project: Project, now: datetime) -> list[datetime]:
    """Periods as short as they can be while each holds enough images to mean something."""
    span = reported(project).aggregate(
        first=Min("compared_at"), last=Max("compared_at"), images=Count("*")
    )
    first, last = (timezone.localtime(span[end] or now) for end in ("first", "last"))
    most = min(max(span["images"] // _IMAGES_A_PERIOD, _FEWEST_PERIODS), _MOST_PERIODS)
    midnight = first.replace(hour=0, minute=0, second=0, microsecond=0)
    for length in _LENGTHS:
        start = midnight + (first - midnight) // length * length
        if (last - start) // length < most:
            break
    edges = [start + place * length for place in range((last - start) // length + 2)]
    # A period that has only just begun would end the trend with a leap, so it joins the one before.
    latest = reported(project).filter(compared_at__gte=edges[-2])
    if len(edges) > 3 and latest.count() < _IMAGES_A_PERIOD / 2:
        del edges[-2]
    return edges


def _upheld(project: Project) -> dict[str, Report]:
    won, decided = Counter[str](), Counter[str]()
    disputes = tallies.disputes_of(project).filter(decision__isnull=False)
    rows = disputes.values_list(
        *("comparison__annotator_a__username", "comparison__annotator_b__username"),
        *("sided_with_a", "sided_with_b", "differences"),
    )
    for a, b, for_a, for_b, differences in rows.iterator():
        won.update({a: for_a, b: for_b})
        decided.update({a: len(differences), b: len(differences)})
    return {name: proportion(won[name], n) for name, n in decided.items()}
