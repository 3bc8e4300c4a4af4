"""A project's figures of agreement, from its stored comparisons."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from django.db.models import Case, Count, Expression, F, QuerySet, When

from adjudication.models import Comparison
from annotation.models import Project
from twinread.agreement import Record, measure


def reported(project: Project) -> QuerySet[Comparison]:
    """Return the comparisons that count in the project's agreement.

    Later rounds take chosen images, and the team has discussed the images of a pilot.
    """
    piloted = project.items.filter(piloted=True).values("pk")
    return project.comparisons.filter(round=1).exclude(item__in=piloted)


def agreement_of(project: Project) -> dict[str, Any]:
    return measure(project.kind, project.taxonomy, records_between(project, [])[0])


def records_between(project: Project, moments: Sequence[datetime]) -> dict[int, list[Record]]:
    """The reported comparisons, under how many of `moments` they came after."""
    before = [When(compared_at__lt=moment, then=place) for place, moment in enumerate(moments)]
    return records_by(reported(project), Case(*before, default=len(moments)))


def records_by(comparisons: QuerySet[Comparison], key: F | Expression) -> dict[int, list[Record]]:
    """Comparisons as the library counts them. The database groups those that are alike."""
    groups = (
        comparisons.annotate(place=key)
        .values_list(
            *("place", "annotator_a__username", "annotator_b__username", "language"),
            *("agreed", "marked", "ratings", "counts", "units"),
        )
        .annotate(times=Count("*"))
    )
    found = defaultdict(list)
    shared = cache(lambda value: value)  # Ratings and names repeat, and JSON decodes each anew.
    for place, a, b, language, agreed, marked, ratings, counts, units, times in groups.iterator():
        rated = [shared((tuple(first), tuple(second))) for first, second in ratings]
        counted = {shared(name): count for name, count in counts.items()}
        units = [shared(tuple(unit)) for unit in units]
        outcome = agreed, marked, rated, counted
        found[place].append(Record(shared((a, b)), shared(language), *outcome, times, units))
    return found
