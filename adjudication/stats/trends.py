"""Agreement in each round, and under each version of the guidelines."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import F, Value

from adjudication.stats.agreement import records_by, reported
from annotation.models import Project
from twinread.agreement import Record, measure

Report = Mapping[str, Any]
"""An agreement report, as docs/methods/agreement.md describes it."""


class Repeat(NamedTuple):
    """A later round, beside the first on the same images, since a lead chose those."""

    round: int
    report: Report
    before: Report


def headline(project: Project, records: Sequence[Record]) -> Report:
    return measure(project.kind, project.taxonomy, records, breakdowns=False)


def by_round(project: Project) -> list[Repeat]:
    if project.latest_round == 1:
        return []
    later, repeats = project.comparisons.exclude(round=1), []
    for number, records in sorted(records_by(later, F("round")).items()):
        same = reported(project).filter(item__in=later.filter(round=number).values("item"))
        before = records_by(same, Value(0))[0]
        repeats.append(Repeat(number, headline(project, records), headline(project, before)))
    return repeats


def by_guideline(project: Project) -> dict[int, Report]:
    """Within the first round. Empty unless there are two versions to compare."""
    found = (
        records_by(reported(project), F("guideline_version")) if project.guideline_version else {}
    )
    return {v: headline(project, found[v]) for v in sorted(found)} if len(found) > 1 else {}
