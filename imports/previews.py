"""Importing files that may be blind answers or finished gold, and previewing an upload of them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import transaction
from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.models import Job, Project
from annotation.storage import uploads
from imports import answers, gold
from imports.answers import Options, Questions
from twinread.errors import InputError, Message
from twinread.formats.finished import is_finished_gold


def import_paths(
    project: Project, paths: Sequence[Path], options: Options, *, dry_run: bool
) -> Job:
    if _is_gold(paths, options):
        return gold.import_path(project, paths[0], dry_run=dry_run)
    return answers.import_path(project, *paths, options=options, dry_run=dry_run)


def preview_upload(project: Project, files: Sequence[tuple[str, "File[Any]"]], author: User) -> Job:
    """A dry run, which holds the files until `confirm` or `preview_again` takes them."""
    title, kept = uploads.title_of([name for name, _ in files]), uploads.keep(files)
    return jobs.new_job(project, PREVIEW, title, author, uploads=kept, options={}, held=True)


@transaction.atomic
def preview_again(preview: Job, options: Options, author: User) -> Job:
    return _following(preview, PREVIEW, author, options=options, held=True)


@transaction.atomic
def confirm(preview: Job, author: User) -> Job:
    if not can_confirm(preview):
        raise InputError(Message("Nothing can be imported until the problems are mended."))
    return _following(preview, CONFIRMED, author, options=preview.arguments["options"])


def can_confirm(preview: Job) -> bool:
    if not ({"questions", "is_gold"} & preview.arguments.keys()):
        return False
    is_open = questions_of(preview).unanswered(preview.arguments["options"])
    return preview.state == Job.State.DONE and not preview.problems and not is_open


def questions_of(preview: Job) -> Questions:
    """Return what a preview found to ask, which is nothing for gold or while it runs."""
    return Questions(*preview.arguments.get("questions", ([], [], 0, [], 0)))


def _following(preview: Job, job_type: jobs.JobType, author: User, **arguments: Any) -> Job:
    kept = uploads.take_held(preview)
    return jobs.new_job(
        preview.project, job_type, preview.subject_line, author, uploads=kept, **arguments
    )


def _is_gold(paths: Sequence[Path], options: Options) -> bool:
    if not any(map(is_finished_gold, paths)):
        return False
    if len(paths) > 1 or any(map(options.get, ("annotators", "renames", "text_field"))):
        raise InputError(
            Message("Finished gold is imported by itself, with no annotator or text field.")
        )
    return True


def _work(job: Job, progress: jobs.Progress, *, dry_run: bool) -> jobs.Report:
    def ask(questions: Questions) -> None:
        progress.row.update(arguments=job.arguments | {"questions": questions})

    options = job.arguments["options"]
    with uploads.fetched(job) as folder:
        path = uploads.chosen_in(folder)
        if _is_gold([path], options):
            progress.row.update(arguments=job.arguments | {"is_gold": True})
            return gold.import_gold(job.project, path, progress, dry_run=dry_run)
        return answers.import_answers(
            job.project, [path], options, progress, dry_run=dry_run, ask=ask
        )


PREVIEW = jobs.JobType("preview_upload", gettext_lazy("Preview"), partial(_work, dry_run=True))
CONFIRMED = jobs.JobType(
    "import_previewed",
    gettext_lazy("Import answers"),
    partial(_work, dry_run=False),
    uploads.discard,
)
IMPORTS = (CONFIRMED.name, answers.IMPORT_ANSWERS.name, gold.IMPORT_GOLD.name)
