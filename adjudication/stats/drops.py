"""What a project that drops its differences has lost."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef

from adjudication.models import Comparison, Dispute
from adjudication.stats.tallies import Occurrences, causes_in, labels_at_stake, tally
from annotation.models import Project


class Drops(NamedTuple):
    """Dropped differences. One counts under each of its causes, and each label on either side."""

    differences: int
    by_cause: dict[str, int]
    by_label: dict[str, int]


class Losses(NamedTuple):
    """The same, with the number of images that each was on."""

    differences: int
    by_cause: dict[str, Occurrences]
    by_label: dict[str, Occurrences]


def losses_of(project: Project) -> Losses:
    total, causes, labels = 0, [], []
    disputes = Dispute.objects.filter(comparison__project=project, dropped=True)
    if project.latest_round > 1:  # What a later round has compared again is not lost.
        later = {"item": OuterRef("comparison__item"), "round__gt": OuterRef("comparison__round")}
        disputes = disputes.exclude(Exists(Comparison.objects.filter(**later)))
    for differences in disputes.values_list("differences", flat=True).iterator():
        total += len(differences)
        causes.append(causes_in(differences))
        labels.append(labels_at_stake(project.kind, differences))
    return Losses(total, tally(causes), tally(labels))


def drops_of(project: Project) -> Drops:
    total, by_cause, by_label = losses_of(project)
    return Drops(total, _times(by_cause), _times(by_label))


def _times(found: dict[str, Occurrences]) -> dict[str, int]:
    return {key: found[key].times for key in sorted(found)}
