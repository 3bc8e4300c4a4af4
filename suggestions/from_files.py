"""The job that imports suggestions from files, in any format that answers can have."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.db.pacing import short_transaction
from annotation.messages import Lines
from annotation.models import Job, Project
from annotation.models.suggestions import MAX_MODEL_NAME
from annotation.storage import uploads
from imports.image_names import ImageNames
from inference.models import VisionModel
from suggestions import saving
from twinread import kinds
from twinread.errors import InputError, Message
from twinread.formats.answers import AnswerReader
from twinread.formats.spool import Spool


class FileArguments(uploads.UploadArguments, frozen=True):
    model: str
    paths: list[str] = []
    """The files on this machine, if none were uploaded."""


def import_paths(project: Project, paths: Sequence[Path], model: str) -> Job:
    """Create a job that imports the suggestions in these files or folders."""
    name = _check(project, model)
    arguments = FileArguments(model=name, paths=[str(path.absolute()) for path in paths])
    return jobs.new_job(project, IMPORT_SUGGESTIONS, arguments, name, None)


def import_upload(project: Project, files: uploads.Files, model: str, author: User) -> Job:
    name = _check(project, model)
    arguments = FileArguments(model=name, uploads=uploads.keep(files))
    return jobs.new_job(project, IMPORT_SUGGESTIONS, arguments, name, author)


def _check(project: Project, model: str) -> str:
    """Check that the import may start, and return the model's name as it is stored."""
    saving.require_takes_suggestions(project)
    name = " ".join(model.split())
    if not (0 < len(name) <= MAX_MODEL_NAME and name.isprintable()):
        raise InputError(
            Message("Name the model in at most %(most)s characters.", most=MAX_MODEL_NAME)
        )
    return name


def _work(job: Job, arguments: FileArguments, progress: jobs.Progress) -> jobs.Report:
    with uploads.download_to_folder(job) as folder:
        paths = [Path(path) for path in arguments.paths] or [uploads.get_uploaded_path(folder)]
        return _import(job.project, paths, arguments.model, progress)


def _import(
    project: Project, paths: Sequence[Path], model: str, progress: jobs.Progress
) -> jobs.Report:
    """Read all of the files, and save their suggestions only if there is no problem."""
    names, field = ImageNames(project), project.kind.field
    spool, found = Spool[kinds.Answer](), dict[int, int]()
    with AnswerReader(
        paths,
        project.kind,
        project.taxonomy,
        annotators=["model"],
        any_label=False,
        ignore_labels=True,
    ) as reader:
        for position, raw in enumerate(reader):
            if position % saving.BATCH == 0:
                progress.report(0, len(names))
            with reader.log.collecting(raw.where):
                if (image := names.find_for(raw)).item_id in found:
                    raise InputError(
                        Message("“%(name)s” has a second suggestion here.", name=raw.image)
                    )
                body = reader.clean(raw, image.size)
                found[image.item_id] = spool.put({k: body[k] for k in body.keys() & {field}})

    registered = VisionModel.objects.filter(name__iexact=model).first()
    source = saving.Source(model, registered.public_id if registered else "")
    ids, counts = sorted(found), Counter[str]()
    for start in range(0, len(ids), saving.BATCH):
        progress.report(start, len(ids))
        bodies = {pk: spool.get(found[pk]) for pk in ids[start : start + saving.BATCH]}
        with short_transaction():
            counts += saving.save_suggestions(project, source, bodies)
    return jobs.Report(Lines([saving.describe(counts), *reader.log.notes()]))


IMPORT_SUGGESTIONS = jobs.JobType(
    "import_suggestions", gettext_lazy("Import suggestions"), FileArguments, _work, uploads.discard
)
