"""The dashboard's stored figures: whether they are current, and the job that updates them."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Max, Model
from django.utils import timezone
from django.utils.translation import gettext_lazy

from accounts.models import AuditEntry
from adjudication.models import Gold
from adjudication.stats.overview import Overview, calendar_and_taxonomy, compute_overview
from adjudication.stats.progress import count_states, count_unfinished
from adjudication.stored_results import ResultGroup
from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.jobs.on_demand import ensure_job
from annotation.models import Answer, Flag, Item, ItemEvent, Job, Project
from annotation.queue.unassignable import unassignable_seats
from twinread.balance import Profile
from twinread.errors import Message

MAX_IMAGES_IN_REQUEST = 500
"""A project with more images has its figures computed by a job, and never in a request."""
MAX_AGE = timedelta(minutes=1)
"""How long figures count as current without a job's check.

A stamp misses a transaction that commits after a later one, and a few rare changes.
"""
_MAX_ROWS_SEARCHED = 1000
_PROJECT_OF: dict[type[Model], str] = {
    Answer: "assignment__project",
    Gold: "item__project",
    Item: "project",
    ItemEvent: "item__project",
    Flag: "item__project",
}
"""The tables that gain a row when a figure changes, with the path to each row's project."""


class Stamp(NamedTuple):
    """The state of the database just before figures were computed."""

    time: datetime
    newest_ids: list[int]
    """The site's newest row in each table of `_PROJECT_OF`."""
    settings: object


class Figures(NamedTuple):
    stamp: Stamp
    states: Counter[str]
    unassignable: int
    """The number of images with work that no member can take."""
    overview: Overview
    unfinished: Counter[Profile]
    """The kept images without gold, by the label that their screener thought likely."""


def get_figures(project: Project) -> tuple[Figures | None, bool]:
    """Return the latest figures, if there are any, and whether they are current.

    A small project's are always current. For a large one, this reads a bounded number of rows.
    """
    stored = _group(project).get()
    if not project.items.all()[MAX_IMAGES_IN_REQUEST:].exists():
        figures = _compute(project, stored)
        if not stored or figures.overview is not stored.overview:
            _group(project).save({"": figures})
        return figures, True
    return stored, stored is not None and _is_current(project, stored.stamp)


def refresh(
    project: Project, on_progress: Callable[[int, int], None] = lambda done, total: None
) -> Figures:
    """Bring a project's stored figures up to date, and return them."""
    figures = _compute(project, _group(project).get(), on_progress)
    _group(project).save({"": figures})
    return figures


def request_refresh(project: Project) -> Job:
    """Return the job that is refreshing the project's figures, and start one if necessary."""
    return ensure_job(project, REFRESH, Arguments())


def _group(project: Project) -> ResultGroup[Figures]:
    return ResultGroup(project, "dashboard")


def _compute(
    project: Project,
    earlier: Figures | None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Figures:
    newest: list[Any] = [t._default_manager.aggregate(id=Max("pk"))["id"] for t in _PROJECT_OF]
    return Figures(
        Stamp(timezone.now(), [pk or 0 for pk in newest], _settings(project)),
        count_states(project),
        unassignable_seats(project).values("subject__item").distinct().count(),
        compute_overview(project, earlier.overview if earlier else None, on_progress),
        count_unfinished(project),
    )


def _settings(project: Project) -> object:
    """Return a value that changes with the taxonomy, the date, and each entry in the audit log."""
    audited = AuditEntry.objects.filter(project=project.slug).values_list("pk", flat=True).first()
    return calendar_and_taxonomy(project), audited


def _is_current(project: Project, stamp: Stamp) -> bool:
    """Return whether the stamp is recent, and every newer row belongs to another project."""
    if timezone.now() - stamp.time > MAX_AGE or stamp.settings != _settings(project):
        return False
    for (table, path), newest in zip(_PROJECT_OF.items(), stamp.newest_ids, strict=True):
        newer = table._default_manager.filter(pk__gt=newest).order_by("pk")
        projects = list(newer.values_list(path, flat=True)[:_MAX_ROWS_SEARCHED])
        if project.pk in projects or len(projects) == _MAX_ROWS_SEARCHED:
            return False
    return True


def _work(job: Job, arguments: Arguments, progress: jobs.Progress) -> jobs.Report:
    refresh(job.project, progress.report)
    return jobs.Report(Message("The figures are up to date."))


REFRESH = jobs.JobType("refresh_figures", gettext_lazy("Dashboard figures"), Arguments, _work)
