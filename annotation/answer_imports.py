"""The job that imports blind answers. It takes all of a file or none of it."""

from collections import defaultdict
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.files import File
from django.db import IntegrityError, transaction
from django.utils.translation import gettext_lazy

from accounts.models import User
from accounts.users import ensure_user, user_named
from annotation import jobs, uploads
from annotation.image_names import ImageNames
from annotation.models import Item, Job, Project
from annotation.queue.leases import lapse_idle
from annotation.seating import Row, Seating
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import read_answers
from twinread.text import fold

BATCH = 500


def import_path(project: Project, path: Path) -> Job:
    return jobs.new_job(project, IMPORT_ANSWERS, path.name, None, path=str(path.absolute()))


def import_upload(project: Project, file: "File[Any]", author: User) -> Job:
    name = file.name or ""
    return jobs.new_job(project, IMPORT_ANSWERS, name, author, uploads=uploads.keep([(name, file)]))


def _work(job: Job, progress: jobs.Progress) -> jobs.Report:
    if "path" in job.arguments:
        return _import(job.project, Path(job.arguments["path"]), progress)
    with uploads.fetched(job) as folder:
        return _import(job.project, next(folder.iterdir()), progress)


def _import(project: Project, path: Path, progress: jobs.Progress) -> jobs.Report:
    rows, problems = _read(project, path, progress)
    lapse_idle(project)
    with transaction.atomic():
        seating = Seating(project, _accounts(rows, problems), problems)
        seating.seat(rows)
        if problems:
            raise InputError(*problems)
        count = sum(map(len, rows.values()))
        progress.report(count, count)  # The last moment at which cancelling undoes everything.
    return jobs.Report(
        Message(
            "Answers added: %(added)s. Already here: %(present)s.",
            added=seating.added,
            present=count - seating.added,
        )
    )


def _read(
    project: Project, path: Path, progress: jobs.Progress
) -> tuple[dict[int, list[Row]], list[Problem]]:
    """A file's sound answers by item id, and what is wrong with the others."""
    lines = read_answers(path, project.kind, project.taxonomy)[1]
    names = ImageNames(project)
    rows, problems = defaultdict(list), []
    for position, line in enumerate(lines):
        if position % BATCH == 0:
            progress.report(position, len(lines))
        try:
            image = names.find(line.image)
            if image.state in Item.SEATLESS:
                raise InputError(
                    Message("“%(name)s” is not kept for annotation, or not yet.", name=line.image)
                )
            body = project.kind.clean(line.answer, project.taxonomy, image.size)
            rows[image.item_id].append(Row(line.where, line.annotator, body))
        except InputError as error:
            problems += error.at(line.where).problems
    return rows, problems


def _accounts(rows: dict[int, list[Row]], problems: list[Problem]) -> dict[str, User]:
    """Made in one order and before any lock, so that two imports cannot deadlock."""
    places: dict[str, str] = {}
    for row in chain.from_iterable(rows.values()):
        places.setdefault(row.annotator, row.where)
    users = {}
    for name in sorted(places, key=fold):
        try:
            users[name] = ensure_user(name)
        except IntegrityError:  # Another import has just made it.
            users[name] = user_named(name)
        except InputError as error:
            problems += error.at(places[name]).problems
    return users


IMPORT_ANSWERS = jobs.JobType(
    "import_answers", gettext_lazy("Import answers"), _work, uploads.discard
)
