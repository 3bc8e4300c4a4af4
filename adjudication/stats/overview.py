"""Every figure of the dashboard that depends on all of a project's answers or gold."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone

from adjudication.models import Comparison
from adjudication.rechecks import SecondLook
from adjudication.stats import tallies, trends, weak_spots
from adjudication.stats.agreement import (
    COMPARISONS,
    Compared,
    Report,
    count_outdated,
    piloted_ids,
    stored_reports,
    with_outdated_note,
)
from adjudication.stats.assistance import FIRST_ANSWERS, Group, compare_groups
from adjudication.stats.drops import LOSSES, Losses, add_losses
from adjudication.stats.effort import ANSWERS, Effort, Volume, effort_of
from adjudication.stats.tallies import DISPUTES, GOLD, add_counters, add_tallies
from adjudication.stats.trends import Period, Repeat
from annotation.models import Answer, Project
from annotation.stages.annotate import Annotate
from annotation.stages.base import STAGES
from twinread.agreement import EncodedRecords, Record
from twinread.balance import Profile
from twinread.intervals import wilson

_SOURCES = (COMPARISONS, ANSWERS, DISPUTES, LOSSES, GOLD, FIRST_ANSWERS)
_STEPS = 4


class Annotator(NamedTuple):
    name: str
    volume: Volume
    report: Report
    """Agreement and κ on the images that they shared with anybody."""
    upheld: Report
    """The share of decided differences in which the gold has what they said."""


@dataclass(frozen=True)
class Overview:
    made_at: datetime
    inputs: object
    """Checksums of everything that the figures were computed from."""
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
    assistance: Sequence[Group] = ()


def compute_overview(
    project: Project,
    earlier: Overview | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Overview:
    """Return the current figures, reading only the rows that have changed since the last call.

    If nothing that `earlier` was computed from has changed, it is returned.
    """
    now, checksums = timezone.now(), {source.name: source.checksums(project) for source in _SOURCES}
    revised = uncounted_revisions(project).values("assignment__subject__item").distinct().count()
    outdated = count_outdated(project)
    inputs = (
        checksums,
        revised,
        outdated,
        sorted(piloted_ids(project)),
        calendar_and_taxonomy(project),
    )
    if earlier and earlier.inputs == inputs:
        return earlier

    compared = Compared.join(COMPARISONS.summaries(project, checksums[COMPARISONS.name]))
    on_progress(1, _STEPS)
    effort = effort_of(ANSWERS.summaries(project, checksums[ANSWERS.name]), now)
    on_progress(2, _STEPS)
    disputes = DISPUTES.summaries(project, checksums[DISPUTES.name])
    losses = LOSSES.summaries(project, checksums[LOSSES.name])
    gold = GOLD.summaries(project, checksums[GOLD.name])
    first_answers = FIRST_ANSWERS.summaries(project, checksums[FIRST_ANSWERS.name])
    on_progress(3, _STEPS)

    reported = compared.reported(project)
    merged = reported.records.merged()[0]
    outcomes = _group_outcomes(merged)
    upheld = add_counters(part.upheld for part in disputes)
    decided = add_counters(part.decided for part in disputes)
    with stored_reports(project) as measure_part:
        report = measure_part("all", reported.records, breakdowns=True)
        return Overview(
            made_at=now,
            inputs=inputs,
            report=with_outdated_note(report, outdated),
            periods=trends.by_period(reported, now, measure_part),
            rounds=trends.by_round(project, compared, measure_part),
            guidelines=trends.by_guideline(reported, measure_part),
            effort=effort,
            annotators=[
                Annotator(
                    name,
                    volume,
                    measure_part(f"annotator/{name}", _shared_by(name, merged)),
                    proportion(upheld[name], decided[name]),
                )
                for name, volume in effort.volumes[Annotate.name].items()
            ],
            causes=add_tallies(part.causes for part in disputes),
            losses=add_losses(losses),
            gold_labels=add_tallies(part.labels for part in gold),
            profiles=add_counters(part.profiles for part in gold),
            imported=sum(part.imported for part in gold),
            piloted=int((compared.facts["round"] == 1).sum()) - len(reported.facts),
            uncounted=revised,
            weak_annotators=weak_spots.weak_annotators(outcomes),
            weak_languages=weak_spots.weak_languages(outcomes),
            weak_labels=weak_spots.weak_labels(report),
            assistance=compare_groups(first_answers, reported, measure_part),
        )


def calendar_and_taxonomy(project: Project) -> object:
    """Return what the figures depend on, apart from rows."""
    return timezone.localdate(), timezone.get_current_timezone_name(), project.taxonomy_json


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


def _shared_by(name: str, records: EncodedRecords) -> EncodedRecords:
    index = records.names.index(name) if name in records.names else -1
    return records.take((records.raters == index).any(axis=1))


def _group_outcomes(records: EncodedRecords) -> list[Record]:
    """Return one record for each pair of annotators, language and outcome, with its count."""
    names, languages = records.names, records.languages
    if not names:
        return []
    shape = len(names), len(names), len(languages), 2
    keys = np.ravel_multi_index(
        (*records.raters.T, records.language, records.outcomes[:, 1]), shape
    )
    distinct, group = np.unique(keys, return_inverse=True)
    counts = np.bincount(group, records.outcomes[:, 0]).astype(int)
    groups = np.column_stack([*np.unravel_index(distinct, shape), counts]).tolist()
    return [
        Record((names[a], names[b]), languages[language], bool(agreed), True, [], {}, times)
        for a, b, language, agreed, times in groups
    ]
