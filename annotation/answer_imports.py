"""The job that imports blind answers. It takes all of the files or none of them."""

from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.translation import gettext_lazy

from accounts.models import User
from accounts.users import ensure_user, user_named
from annotation import jobs, uploads
from annotation.annotate import BLIND_ANSWERS
from annotation.image_names import ImageNames
from annotation.imported_rows import Row, Rows
from annotation.messages import Lines
from annotation.models import Item, Job, Project
from annotation.queue.leases import lapse_idle
from annotation.seating import Seating
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import AnswerReader
from twinread.text import fold

BATCH = 2000
NAMES_SHOWN = 30

Options = Mapping[str, Any]
"""`AnswerReader`'s `annotators`, `renames`, `text_field` and `skip_empty`, where given."""


def import_path(
    project: Project, *paths: Path, options: Options | None = None, dry_run: bool = False
) -> Job:
    return jobs.new_job(
        project,
        IMPORT_ANSWERS,
        uploads.title_of([path.absolute().name for path in paths]),
        None,
        paths=[str(path.absolute()) for path in paths],
        options=options or {},
        dry_run=dry_run,
    )


def reader_of(project: Project, paths: Sequence[Path], options: Options) -> AnswerReader:
    return AnswerReader(paths, project.kind, project.taxonomy, any_label=False, **options)


def import_answers(
    project: Project, reader: AnswerReader, progress: jobs.Progress, *, dry_run: bool
) -> jobs.Report:
    """A dry run does the same work and undoes it. It reports problems, where a real one raises."""
    with closing(Rows()) as rows:
        _read(project, reader, rows, progress)
        return _import(project, reader, rows, progress, dry_run)


def _import(
    project: Project, reader: AnswerReader, rows: Rows, progress: jobs.Progress, dry_run: bool
) -> jobs.Report:
    problems, count = reader.log.problems, rows.counts.total()
    findings = _findings(reader, rows) if dry_run else []
    lapse_idle(project)
    with transaction.atomic():
        seating = Seating(project, _accounts(rows, problems), problems)
        seating.seat(rows)
        if problems and not dry_run:
            raise InputError(*problems)
        progress.report(count, count)  # The last moment at which cancelling undoes everything.
        transaction.set_rollback(dry_run)
    counts = {"added": seating.added, "present": count - seating.added}
    if problems:
        outcome = Message("Nothing can be imported until the problems are mended.")
    elif dry_run:
        outcome = Message(
            "Nothing is imported yet. Answers to add: %(added)s. Already here: %(present)s.",
            **counts,
        )
    else:
        outcome = Message("Answers added: %(added)s. Already here: %(present)s.", **counts)
    return jobs.Report(Lines([outcome, *findings, *reader.log.notes()]), problems)


def _work(job: Job, progress: jobs.Progress) -> jobs.Report:
    def run(*paths: Path) -> jobs.Report:
        reader = reader_of(job.project, paths, job.arguments.get("options", {}))
        return import_answers(job.project, reader, progress, dry_run=dry_run)

    dry_run = job.arguments.get("dry_run", False)
    # A job that was waiting when Twinread 0.1 was upgraded has `uploads`, or one `path`.
    if "uploads" in job.arguments:
        with uploads.fetched(job) as folder:
            return run(uploads.chosen_in(folder))
    return run(*map(Path, job.arguments.get("paths") or [job.arguments["path"]]))


def _read(project: Project, reader: AnswerReader, rows: Rows, progress: jobs.Progress) -> None:
    """Add the sound answers to `rows`. What is wrong with the others is in the reader's log."""
    names = ImageNames(project)
    with suppress(InputError), reader:
        for position, given in enumerate(reader):
            if position % BATCH == 0:
                progress.report(position, max(position, BLIND_ANSWERS * len(names)))
            with reader.log.collecting(given.where):
                image = names.find_for(given)
                if image.state in Item.SEATLESS:
                    raise InputError(
                        Message(
                            "“%(name)s” is not kept for annotation, or not yet.", name=given.image
                        )
                    )
                body = reader.clean(given, image.size)
                rows.add(image.item_id, Row(given.where, given.annotator, body))


def _findings(reader: AnswerReader, rows: Rows) -> list[Message]:
    findings = []
    if reader.formats:
        findings.append(Message("Format: %(formats)s.", formats=", ".join(reader.formats)))
    if not (answers := rows.counts):
        return findings
    images, paired = rows.count_images()
    findings += [
        Message(
            "Images matched: %(count)s. With two answers in these files: %(paired)s.",
            count=images,
            paired=paired,
        ),
        Message(
            "Annotators, with their answers: %(names)s.",
            names=_listed([f"{name} ({count})" for name, count in answers.items()]),
        ),
    ]
    if new := [name for name in answers if not User.objects.named(name).exists()]:
        findings.append(
            Message("New accounts, which cannot sign in: %(names)s.", names=_listed(new))
        )
    return findings


def _listed(names: list[str]) -> str:
    """A stranger's names must not act as control codes on a terminal."""
    shown = [repr(name)[1:-1] for name in names[:NAMES_SHOWN]]
    return ", ".join([*shown, "…"] if names[NAMES_SHOWN:] else shown)


def _accounts(rows: Rows, problems: list[Problem]) -> dict[str, User]:
    """Made in one order and before any lock, so that two imports cannot deadlock."""
    places, users = rows.first_places, {}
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
