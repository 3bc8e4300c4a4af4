"""Deleting a project. It is in this app because that is the highest one with a project's tables.

The project disappears at once, and a job deletes its rows and files. The audit log stays.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.cache import cache
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import Invitation, User
from adjudication.models import Gold, Recheck, StoredResult
from annotation import jobs
from annotation.db.pacing import in_short_transactions
from annotation.images.erasure import discard_unused
from annotation.jobs.arguments import Arguments
from annotation.models import Answer, Assignment, Item, Job, Project
from annotation.storage import uploads
from evaluation.models import Prediction, PublicEntry, Transcription
from exports.models import Publication
from exports.publishing import unpublish
from exports.withdrawal import delete_text_files
from twinread.errors import InputError, Message


@transaction.atomic
def start_deletion(project: Project, by: User | None = None) -> Job:
    """Unpublish and hide a project, and send the job that deletes it."""
    project = project.lock()
    unfinished = project.jobs.filter(state__in=Job.UNFINISHED)
    if started := unfinished.filter(type=DELETE.name).first():
        return started
    if unfinished.filter(committed=True).exists():
        raise InputError(Message("A job is saving to this project. Wait until it has finished."))
    project.status = Project.Status.DELETING
    project.save(update_fields=["status"])
    for release in project.releases.all():
        if release.publications.filter(ended_at=None).exists():
            unpublish(release, by)
    for job in unfinished:
        jobs.cancel(job)
    Invitation.objects.filter(pk__in=project.projectinvitations.values("invitation")).delete()
    audit.record(audit.Event.DELETED, by, project.slug)
    job = jobs.new_job(project, DELETE, Arguments(), project.name, by)
    Job.objects.filter(pk=job.pk).update(committed=True)
    jobs.send(job)
    return job


def _work(job: Job, arguments: Arguments, progress: jobs.Progress) -> jobs.Report:
    project = job.project
    _delete_text_files(project)
    # A table goes before those that it points to, so that no batch cascades to many rows.
    tables: list[QuerySet[Any]] = [
        Prediction.objects.filter(run__release__project=project),
        Transcription.objects.filter(run__release__project=project),
        PublicEntry.objects.filter(release__project=project),
        project.releases.all(),
        Recheck.objects.filter(item__project=project),
        project.comparisons.all(),
        Gold.objects.filter(item__project=project),
        project.seats.all(),
        Answer.objects.filter(assignment__project=project),
        Assignment.objects.filter(project=project),
        project.questions.all(),
        project.items.all(),
        StoredResult.objects.filter(project=project),
    ]
    for number, rows in enumerate(tables):
        report = partial(progress.report, number, len(tables))
        keys = list(rows.order_by("pk").values_list("pk", flat=True))
        in_short_transactions(keys, partial(_delete, rows.model, report))
    with transaction.atomic():
        project.lock()
        pictures = list(project.guideline_pictures.values_list("image", flat=True))
        pictures += project.items.values_list("image", flat=True)  # From a cancelled import.
        Project.objects.filter(pk=project.pk).delete()  # With this job's row.
        discard_unused(pictures)
    cache.clear()  # Cached figures can quote its gold.
    return jobs.Report(Message("The project is deleted."))


def _delete(model: Any, report: Callable[[], None], keys: list[int]) -> None:
    rows = model.objects.filter(pk__in=keys)
    pictures = list(rows.values_list("image", flat=True)) if model is Item else []
    rows.delete()
    discard_unused(pictures)
    report()


def _delete_text_files(project: Project) -> None:
    """Delete the files of releases, public copies, submissions and uploads."""
    for release in project.releases.exclude(folder="").defer("facts"):
        delete_text_files(release)
    for copy in (
        Publication.objects.filter(release__project=project).exclude(folder="").only("folder")
    ):
        delete_text_files(copy)
    entries = PublicEntry.objects.filter(release__project=project).exclude(file="")
    for name in entries.values_list("file", flat=True):
        default_storage.delete(name)
    for held in project.jobs.filter(uploads.IS_HELD):
        uploads.discard_held(held)


def _show_again(job: Job) -> None:
    """Bring back what is left after a failure, archived, so that a lead can delete it again."""
    Project.objects.filter(pk=job.project_id).update(status=Project.Status.ARCHIVED)


DELETE = jobs.JobType(
    "delete_project",
    _("Delete the project"),
    Arguments,
    _work,
    _show_again,
    if_partial=Message("Only a part was deleted. Delete the project again."),
)
