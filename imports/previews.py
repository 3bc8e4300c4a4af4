"""Importing files that may be blind answers or finished gold, and previewing an upload of them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.models import Job, Project
from annotation.storage import uploads
from imports import answers, gold, uploaded_answers
from imports.answers import Options, Questions
from twinread.errors import InputError, Message
from twinread.formats.finished import is_finished_gold


class PreviewArguments(uploads.UploadArguments, frozen=True):
    """The inputs of a preview or of its confirmed import, and what the preview found out."""

    options: Options
    questions: Questions | None = None
    is_gold: bool = False
    """Whether the files are in a format that is always gold, and so takes no options."""


def import_paths(
    project: Project, paths: Sequence[Path], options: Options, *, dry_run: bool
) -> Job:
    """Create the job that imports these files, as gold or as blind answers."""
    if gold.is_gold(paths, options):
        return gold.import_path(project, *paths, options=options, dry_run=dry_run)
    return answers.import_path(project, *paths, options=options, dry_run=dry_run)


def preview_upload(
    project: Project,
    files: uploads.Files,
    author: User,
    options: Options | None = None,
) -> Job:
    """Create a dry run, which holds the files until `confirm` or `preview_again` takes them."""
    title = uploads.title_of([name for name, _ in files])
    arguments = PreviewArguments(uploads=uploads.keep(files), options=options or {}, held=True)
    return jobs.new_job(project, PREVIEW, arguments, title, author)


@transaction.atomic
def preview_again(preview: Job, options: Options, author: User) -> Job:
    arguments = PreviewArguments(uploads=uploads.take_held(preview), options=options, held=True)
    return jobs.new_job(preview.project, PREVIEW, arguments, preview.subject_line, author)


@transaction.atomic
def confirm(preview: Job, author: User) -> Job:
    if not can_confirm(preview):
        raise InputError(Message("Nothing can be imported until the problems are fixed."))
    options = PreviewArguments.from_job(preview).options
    arguments = PreviewArguments(uploads=uploads.take_held(preview), options=options)
    return jobs.new_job(preview.project, CONFIRMED, arguments, preview.subject_line, author)


def can_confirm(preview: Job) -> bool:
    arguments = PreviewArguments.from_job(preview)
    if not (arguments.questions or arguments.is_gold):
        return False
    unanswered = questions_of(preview).unanswered(arguments.options)
    return preview.state == Job.State.DONE and not preview.problems and not unanswered


def questions_of(preview: Job) -> Questions:
    """Return what a preview found to ask, which is nothing for a release or while it runs."""
    return PreviewArguments.from_job(preview).questions or Questions([], [], 0, [], 0)


def open_previews(project: Project) -> QuerySet[Job]:
    """Return the previews that nobody has confirmed or discarded yet."""
    return project.jobs.filter(uploads.IS_HELD, type=PREVIEW.name)


def has_imported(project: Project) -> bool:
    """Return whether an import of answers or gold has finished. A dry run does not count."""
    finished = project.jobs.filter(type__in=IMPORTS, state=Job.State.DONE)
    arguments = (jobs.JOB_TYPES[job.type].arguments.from_job(job) for job in finished)
    return any(isinstance(a, PreviewArguments) or not a.dry_run for a in arguments)


def _work(
    job: Job, arguments: PreviewArguments, progress: jobs.Progress, *, dry_run: bool
) -> jobs.Report:
    def record(**findings: object) -> None:
        progress.row.update(arguments=arguments.model_copy(update=findings).to_stored())

    def ask(questions: Questions) -> None:
        record(questions=questions)

    options = arguments.options
    with uploads.download_to_folder(job) as folder:
        path = uploads.get_uploaded_path(folder)
        if gold.is_gold([path], options):
            record(is_gold=is_finished_gold(path))
            return gold.import_gold(
                job.project, [path], options, progress, dry_run=dry_run, ask=ask
            )
        return answers.import_answers(
            job.project, [path], options, progress, dry_run=dry_run, ask=ask
        )


PREVIEW = jobs.JobType(
    "preview_upload", gettext_lazy("Preview"), PreviewArguments, partial(_work, dry_run=True)
)
CONFIRMED = jobs.JobType(
    "import_previewed",
    gettext_lazy("Import answers"),
    PreviewArguments,
    partial(_work, dry_run=False),
    uploads.discard,
)
IMPORTS = (
    CONFIRMED.name,
    answers.IMPORT_ANSWERS.name,
    gold.IMPORT_GOLD.name,
    uploaded_answers.IMPORT_UPLOADED.name,
)
