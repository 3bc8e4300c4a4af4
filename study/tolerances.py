"""Changing a project's tolerances after answers have been compared, and previewing that."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from adjudication import recomparing
from annotation import jobs
from annotation.db.chunks import chunks_of
from annotation.db.pacing import in_short_transactions
from annotation.jobs.arguments import Arguments
from annotation.models import Item, Job, Project, Subject
from annotation.projects.configuration import validate
from annotation.queue import reservations
from annotation.stages.annotate import Annotate
from study import practice
from study.models import Practice
from twinread.errors import InputError, Message

NAMES = ("min_iou", "edge_tolerance", "text_tolerance")
MAX_IMAGES_IN_REQUEST = 100


class ToleranceArguments(Arguments, frozen=True):
    values: dict[str, Any]
    """Some of `NAMES`."""
    based_on: dict[str, Any]
    """The tolerances that the lead saw."""
    counts: dict[str, int] = {}
    """A finished preview's result, from `count_effects`."""


def tolerances_of(project: Project) -> dict[str, Any]:
    return {name: getattr(project, name) for name in NAMES}


def start_preview(project: Project, values: dict[str, Any], by: User | None = None) -> Job:
    """Return a job that counts what these tolerances would change. A small one is finished."""
    arguments = ToleranceArguments(values=values, based_on=tolerances_of(project))
    return _dispatch(jobs.new_job(project, PREVIEW, arguments, "", by))


def start_change(preview: Job, by: User | None = None) -> Job:
    """Return the job that applies a preview's tolerances. A small one is finished."""
    arguments = ToleranceArguments.from_job(preview).model_copy(update={"counts": {}})
    with transaction.atomic():
        project = preview.project.lock()
        _require_current(project, arguments)
        if unfinished_change(project):
            raise InputError(Message("The tolerances are being changed already. Wait for that."))
        job = jobs.new_job(project, CHANGE, arguments, "", by)
    return _dispatch(job)


def unfinished_change(project: Project) -> Job | None:
    return project.jobs.filter(type=CHANGE.name, state__in=Job.UNFINISHED).first()


def _dispatch(job: Job) -> Job:
    is_busy = job.project.jobs.filter(exclusive=True).exists()
    answered = job.project.items.filter(state__in=[Item.State.STARTED, *Item.COMPARED])
    if is_busy or answered[MAX_IMAGES_IN_REQUEST:].exists():
        jobs.send(job)
        return job
    return jobs.run(job.pk)


def _require_current(project: Project, arguments: ToleranceArguments) -> None:
    if tolerances_of(project) != arguments.based_on:
        raise InputError(Message("The tolerances have changed since this preview. Make a new one."))


def _preview(job: Job, arguments: ToleranceArguments, progress: jobs.Progress) -> jobs.Report:
    project, counts, done = job.project, Counter[str](), 0
    rules = replace(project.rules, **arguments.values)
    ids = list(project.comparisons.order_by("pk").values_list("pk", flat=True))
    for chunk in chunks_of(ids):
        counts += recomparing.count_effects(project, rules, chunk)
        progress.report(done := done + len(chunk), len(ids))
    progress.row.update(arguments=arguments.model_copy(update={"counts": dict(counts)}).to_stored())
    return jobs.Report(Message("The preview is ready. Nothing has been changed."))


def _change(job: Job, arguments: ToleranceArguments, progress: jobs.Progress) -> jobs.Report:
    with reservations.exclusive(job.project, progress):
        project = _switch(job, arguments, progress)
        # Also those with one answer: the second may be in a transaction that read the old rules.
        answered = project.seats.filter(stage=Annotate.name, answer__isnull=False).values("subject")
        ids = list(
            Subject.objects.filter(pk__in=answered).order_by("pk").values_list("pk", flat=True)
        )
        changed = done = 0

        def recompare(compared: recomparing.Compared, batch: list[int]) -> None:
            nonlocal changed, done
            changed += recomparing.recompare(project, batch, compared)
            progress.report(done := done + len(batch), len(ids))

        for chunk in chunks_of(ids):
            compared = recomparing.compare_ahead(project, chunk)
            in_short_transactions(list(chunk), partial(recompare, compared))
        practised = Practice.objects.filter(item__project=project, known__isnull=False)
        item_ids = list(practised.order_by("pk").values_list("item", flat=True))
        in_short_transactions(item_ids, lambda batch: practice.follow_gold(project, batch))
    return jobs.Report(
        Message("The tolerances are changed. Comparisons that changed: %(count)s.", count=changed)
    )


@transaction.atomic
def _switch(job: Job, arguments: ToleranceArguments, progress: jobs.Progress) -> Project:
    """Save the new tolerances, unless an earlier attempt has. The job must then be finished."""
    project = job.project.lock()
    if reservations.is_committed(progress):
        return project
    _require_current(project, arguments)
    if (wanted := arguments.based_on | arguments.values) != arguments.based_on:
        for name, value in wanted.items():
            setattr(project, name, value)
        validate(project)
        project.rules_version += 1
        project.save(update_fields=[*NAMES, "rules_version"])
        event = audit.Event.TOLERANCES
        described = ", ".join(
            f"{name}: {old} → {wanted[name]}"
            for name, old in arguments.based_on.items()
            if old != wanted[name]
        )
        audit.record(event, job.author, project.slug, described)
    reservations.commit(progress)
    return project


PREVIEW = jobs.JobType("preview_tolerances", _("Preview tolerances"), ToleranceArguments, _preview)
CHANGE = jobs.JobType(
    "change_tolerances",
    _("Change the tolerances"),
    ToleranceArguments,
    _change,
    if_partial=Message(
        "Some answers have not been compared again. Apply the tolerances once more."
    ),
)
