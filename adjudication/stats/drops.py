"""What a project that drops its differences has lost."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from adjudication.models import Comparison, Dispute
from adjudication.stats.blocks import Row, Source
from adjudication.stats.tallies import Occurrences, add_tallies, causes_in, labels_at_stake, tally
from annotation.models import Project


class Drops(NamedTuple):
    """Dropped differences. One counts under each of its causes, and each label on either side."""

    differences: int
    by_cause: dict[str, int]
    by_label: dict[str, int]


class Losses(NamedTuple):
    """The counts of `Drops`, each with the number of images that it was on."""

    differences: int
    by_cause: dict[str, Occurrences]
    by_label: dict[str, Occurrences]


def add_losses(parts: Sequence[Losses]) -> Losses:
    return Losses(
        sum(part.differences for part in parts),
        add_tallies(part.by_cause for part in parts),
        add_tallies(part.by_label for part in parts),
    )


def drops_of(project: Project) -> Drops:
    total, by_cause, by_label = LOSSES.summarise_all(project)
    return Drops(total, _times(by_cause), _times(by_label))


def _times(found: dict[str, Occurrences]) -> dict[str, int]:
    return {key: found[key].times for key in sorted(found)}


def _dropped_disputes(project: Project) -> QuerySet[Dispute]:
    disputes = Dispute.objects.filter(comparison__project=project, dropped=True)
    if project.latest_round > 1:  # What a later round has compared again is not lost.
        later = {"item": OuterRef("comparison__item"), "round__gt": OuterRef("comparison__round")}
        disputes = disputes.exclude(Exists(Comparison.objects.filter(**later)))
    return disputes


def _count_losses(project: Project, rows: Iterable[Row]) -> Losses:
    total, causes, labels = 0, [], []
    for (differences,) in rows:
        total += len(differences)
        causes.append(causes_in(differences))
        labels.append(labels_at_stake(project.kind, differences))
    return Losses(total, tally(causes), tally(labels))


LOSSES = Source(
    "losses",
    rows=_dropped_disputes,
    position="comparison_id",
    ids=(
        *("comparison_id", "comparison__rules_version"),
        *("comparison__answer_a_id", "comparison__answer_b_id"),
    ),
    columns=("differences",),
    summarise=_count_losses,
)
