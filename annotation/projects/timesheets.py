"""The tasks that each person finished on each day, and their active time.

docs/guides/recruit.md states the method.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, time

from django.db.models import Count, Exists, Max, Min, OuterRef, Q, Sum
from django.db.models.functions import TruncDate
from django.utils import timezone

from accounts.models import User
from annotation.models import Answer, Project
from annotation.projects.recruiting import participant_ids


@dataclass
class Entry:
    """One person's work on one day, or in a whole period."""

    name: str
    participant_id: str
    day: date | None
    first_at: datetime
    last_at: datetime
    tasks: Counter[str] = field(default_factory=Counter)
    """By the stage's name."""
    seconds: float = 0
    untimed: int = 0
    """How many of the tasks were sent without a time."""

    def add(self, other: "Entry") -> None:
        self.first_at = min(self.first_at, other.first_at)
        self.last_at = max(self.last_at, other.last_at)
        self.tasks.update(other.tasks)
        self.seconds += other.seconds
        self.untimed += other.untimed


def daily_entries(
    project: Project, start: date | None = None, end: date | None = None
) -> list[Entry]:
    """Return an entry for each person and day from `start` to `end`, the latest day first."""
    answers = Answer.objects.filter(assignment__project=project, imported=False)
    if start:
        answers = answers.filter(created_at__gte=_at(start, time.min))
    if end:
        answers = answers.filter(created_at__lte=_at(end, time.max))
    siblings = Answer.objects.filter(assignment=OuterRef("assignment"), imported=False)
    counted, refused = Q(outcome=Answer.Outcome.COUNTED), Q(outcome=Answer.Outcome.LATE)
    finishes_task = counted & ~Q(Exists(siblings.filter(counted, pk__lt=OuterRef("pk"))))
    # The page's clock keeps running after a refusal, so the next answer includes that time.
    is_resent = refused & Exists(siblings.filter(pk__gt=OuterRef("pk")))
    groups = answers.values_list("assignment__holder", "assignment__stage", TruncDate("created_at"))
    rows = list(
        groups.annotate(
            first_at=Min("created_at"),
            last_at=Max("created_at"),
            tasks=Count("pk", filter=finishes_task),
            active=Sum("seconds", filter=~is_resent, default=0),
            untimed=Count("pk", filter=Q(seconds=None) & finishes_task),
        )
    )
    names = dict(User.objects.filter(pk__in={row[0] for row in rows}).values_list("pk", "username"))
    ids = participant_ids(project)
    entries = _merge(
        Entry(names[user], ids.get(user, ""), day, first, last, Counter({stage: tasks}), *timing)
        for user, stage, day, first, last, tasks, *timing in rows
    )
    return sorted(entries, key=lambda entry: entry.day or date.min, reverse=True)


def totals(entries: Iterable[Entry]) -> list[Entry]:
    """Return one entry for each person."""
    return _merge(entries, by_day=False)


def _merge(entries: Iterable[Entry], *, by_day: bool = True) -> list[Entry]:
    """Add up the entries of the same person and day, and return them in order of name."""
    merged: dict[tuple[str, date | None], Entry] = {}
    for entry in entries:
        day = entry.day if by_day else None
        empty = Entry(entry.name, entry.participant_id, day, entry.first_at, entry.last_at)
        merged.setdefault((entry.name, day), empty).add(entry)
    return sorted(merged.values(), key=lambda entry: entry.name.casefold())


def _at(day: date, moment: time) -> datetime:
    return timezone.make_aware(datetime.combine(day, moment))
