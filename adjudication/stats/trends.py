"""Agreement over time, in each round, and under each version of the guidelines."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.utils import timezone
from numpy.typing import NDArray

from adjudication.stats.agreement import COMPARISONS, Compared, Measure, Report, piloted_ids
from annotation.models import Project
from twinread.agreement import EncodedRecords, measure

_MIN_PERIODS, _MAX_PERIODS = 4, 16
_IMAGES_PER_PERIOD = 15
_PERIOD_LENGTHS = [
    *(timedelta(hours=hours) for hours in (1, 3, 6, 12)),
    *(timedelta(days=days) for days in (1, 2, 3, 7, 14, 28, 91, 364)),
]


class Period(NamedTuple):
    start: datetime
    end: datetime
    report: Report


class Repeat(NamedTuple):
    """A later round, beside the first on the same images, since a lead chose those."""

    round: int
    report: Report
    before: Report


def by_period(reported: Compared, now: datetime, measure_part: Measure) -> list[Period]:
    times, periods = reported.facts["time"], []
    edges = _period_edges(times, now)
    period_of = np.searchsorted([edge.timestamp() for edge in edges[1:-1]], times, side="right")
    for index, (start, end) in enumerate(pairwise(edges)):
        report = measure_part(f"period/{index}", reported.records.take(period_of == index))
        periods.append(Period(start, end, report))
    return periods


def by_round(project: Project, compared: Compared, measure_part: Measure) -> list[Repeat]:
    items, rounds, repeats = compared.facts["item"], compared.facts["round"], []
    for number in np.unique(rounds[rounds > 1]).tolist():
        repeated = np.setdiff1d(items[rounds == number], list(piloted_ids(project)))
        first = compared.records.take((rounds == 1) & np.isin(items, repeated))
        report = measure_part(f"round/{number}", compared.records.take(rounds == number))
        repeats.append(Repeat(number, report, measure_part(f"before round/{number}", first)))
    return repeats


def later_rounds(project: Project) -> list[Repeat]:
    """Return `by_round` without storing anything, as a read-only transaction requires."""
    if project.latest_round == 1:
        return []

    def measure_part(name: str, records: EncodedRecords, breakdowns: bool = False) -> Report:
        return measure(project.kind, project.taxonomy, records, breakdowns=breakdowns)

    repeated = project.comparisons.exclude(round=1).values("item")
    source = replace(
        COMPARISONS, rows=lambda _: COMPARISONS.rows(project).filter(item__in=repeated)
    )
    return by_round(project, source.summarise_all(project), measure_part)


def by_guideline(reported: Compared, measure_part: Measure) -> dict[int, Report]:
    """Return a report for each version of the guidelines, or none if only one was used."""
    versions = reported.facts["guideline_version"]
    if len(used := np.unique(versions).tolist()) < 2:
        return {}
    return {v: measure_part(f"guidelines/{v}", reported.records.take(versions == v)) for v in used}


def _period_edges(times: NDArray[np.float64], now: datetime) -> list[datetime]:
    """Return the edges of the shortest periods that each hold enough images to be meaningful."""
    span = (times.min(), times.max()) if len(times) else (now.timestamp(), now.timestamp())
    first, last = (datetime.fromtimestamp(end, timezone.get_current_timezone()) for end in span)
    limit = min(max(len(times) // _IMAGES_PER_PERIOD, _MIN_PERIODS), _MAX_PERIODS)
    midnight = first.replace(hour=0, minute=0, second=0, microsecond=0)
    for length in _PERIOD_LENGTHS:
        start = midnight + (first - midnight) // length * length
        if (last - start) // length < limit:
            break
    edges = [start + index * length for index in range((last - start) // length + 2)]
    # A period that has only just begun would end the trend with a leap, so it joins the one before.
    if len(edges) > 3 and (times >= edges[-2].timestamp()).sum() < _IMAGES_PER_PERIOD / 2:
        del edges[-2]
    return edges
