"""Counts of the causes in disputes and the labels in gold. Image filters use the same functions."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from django.db.models import QuerySet

from adjudication.models import Dispute, Gold
from adjudication.releasable import held_ids
from adjudication.stats.agreement import piloted_ids
from adjudication.stats.blocks import Row, Source
from annotation.models import Project
from twinread.balance import Profile, profile_of
from twinread.kinds import Answer, Difference, Kind

Differences = Sequence[dict[str, Any]]
_Key = TypeVar("_Key", bound=Hashable)


class Occurrences(NamedTuple):
    times: int
    images: int


class DisputeCounts(NamedTuple):
    causes: dict[str, Occurrences]
    decided: Counter[str]
    """For each annotator, the number of their differences that have been decided."""
    upheld: Counter[str]
    """How many of those were decided their way."""


class GoldCounts(NamedTuple):
    labels: dict[tuple[str, str], Occurrences]
    """By label and language."""
    profiles: Counter[Profile]
    imported: int


def tally(of_each_image: Iterable[Sequence[_Key]]) -> dict[_Key, Occurrences]:
    """Count how often each key occurs, and on how many images. The commonest comes first."""
    times, images = Counter[_Key](), Counter[_Key]()
    for keys in of_each_image:
        for key in set(keys):
            times[key] += keys.count(key)
            images[key] += 1
    return _ranked(times, images)


def add_tallies(tallies: Iterable[Mapping[_Key, Occurrences]]) -> dict[_Key, Occurrences]:
    times, images = Counter[_Key](), Counter[_Key]()
    for part in tallies:
        for key, occurrences in part.items():
            times[key] += occurrences.times
            images[key] += occurrences.images
    return _ranked(times, images)


def add_counters(counters: Iterable[Counter[_Key]]) -> Counter[_Key]:
    total = Counter[_Key]()
    for counter in counters:
        total.update(counter)
    return total


def _ranked(times: Counter[_Key], images: Counter[_Key]) -> dict[_Key, Occurrences]:
    ranked = sorted(times.items(), key=lambda one: (-one[1], str(one[0])))
    return {key: Occurrences(count, images[key]) for key, count in ranked}


def causes_in(differences: Differences) -> list[str]:
    return [cause for difference in differences for cause in difference["causes"]]


def labels_at_stake(kind: Kind, differences: Differences) -> list[str]:
    """Return the labels on either side of each difference."""
    sides = (d.a_parts() + d.b_parts() for d in (Difference(**row) for row in differences))
    return [
        label
        for parts in sides
        for label in sorted({label for part in parts for label in kind.labels_of(part)})
    ]


def labels_in(kind: Kind, answer: Answer) -> list[str]:
    return [label for part in answer[kind.field] for label in kind.labels_of(part)]


def disputes_of(project: Project) -> QuerySet[Dispute]:
    """Return the disputes of the comparisons that count in agreement."""
    first = Dispute.objects.filter(comparison__project=project, comparison__round=1)
    return first.exclude(comparison__item__in=piloted_ids(project))


def gold_of(project: Project) -> QuerySet[Gold]:
    """Return the gold that a release would hold now."""
    return Gold.objects.current().filter(item__project=project).exclude(item__in=held_ids(project))


def causes_of_disputes(project: Project) -> dict[str, Occurrences]:
    disputes = disputes_of(project).values_list("differences", flat=True)
    return tally(map(causes_in, disputes.iterator()))


def profiles_of(project: Project) -> Iterator[tuple[str, Profile]]:
    """Yield each gold image's key, with the properties that targets select on."""
    golds = gold_of(project).values_list("item__key", "item__language", "body")
    return ((key, profile_of(project.kind, tag, body)) for key, tag, body in golds.iterator())


def _count_disputes(project: Project, rows: Iterable[Row]) -> DisputeCounts:
    causes, decided, upheld = [], Counter[str](), Counter[str]()
    for differences, decision, a, b, for_a, for_b in rows:
        causes.append(causes_in(differences))
        if decision:
            decided.update({a: len(differences), b: len(differences)})
            upheld.update({a: for_a, b: for_b})
    return DisputeCounts(tally(causes), decided, upheld)


def _count_gold(project: Project, rows: Iterable[Row]) -> GoldCounts:
    kind, labels, profiles, imported = project.kind, [], Counter[Profile](), 0
    for language, body, decided_by in rows:
        labels.append([(label, language) for label in labels_in(kind, body)])
        profiles[profile_of(kind, language, body)] += 1
        imported += decided_by == Gold.DecidedBy.IMPORTED
    return GoldCounts(tally(labels), profiles, imported)


DISPUTES = Source(
    "disputes",
    rows=disputes_of,
    position="comparison_id",
    ids=(
        *("comparison_id", "decision_id", "comparison__answer_a_id", "comparison__answer_b_id"),
        *("comparison__annotator_a_id", "comparison__annotator_b_id", "comparison__rules_version"),
    ),
    columns=(
        *("differences", "decision_id"),
        *("comparison__annotator_a__username", "comparison__annotator_b__username"),
        *("sided_with_a", "sided_with_b"),
    ),
    summarise=_count_disputes,
)
GOLD = Source(
    "gold",
    rows=gold_of,
    position="id",
    ids=("id",),
    text="item__language",
    columns=("item__language", "body", "decided_by"),
    summarise=_count_gold,
)
