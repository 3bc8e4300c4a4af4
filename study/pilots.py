"""Pilots: trying the guidelines, and the rules of comparison, before anything counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from django.core.cache import cache
from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from annotation.access import Access
from annotation.images.visibility import Audience, visible_to
from annotation.models import Answer, Assignment, Item, ItemEvent, Project, Role, Subject
from annotation.queue.eligibility import holds_seat_filter
from annotation.queue.seats import LockedSubject, lock_all, open_subjects
from annotation.stages.base import Stage
from annotation.stages.on_demand import lock_active_items
from study.models import Pilot
from study.sampling import draw_items
from twinread.agreement import measure_panel
from twinread.errors import InputError, Message
from twinread.kinds import Rules

MAX_IMAGES = 100
_LAYOUT = 2
"""Raise it when `Results` or a figure's definition changes, so that old results are not shown."""
_TRIED: dict[str, Sequence[Any]] = {
    "min_iou": [0.3, 0.5, 0.7],
    "edge_tolerance": [0, 3, 8],
    "text_tolerance": Project.TextTolerance.values,
}


class PilotStage(Stage):
    name = "pilot"
    title = _("Pilot")
    role = Role.ANNOTATOR
    occasional = True

    def restriction_filter(self, access: Access) -> Q:
        return holds_seat_filter(access)

    def answered(self, locked: LockedSubject, answer: Answer) -> None:
        """Do nothing, since a pilot's figures are computed when a lead asks for them."""


class Trial(NamedTuple):
    """The agreement that the pilot would have with one rule changed."""

    rule: str
    value: Any
    is_current: bool
    report: dict[str, Any]


class Image(NamedTuple):
    item_id: int
    answers: int
    agreement: float | None
    """The share of every two answers that agree."""


class Results(NamedTuple):
    report: dict[str, Any]
    trials: list[Trial]
    images: list[Image]


def start(
    project: Project, item_ids: Sequence[int], *, size: int | None = None, by: User | None = None
) -> Pilot:
    """Start a pilot on the images that can be in one, or on `size` of them drawn at random."""
    if min(size or len(item_ids), len(item_ids)) > MAX_IMAGES:
        raise InputError(Message("A pilot has at most %(most)s images.", most=MAX_IMAGES))
    return _start(project, draw_items(_eligible_items(project), item_ids, size or None), by)


@transaction.atomic
def _start(project: Project, item_ids: Sequence[int], by: User | None) -> Pilot:
    version = project.lock().guideline_version
    drawn = _eligible_items(project).filter(pk__in=item_ids)
    if not (items := list(drawn.filter(pk__in=lock_active_items(drawn)).order_by("pk"))):
        raise InputError(
            Message("Each of these images is rejected, flagged, excluded or in an open pilot.")
        )
    number = (project.pilots.aggregate(last=Max("number"))["last"] or 0) + 1
    pilot = project.pilots.create(number=number, guideline_version=version)
    pilot.subjects.set(open_subjects(items, PilotStage.name))
    # Answers that were compared before the pilot are independent of it, and still count.
    project.items.filter(pk__in=[item.pk for item in items], comparisons=None).update(piloted=True)
    ItemEvent.objects.bulk_create(
        ItemEvent(item=item, kind=ItemEvent.Kind.PILOT, author=by) for item in items
    )
    return pilot


def _eligible_items(project: Project) -> QuerySet[Item]:
    in_open_pilot = Subject.objects.filter(
        pk__in=project.pilots.filter(closed_at=None).values("subjects")
    )
    items = project.items.filter(visible_to(Audience.TEAM)).exclude(state=Item.State.REJECTED)
    return items.exclude(pk__in=in_open_pilot.values("item"))


@transaction.atomic
def close(pilot: Pilot) -> None:
    for locked in lock_all(pilot.subjects.all()):
        locked.close()
    Pilot.objects.filter(pk=pilot.pk, closed_at=None).update(closed_at=timezone.now())


