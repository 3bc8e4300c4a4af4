"""What the home page shows about each of a person's projects, in a fixed number of queries."""

from typing import Any, NamedTuple

from django.db.models import Case, F, Func, IntegerField, OuterRef, QuerySet, Subquery, When

from annotation.access import Access
from annotation.images.visibility import Audience, visible_to
from annotation.models import Assignment, Item, Project, Role
from annotation.queue.availability import count_available, get_completions, why_empty
from annotation.queue.caps import count_finished_in
from annotation.stages.base import Stage, open_stages
from study.entry_test import admit_where_passed, describe_result

MAX_TASKS_COUNTED = 1000


class Work(NamedTuple):
    """A stage's button on the home page."""

    stage: Stage
    waiting: int
    empty_reason: str


class Card(NamedTuple):
    access: Access
    work: list[Work]
    entry_test: str
    """What a person who has not passed the entry test can do next."""
    finished: int | None
    """How many tasks count towards the person's cap, if they have one."""
    completion: dict[str, str] | None
    cover: Item | None
    images: int
    annotated: int
    """Images with two answers or imported gold. A count of gold would say how answers compared."""

    @property
    def main_work(self) -> Work | None:
        return next((work for work in self.work if work.waiting), None)


def list_cards(projects: list[Access]) -> list[Card]:
    if not projects:
        return []
    tested = [access for access in projects if _awaits_entry_test(access)]
    records = dict(zip(tested, admit_where_passed(tested), strict=True))
    projects = [records[access].member if access in records else access for access in projects]
    waiting = {r.member: describe_result(r)["reason"] for r in records.values()}
    work = _list_work([access for access in projects if not access.project.is_archived])
    finished = count_finished_in(access for access in projects if access.max_tasks)
    completions = get_completions(projects)
    progress = _read_progress(projects)
    cover_ids = [cover for cover, _, _ in progress.values() if cover]
    covers = Item.objects.select_related("project").in_bulk(cover_ids)
    return [
        Card(
            access,
            work.get(access, []),
            "" if access.admitted else waiting.get(access, ""),
            finished.get(access.project.pk),
            completions.get(access),
            covers.get(cover),
            images,
            annotated,
        )
        for access in projects
        for cover, images, annotated in [progress.get(access.project.pk, (0, 0, 0))]
    ]


def _awaits_entry_test(access: Access) -> bool:
    return Role.ANNOTATOR in access.roles and not (access.admitted or access.project.is_archived)


def _read_progress(projects: list[Access]) -> dict[int, tuple[int, int, int]]:
    """Return the cover's id, and the numbers of images and of annotated ones, by project id.

    A lead's cover is the first image. Others may see only an image that they were given.
    """
    items = Item.objects.filter(project=OuterRef("pk"), excluded=False)
    first = items.filter(visible_to(Audience.TEAM)).order_by("pk").values("pk")
    given = Assignment.objects.filter(
        visible_to(Audience.TEAM, "subject__item"), project=OuterRef("pk"), holder=projects[0].user
    )
    latest = given.filter(revisable_until__isnull=False).order_by("-revisable_until")
    led = [access.project.pk for access in projects if access.is_lead]
    rows = Project.objects.filter(pk__in=[access.project.pk for access in projects]).values_list(
        "pk",
        Case(
            When(pk__in=led, then=Subquery(first[:1])),
            default=Subquery(latest.values("subject__item")[:1]),
            output_field=IntegerField(),
        ),
        _count(items.filter(state__in={*Item.UNFINISHED, *Item.COMPARED})),
        _count(items.filter(state__in=Item.COMPARED)),
    )
    return {pk: (cover or 0, images, annotated) for pk, cover, images, annotated in rows}


def _count(rows: QuerySet[Any]) -> Subquery:
    return Subquery(rows.values(count=Func(F("pk"), function="COUNT")), output_field=IntegerField())


def _list_work(projects: list[Access]) -> dict[Access, list[Work]]:
    """Return each project's buttons. A stage without work has one only for its usual workers."""
    stages = sorted(open_stages(), key=lambda stage: list(Role).index(stage.role))
    requests = [(a, s) for a in projects for s in stages if not a.roles.isdisjoint(s.roles)]
    counts = dict(zip(requests, count_available(requests, limit=MAX_TASKS_COUNTED), strict=True))
    empty = [
        (access, stage)
        for (access, stage), count in counts.items()
        if access.is_admitted_to(stage)
        and not (count or stage.occasional or access.may_read_releases)
    ]
    reasons = dict(zip(empty, (str(why.label) for why in why_empty(empty)), strict=True))
    work: dict[Access, list[Work]] = {access: [] for access in projects}
    for (access, stage), count in counts.items():
        if count or (access, stage) in reasons:
            work[access].append(Work(stage, count, reasons.get((access, stage), "")))
    return work
