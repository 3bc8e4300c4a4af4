"""Freezing a release."""

import hashlib
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from adjudication.recomparing import outdated_comparisons
from annotation import jobs
from annotation.models import Job, Project
from annotation.queue.reservations import exclusive
from exports.contents import write_text_files
from exports.models import FreezeArguments, Release
from exports.withdrawal import delete_text_files
from study.models import SavedSelection
from twinread.errors import InputError, Message
from twinread.formats.release import CHECKSUMS

VERSION = r"[0-9A-Za-z][0-9A-Za-z._-]{0,39}"


@transaction.atomic
def start_release(
    project: Project,
    version: str,
    author: User | None = None,
    selection: SavedSelection | None = None,
    *,
    blind_answers: bool = False,
) -> Release:
    """Reserve a version and return its release. The caller must send or run its `job`."""
    if not re.fullmatch(VERSION, version):
        raise InputError(
            Message("A version is up to 40 letters, digits, dots and dashes, such as 1.0.0.")
        )
    project.lock()
    if project.releases.filter(version=version).exists():
        raise InputError(
            Message("Version %(version)s exists, and a release never changes.", version=version)
        )
    job = jobs.new_job(
        project, FREEZE, FreezeArguments(blind_answers=blind_answers), version, author
    )
    return project.releases.create(version=version, job=job, selection=selection)


def store_text_files(written: Path, folder: str) -> str:
    """Copy what a `ReleaseWriter` wrote to a folder in file storage, and return its checksum."""
    for path in written.iterdir():
        with path.open("rb") as file:
            default_storage.save(f"{folder}/{path.name}", File(file))
    return hashlib.sha256((written / CHECKSUMS).read_bytes()).hexdigest()


def _freeze(job: Job, arguments: FreezeArguments, progress: jobs.Progress) -> jobs.Report:
    release = Release.objects.select_related("project", "job").get(job=job)
    if release.frozen_at is None:
        # Each attempt has its own folder, so that one which was presumed dead overwrites nothing.
        release.folder = f"releases/{job.claim}"
        with exclusive(release.project, progress), TemporaryDirectory() as temporary:
            release.project.refresh_from_db()  # An import may have added labels meanwhile.
            if outdated_comparisons(release.project).exists():
                raise InputError(
                    Message("A change of tolerances is unfinished. Apply it again under Set-up.")
                )
            release.frozen_at = timezone.now()
            release.facts = write_text_files(release, Path(temporary), progress)
            release.checksum = store_text_files(Path(temporary), release.folder)
        try:
            with transaction.atomic():
                progress.report(*[release.facts["counts"]["images"]] * 2)
                release.save()
                audit.record(
                    audit.Event.RELEASED,
                    job.author,
                    release.project.slug,
                    release.version,
                    checksum=release.checksum,
                )
        except jobs.Progress.Stopped:
            delete_text_files(release)
            raise
    counts = release.facts["counts"]
    return jobs.Report(
        Message(
            "Released: %(released)s. Left out: %(left)s.",
            released=counts["released"],
            left=counts["images"] - counts["released"],
        )
    )


def _free_version(job: Job) -> None:
    Release.objects.filter(job=job, frozen_at=None).delete()


FREEZE = jobs.JobType("freeze", _("Freeze a release"), FreezeArguments, _freeze, _free_version)