@transaction.atomic
def remove(pilot: Pilot, by: User | None = None) -> None:
    """Close a pilot and delete it. Its answers stay, so that timesheets count the work.

    An image that nobody has opened in any pilot counts in κ again.
    """
    project = pilot.project.lock()
    if not project.pilots.filter(pk=pilot.pk).exists():
        return
    item_ids = list(pilot.subjects.values_list("item", flat=True))
    close(pilot)
    audit.record(audit.Event.PILOT_REMOVED, by, project.slug, pilot.number)
    Pilot.objects.filter(pk=pilot.pk).delete()
    opened = Assignment.objects.filter(subject__item__in=item_ids, stage=PilotStage.name)
    in_others = Subject.objects.filter(pk__in=project.pilots.values("subjects"))
    unseen = project.items.filter(pk__in=item_ids).exclude(pk__in=opened.values("subject__item"))
    unseen.exclude(pk__in=in_others.values("item")).update(piloted=False)


def answers_in(pilot: Pilot) -> QuerySet[Answer]:
    return Answer.objects.filter(seat__subject__in=pilot.subjects.all())


def count_annotators(pilot: Pilot) -> int:
    return answers_in(pilot).values("assignment__holder").distinct().count()


def report_of(pilot: Pilot) -> dict[str, Any]:
    return measure_panel(pilot.project.kind, pilot.project.rules, [*_panels(pilot).values()])


def results_of(pilot: Pilot) -> Results:
    return _results(pilot, answers_in(pilot).aggregate(id=Max("pk"))["id"])


def summaries(project: Project) -> list[tuple[Pilot, int, dict[str, Any]]]:
    """Return each pilot with its number of annotators and its agreement report."""
    found = project.pilots.annotate(
        images=Count("subjects", distinct=True),
        annotators=Count("subjects__seats__answer__assignment__holder", distinct=True),
        latest=Max("subjects__seats__answer"),
    ).order_by("number")
    return [(one, one.annotators, _results(one, one.latest).report) for one in found]


def _results(pilot: Pilot, latest_answer: int | None) -> Results:
    """Compute a pilot's results, which are cached until the next answer or change of rules."""
    key = f"pilot/{pilot.pk}/{pilot.created_at.timestamp()}"
    stamp = (latest_answer, pilot.project.rules)
    if (kept := cache.get(key, version=_LAYOUT)) is None or kept[0] != stamp:
        kept = stamp, Results(report_of(pilot), list(_trials(pilot)), list(_images(pilot)))
        cache.set(key, kept, None, version=_LAYOUT)
    results: Results = kept[1]
    return results


def _trials(pilot: Pilot) -> Iterator[Trial]:
    kind, rules, panels = pilot.project.kind, pilot.project.rules, [*_panels(pilot).values()]
    reports: dict[tuple[Any, ...], dict[str, Any]] = {}
    for rule, values in _TRIED.items() if kind.has_tolerances else ():
        own = getattr(rules, rule)
        for value in values if own in values else sorted([*values, own]):
            tried: Rules = replace(rules, **{rule: value})
            if (setting := tuple(getattr(tried, name) for name in _TRIED)) not in reports:
                reports[setting] = measure_panel(kind, tried, panels, intervals=False)
            yield Trial(rule, value, value == own, reports[setting])


def _images(pilot: Pilot) -> Iterator[Image]:
    kind, rules = pilot.project.kind, pilot.project.rules
    for item_id, panel in _panels(pilot).items():
        agreed = [kind.compare(a, b, rules).agreed for a, b in combinations(panel, 2)]
        yield Image(item_id, len(panel), fmean(agreed) if agreed else None)


def _panels(pilot: Pilot) -> dict[int, list[dict[str, Any]]]:
    """Return each image's answers, by the image's id."""
    ids = pilot.subjects.order_by("item").values_list("item", flat=True)
    panels: dict[int, list[dict[str, Any]]] = {pk: [] for pk in ids}
    for pk, body in answers_in(pilot).order_by("pk").values_list("seat__subject__item", "body"):
        panels[pk].append(body)
    return panels
