"""What disputes and gold are made of. Figures and selections of images read rows alike, here."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from django.db.models import QuerySet

from adjudication.models import Dispute, Gold
from adjudication.releasable import held_ids
from adjudication.stats.agreement import reported
from annotation.models import Project
from twinread.balance import Profile, profile_of
from twinread.kinds import Answer, Difference, Kind

Differences = Sequence[dict[str, Any]]
_Key = TypeVar("_Key", bound=Hashable)


class Occurrences(NamedTuple):
    times: int
    images: int


def tally(of_each_image: Iterable[Sequence[_Key]]) -> dict[_Key, Occurrences]:
    """The commonest first."""
    times, images = Counter[_Key](), Counter[_Key]()
    for keys in of_each_image:
        for key in set(keys):
            times[key] += keys.count(key)
            images[key] += 1
    ranked = sorted(times.items(), key=lambda one: (-one[1], str(one[0])))
    return {key: Occurrences(count, images[key]) for key, count in ranked}


def causes_in(differences: Differences) -> list[str]:
    return [cause for difference in differences for cause in difference["causes"]]


def labels_at_stake(kind: Kind, differences: Differences) -> list[str]:
    """For each difference, the labels on either side of it."""
    sides = (d.a_parts() + d.b_parts() for d in (Difference(**row) for row in differences))
    return [
        label
        for parts in sides
        for label in sorted({label for part in parts for label in kind.labels_of(part)})
    ]


def labels_in(kind: Kind, answer: Answer) -> list[str]:
    return [label for part in answer[kind.field] for label in kind.labels_of(part)]


def disputes_of(project: Project) -> QuerySet[Dispute]:
    return Dispute.objects.filter(comparison__in=reported(project))


def gold_of(project: Project) -> QuerySet[Gold]:
    """What a release would hold now."""
    return Gold.objects.current().filter(item__project=project).exclude(item__in=held_ids(project))


def causes_of_disputes(project: Project) -> dict[str, Occurrences]:
    disputes = disputes_of(project).values_list("differences", flat=True)
    return tally(map(causes_in, disputes.iterator()))


def labels_by_language(project: Project) -> dict[tuple[str, str], Occurrences]:
    kind, golds = project.kind, gold_of(project).values_list("item__language", "body")
    return tally(
        [(label, language) for label in labels_in(kind, body)]
        for language, body in golds.iterator()
    )


def profiles_of(project: Project) -> Iterator[tuple[str, Profile]]:
    """Each gold image's key, and what targets ask of it."""
    golds = gold_of(project).values_list("item__key", "item__language", "body")
    return ((key, profile_of(project.kind, tag, body)) for key, tag, body in golds.iterator())
