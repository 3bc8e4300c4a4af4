"""Agreement and time with and without model suggestions."""

from collections.abc import Iterable, Sequence
from math import nan
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from adjudication.stats.agreement import Compared, Measure, Report
from adjudication.stats.blocks import Row, Source
from annotation.models import Project, Seat
from annotation.stages.annotate import Annotate
from twinread.intervals import median_interval

ASSISTED, CONTROL, OTHER = "assisted", "control", "other"
_ANSWER = np.dtype([("item", "i8"), (ASSISTED, "?"), (CONTROL, "?"), ("seconds", "f8")])


class Group(NamedTuple):
    """The images with an assisted answer, those in the random tenth, or the rest."""

    name: str
    report: Report
    seconds: Report
    """The median active time of an answer. With suggestions, only the assisted answers count."""


def compare_groups(
    blocks: Sequence[NDArray[np.void]], reported: Compared, measure: Measure
) -> list[Group]:
    """Return the groups for the blocks of `FIRST_ANSWERS`, or none if no answer was assisted."""
    answers = np.concatenate(blocks, dtype=_ANSWER)
    if not answers[ASSISTED].any():
        return []
    assisted, control = (answers["item"][answers[name]] for name in (ASSISTED, CONTROL))
    other = np.setdiff1d(answers["item"], np.concatenate([assisted, control]))
    groups = []
    for name, items in ((ASSISTED, assisted), (CONTROL, control), (OTHER, other)):
        timed = answers[ASSISTED] if name == ASSISTED else np.isin(answers["item"], items)
        records = reported.records.take(np.isin(reported.facts["item"], items))
        report = measure(f"suggestions/{name}", records)
        groups.append(Group(name, report, _median(answers["seconds"][timed])))
    return groups


def _median(seconds: NDArray[np.float64]) -> Report:
    if not len(known := seconds[~np.isnan(seconds)]):
        return {"value": None, "n": 0}
    low, high = median_interval(known) or (None, None)
    return {"value": float(np.median(known)), "low": low, "high": high, "n": len(known)}


def _first_answers(project: Project) -> QuerySet[Seat]:
    """Return the answered seats of the first round, if the project has had suggestions."""
    seats = project.seats.filter(
        stage=Annotate.name, answer__isnull=False, subject__round=1, subject__item__piloted=False
    )
    return seats if project.items.filter(suggestion__isnull=False).exists() else seats.none()


def _summarise(project: Project, rows: Iterable[Row]) -> NDArray[np.void]:
    answers = [
        (item, assisted, bool(control), nan if seconds is None else seconds)
        for item, assisted, control, seconds in rows
    ]
    return np.array(answers, _ANSWER)


FIRST_ANSWERS = Source(
    "first-answers",
    rows=_first_answers,
    position="answer_id",
    ids=("answer_id", "subject__item__suggestion__item_id"),
    columns=(
        *("subject__item_id", "answer__assignment__has_suggestion"),
        *("subject__item__suggestion__is_control", "answer__seconds"),
    ),
    summarise=_summarise,
)
