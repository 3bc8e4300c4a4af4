"""A project's agreement, from its stored comparisons."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from adjudication.models import Comparison
from adjudication.recomparing import outdated_comparisons
from adjudication.stats.blocks import Row, Source
from adjudication.stored_results import ResultGroup
from annotation.models import Project
from twinread.agreement import EncodedRecords, Record, measure
from twinread.errors import Message

Report = Mapping[str, Any]
"""An agreement report, as docs/methods/agreement.md describes it."""

_FACTS = np.dtype([("item", "i8"), ("round", "i4"), ("guideline_version", "i4"), ("time", "f8")])


class Measure(Protocol):
    """Returns the report on some records. `name` says which part of the project they are."""

    def __call__(self, name: str, records: EncodedRecords, breakdowns: bool = False) -> Report: ...


@dataclass(frozen=True)
class Compared:
    """Comparisons as arrays."""

    records: EncodedRecords
    facts: NDArray[np.void]
    """Each one's `item`, `round`, `guideline_version`, and `time` as a timestamp."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        records = EncodedRecords.join([part.records for part in parts])
        return cls(records, np.concatenate([part.facts for part in parts], dtype=_FACTS))

    def reported(self, project: Project) -> Self:
        """Return the same selection as `reported`."""
        piloted = np.isin(self.facts["item"], list(piloted_ids(project)))
        chosen = (self.facts["round"] == 1) & ~piloted
        return type(self)(self.records.take(chosen), self.facts[chosen])


def reported(project: Project) -> QuerySet[Comparison]:
    """Return the comparisons that count in the project's agreement.

    Later rounds take chosen images, and the team has discussed the images of a pilot.
    """
    return current_comparisons(project).filter(round=1).exclude(item__in=piloted_ids(project))


def current_comparisons(project: Project) -> QuerySet[Comparison]:
    """Return the comparisons with the project's tolerances: all, unless those are being changed."""
    return project.comparisons.filter(rules_version=project.rules_version)


def piloted_ids(project: Project) -> QuerySet[Any, int]:
    return project.items.filter(piloted=True).values_list("pk", flat=True)


def agreement_of(project: Project) -> dict[str, Any]:
    """Return the project's current agreement report. Only changed comparisons are read."""
    compared = Compared.join(COMPARISONS.summaries(project, COMPARISONS.checksums(project)))
    with stored_reports(project) as measure_part:
        report = measure_part("all", compared.reported(project).records, breakdowns=True)
    return dict(with_outdated_note(report, count_outdated(project)))


def count_outdated(project: Project) -> int:
    """Count the comparisons that `reported` leaves out until a change of tolerances is finished."""
    if not project.rules_version:
        return 0
    outdated = outdated_comparisons(project).filter(round=1)
    return outdated.exclude(item__in=piloted_ids(project)).count()


def with_outdated_note(report: Report, outdated: int) -> Report:
    if not outdated:
        return report
    note = Message(
        "A change of tolerances is unfinished. These figures leave out the images that have not "
        "been compared again: %(count)s.",
        count=f"{outdated:,}",
    )
    return {**report, "notes": [note, *report["notes"]]}


@contextmanager
def stored_reports(project: Project) -> Iterator[Measure]:
    """Yield a `Measure` that reuses a part's stored report if its records are unchanged."""
    group = ResultGroup[tuple[object, Report]](project, "reports")
    stored, new = group.load(), {}

    def measure_part(name: str, records: EncodedRecords, breakdowns: bool = False) -> Report:
        inputs = records.digest(), project.taxonomy_json, breakdowns
        if name not in stored or stored[name][0] != inputs:
            report = measure(project.kind, project.taxonomy, records, breakdowns=breakdowns)
            stored[name] = new[name] = inputs, report
        return stored[name][1]

    yield measure_part
    group.save(new)


def _summarise(project: Project, rows: Iterable[Row]) -> Compared:
    facts = []

    def records() -> Iterator[Record]:
        for item, round, version, time, a, b, language, agreed, marked, *terms in rows:
            facts.append((item, round, version, time.timestamp()))
            ratings, counts, units = terms
            yield Record((a, b), language, agreed, marked, ratings, counts, units=units)

    encoded = EncodedRecords.of(project.kind, records())
    return Compared(encoded, np.array(facts, _FACTS))


COMPARISONS = Source(
    "comparisons",
    rows=current_comparisons,
    position="subject_id",
    ids=(
        *("subject_id", "answer_a_id", "answer_b_id"),
        *("annotator_a_id", "annotator_b_id", "rules_version"),
    ),
    text="language",
    columns=(
        *("item_id", "round", "guideline_version", "compared_at"),
        *("annotator_a__username", "annotator_b__username", "language"),
        *("agreed", "marked", "ratings", "counts", "units"),
    ),
    summarise=_summarise,
)
