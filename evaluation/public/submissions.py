"""Submitting predictions to a published benchmark, and removing an entry."""

from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import audit
from accounts.models import User
from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.models import Job
from evaluation import uploads
from evaluation.models import PublicEntry
from evaluation.public.errors import RateLimitError
from evaluation.public.participants import require_may_submit
from evaluation.public.scoring import PublicScorer
from exports.models import Publication
from exports.release_index import is_large
from twinread.backends import BoxConvention
from twinread.errors import InputError, Message

PERIOD = timedelta(days=1)
MAX_REFUSED = 50
"""How many of an account's files jobs may refuse in a period. Those cost no submission."""
_COUNTED = Q(job__state__in=[*Job.UNFINISHED, Job.State.DONE])


def receive(
    publication: Publication,
    file: "File[Any]",
    author: User,
    title: str,
    box_convention: str = BoxConvention.XY_1000,
) -> PublicEntry:
    """Store a file of predictions, and return an unsaved entry to pass to `enter`.

    A small file is checked first, so that most bad ones are refused at once.
    """
    release, name, title = publication.release, uploads.safe_name(file), " ".join(title.split())
    if not (title and title.isprintable()):
        raise InputError(Message("A title is one line of plain text."))
    require_may_submit(author)
    uploads.require_small(file)
    _require_below_limit(publication, author)
    if file.size <= uploads.MAX_BYTES_IN_REQUEST and not is_large(release):
        with TemporaryDirectory() as folder:
            (path := Path(folder, name)).write_bytes(b"".join(file.chunks()))
            PublicScorer(publication).check_file(path, box_convention)
    return PublicEntry(
        release=release,
        title=title,
        author=author,
        file=default_storage.save(f"uploads/{uuid4().hex}", file),
        file_name=name,
        box_convention=box_convention,
    )


@transaction.atomic
def enter(publication: Publication, entry: PublicEntry) -> Job:
    """Save a received entry, and send the job that scores it."""
    assert entry.author_id
    author = User.objects.select_for_update(no_key=True).get(pk=entry.author_id)
    try:
        _require_below_limit(publication, author)  # Again, now that other requests must wait.
    except RateLimitError:
        default_storage.delete(entry.file)
        raise
    project = publication.release.project
    entry.job = job = jobs.new_job(project, SCORE_SUBMISSION, Arguments(), entry.title, author)
    entry.save()
    jobs.send(job)
    return job


def count_left(publication: Publication, author: User) -> int:
    return max(publication.daily_limit - _recent(publication, author).filter(_COUNTED).count(), 0)


@transaction.atomic
def remove_entry(entry: PublicEntry, by: User) -> None:
    """Take an entry off the public leaderboard. A submission still counts against its limit."""
    if PublicEntry.objects.filter(pk=entry.pk, removed_at=None).update(removed_at=timezone.now()):
        release = entry.release
        audit.record(
            audit.Event.ENTRY_REMOVED, by, release.project.slug, release.version, entry=entry.pk
        )
        delete_files(PublicEntry.objects.filter(pk=entry.pk))


def delete_files(entries: QuerySet[PublicEntry]) -> None:
    for stored_as in entries.exclude(file="").values_list("file", flat=True):
        transaction.on_commit(partial(default_storage.delete, stored_as), robust=True)
    entries.update(file="")


def _recent(publication: Publication, author: User) -> QuerySet[PublicEntry]:
    """Return recent submissions to any version, since versions share their hidden images."""
    return PublicEntry.objects.filter(
        author=author,
        created_at__gt=timezone.now() - PERIOD,
        release__project=publication.release.project_id,
        run=None,
    )


def _require_below_limit(publication: Publication, author: User) -> None:
    if not (limit := publication.daily_limit):
        cause = Message("This benchmark takes no submissions at present.")
        raise RateLimitError(cause, timezone.now() + PERIOD)
    recent = _recent(publication, author).values_list("created_at", flat=True)
    for counted, most in (
        (recent.filter(_COUNTED), limit),
        (recent.exclude(_COUNTED), MAX_REFUSED),
    ):
        for oldest in counted[most - 1 : most]:
            until = oldest + PERIOD
            cause = Message(
                "The limit is %(limit)s submissions in 24 hours. Send the next after %(time)s.",
                limit=most,
                time=f"{timezone.localtime(until):%Y-%m-%d %H:%M %Z}",
            )
            raise RateLimitError(cause, until)


def _work(job: Job, arguments: Arguments, progress: jobs.Progress) -> jobs.Report:
    entry = PublicEntry.objects.select_related("release").get(job=job)
    copies = entry.release.publications.with_files()
    live = copies.filter(published_at__isnull=False).first()
    if live is None or not entry.file:
        raise InputError(Message("The entry was removed, or this version is no longer public."))
    PublicScorer(live).score_submission(entry)
    for other in copies.exclude(pk=live.pk):
        with suppress(InputError):  # A preview may rank splits that the file does not answer.
            PublicScorer(other).score_submission(entry)
    return jobs.Report(Message("“%(run)s” is scored.", run=entry.title))


def _discard_unless_scored(job: Job) -> None:
    delete_files(PublicEntry.objects.filter(job=job).exclude(_COUNTED))


SCORE_SUBMISSION = jobs.JobType(
    "score_submission", _("Score a submission"), Arguments, _work, _discard_unless_scored
)
