"""The job that imports uploaded answers or gold without a preview, as the command does."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.models import Job, Project
from annotation.storage import uploads
from imports import answers, gold
from imports.answers import Options
from twinread.errors import InputError, Message


class UploadedAnswerArguments(uploads.UploadArguments, frozen=True):
    sources: list[str]
    """The uploaded files and folders to read, as the command's arguments would name them."""
    options: Options
    dry_run: bool


def import_upload(
    project: Project,
    files: uploads.Files,
    options: Options,
    author: User,
    *,
    sources: Sequence[str] = (),
    dry_run: bool = False,
) -> Job:
    """Store the files, and create their job. By default it reads each top-level file or folder."""
    paths = [PurePosixPath(uploads.clean_path(name)) for name, _ in files]
    known = {str(path) for file in paths for path in (file, *file.parents[:-1])}
    for source in sources:
        if source not in known:
            raise InputError(
                Message("No uploaded file or folder is named “%(name)s”.", name=source)
            )
    sources = list(sources or dict.fromkeys(path.parts[0] for path in paths))
    arguments = UploadedAnswerArguments(
        sources=sources, options=options, dry_run=dry_run, uploads=uploads.keep(files)
    )
    title = uploads.title_of([PurePosixPath(source).name for source in sources])
    return jobs.new_job(project, IMPORT_UPLOADED, arguments, title, author)


def _work(job: Job, arguments: UploadedAnswerArguments, progress: jobs.Progress) -> jobs.Report:
    options, dry_run = arguments.options, arguments.dry_run
    with uploads.download_to_folder(job) as folder:
        paths = [folder / source for source in arguments.sources]
        import_files = gold.import_gold if gold.is_gold(paths, options) else answers.import_answers
        return import_files(job.project, paths, options, progress, dry_run=dry_run)


IMPORT_UPLOADED = jobs.JobType(
    "import_uploaded_answers",
    gettext_lazy("Import answers"),
    UploadedAnswerArguments,
    _work,
    uploads.discard,
)
