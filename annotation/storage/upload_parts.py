"""Uploads that arrive in several requests, and are then imported by one job.

Each part is a finished job that holds its files. So backups keep them, and the sweep deletes those
that nobody imports, as for a preview.
"""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.db.chunks import chunks_of
from annotation.models import Job, Project
from annotation.storage import uploads
from twinread.errors import InputError, Message

MAX_PARTS = 10_000


@transaction.atomic
def hold_part(project: Project, files: uploads.Files, author: User) -> Job:
    title = uploads.title_of([name for name, _ in files])
    arguments = uploads.UploadArguments(uploads=uploads.keep(files), held=True)
    part = jobs.new_job(project, PART, arguments, title, author)
    part.state, part.finished_at = Job.State.DONE, timezone.now()
    part.save(update_fields=["state", "finished_at"])
    return part


@transaction.atomic
def take_parts(project: Project, ids: Sequence[int], author: User) -> uploads.Files:
    """Remove these parts and return their stored files. Only one caller succeeds."""
    own = project.jobs.filter(uploads.IS_HELD, type=PART.name, author=author)
    files: list[tuple[str, str]] = []
    for chunk in chunks_of(sorted(set(ids))):
        parts = list(own.filter(pk__in=chunk).order_by("pk").select_for_update())
        if missing := set(chunk) - {part.pk for part in parts}:
            raise InputError(
                Message(
                    "Part %(id)s is unknown, expired or already imported. Send its files again.",
                    id=min(missing),
                )
            )
        for part in parts:
            files += uploads.UploadArguments.from_job(part).uploads.items()
        Job.objects.filter(pk__in=chunk).delete()
    return files


PART = jobs.JobType(
    "upload_part",
    gettext_lazy("Part of an upload"),
    uploads.UploadArguments,
    lambda job, arguments, progress: jobs.Report(""),
)
