"""The job that imports blind answers. It imports all of the files or none of them."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.messages import Lines, stored
from annotation.models import Item, Job, Project
from annotation.queue.leases import lapse_idle
from annotation.stages.annotate import BLIND_ANSWERS
from annotation.storage import uploads
from imports.answer_rows import Row, Rows
from imports.image_names import ImageNames
from imports.save_imported_answers import check_rows, save_rows
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import AnswerReader, FoundLabels, find_labels
from twinread.taxonomy import Taxonomy

BATCH = 2000
NAMES_SHOWN = 30
MAX_NAMES_ASKED = 500

Options = Mapping[str, Any]
"""`keep_empty`, `add_labels` and `AnswerReader`'s own options, where given."""


class AnswerArguments(Arguments, frozen=True):
    paths: list[str]
    options: Options
    dry_run: bool


class Questions(NamedTuple):
    """What only the lead can decide about some files."""

    annotators: list[str]
    """Each name as it is in the files."""
    labels: list[str]
    """The first of the labels that the taxonomy lacks."""
    label_count: int
    unmarked: list[str]
    """The first of the images with nothing marked, which perhaps nobody has opened."""
    unmarked_count: int

    @classmethod
    def of(cls, reader: AnswerReader, taxonomy: Taxonomy | None) -> Self:
        labels, unmarked = reader.labels.missing_from(taxonomy), reader.unmarked
        shown = (list(map(stored, names[: NAMES_SHOWN + 1])) for names in (labels, unmarked))
        annotators = list(reader.annotators)[:MAX_NAMES_ASKED]
        return cls(annotators, next(shown), len(labels), next(shown), len(unmarked))

    def asks_about_labels(self, options: Options) -> bool:
        return bool(self.labels and not (options.get("add_labels") or options.get("ignore_labels")))

    def asks_about_unmarked(self, options: Options) -> bool:
        return bool(self.unmarked and not (options.get("keep_empty") or options.get("skip_empty")))

    def unanswered(self, options: Options) -> list[Problem]:
        """Return a problem for each question that the command's options leave open."""
        labels = Message(
            "Labels that the project’s taxonomy lacks: %(count)s (%(names)s). Use --add-labels to "
            "add them to it, or --ignore-labels to leave them out.",
            count=self.label_count,
            names=listed(self.labels),
        )
        unmarked = Message(
            "Images with nothing marked: %(count)s (%(names)s). CVAT and COCO also list images "
            "that nobody has opened. Use --keep-empty if they were checked and have nothing, or "
            "--skip-empty to leave them unanswered.",
            count=self.unmarked_count,
            names=listed(self.unmarked),
        )
        causes = [labels] * self.asks_about_labels(options)
        causes += [unmarked] * self.asks_about_unmarked(options)
        return [Problem("", cause) for cause in causes]


def import_path(
    project: Project, *paths: Path, options: Options | None = None, dry_run: bool = False
) -> Job:
    """Create a job that imports the answers in these files or folders."""
    arguments = AnswerArguments(
        paths=[str(path.absolute()) for path in paths], options=options or {}, dry_run=dry_run
    )
    title = uploads.title_of([path.absolute().name for path in paths])
    return jobs.new_job(project, IMPORT_ANSWERS, arguments, title, None)


def find_questions(project: Project, paths: Sequence[Path], options: Options) -> Questions:
    """Read the files only to learn what to ask. Their problems are left for the import."""
    reader = _reader(project, project.taxonomy, paths, options)
    with suppress(InputError), reader:
        deque(reader, maxlen=0)
    return Questions.of(reader, project.taxonomy)


def import_answers(
    project: Project,
    paths: Sequence[Path],
    options: Options,
    progress: jobs.Progress,
    *,
    dry_run: bool,
    ask: Callable[[Questions], None] | None = None,
) -> jobs.Report:
    """Import the files. A dry run only checks them, and returns their problems.

    A dry run may give the questions to `ask`. Otherwise each unanswered one is a problem.
    """
    before, labels_found = project.taxonomy, FoundLabels()
    if options.get("add_labels"):
        labels_found = find_labels(paths, project.kind, **_reader_options(options))
    reader = _reader(project, labels_found.added_to(before, project.kind), paths, options)
    rows = _read(project, reader, progress)
    questions = Questions.of(reader, before)
    if unanswered := questions.unanswered(options):
        reader.log.clear_notes()  # They would state an outcome that is not yet decided.
    if ask and dry_run:
        ask(questions)
    else:
        reader.log.problems[:0] = unanswered
    return _import(project, reader, rows, labels_found, progress, dry_run)


def _reader_options(options: Options) -> dict[str, Any]:
    """Return the options that `AnswerReader` takes."""
    return {name: options[name] for name in options.keys() - {"keep_empty", "add_labels"}}


def _reader(
    project: Project, taxonomy: Taxonomy | None, paths: Sequence[Path], options: Options
) -> AnswerReader:
    return AnswerReader(paths, project.kind, taxonomy, any_label=False, **_reader_options(options))


def _import(
    project: Project,
    reader: AnswerReader,
    rows: Rows,
    labels: FoundLabels,
    progress: jobs.Progress,
    dry_run: bool,
) -> jobs.Report:
    problems, count = reader.log.problems, rows.counts.total()
    findings = _describe_files(reader, rows) if dry_run else []
    if new := labels.missing_from(project.taxonomy):
        findings.append(Message("New labels in the taxonomy: %(names)s.", names=listed(new)))
    lapse_idle(project)
    if dry_run:
        added = check_rows(project, rows, problems)
    else:
        added = save_rows(project, rows, labels, problems, progress)
    counts = {"added": added, "present": count - added}
    if problems:
        outcome = Message("Nothing can be imported until the problems are fixed.")
    elif dry_run:
        outcome = Message(
            "Nothing is imported yet. Answers to add: %(added)s. Already here: %(present)s.",
            **counts,
        )
    else:
        outcome = Message("Answers added: %(added)s. Already here: %(present)s.", **counts)
    return jobs.Report(Lines([outcome, *findings, *reader.log.notes()]), problems)


def _work(job: Job, arguments: AnswerArguments, progress: jobs.Progress) -> jobs.Report:
    paths = [Path(path) for path in arguments.paths]
    return import_answers(
        job.project, paths, arguments.options, progress, dry_run=arguments.dry_run
    )


def _read(project: Project, reader: AnswerReader, progress: jobs.Progress) -> Rows:
    """Return the valid answers. The others' problems go to the reader's log."""
    names, rows = ImageNames(project), Rows()
    with suppress(InputError), reader:
        for position, raw in enumerate(reader):
            if position % BATCH == 0:
                progress.report(position, max(position, BLIND_ANSWERS * len(names)))
            with reader.log.collecting(raw.where):
                image = names.find_for(raw)
                if image.state in Item.NOT_FOR_ANNOTATION:
                    raise InputError(
                        Message(
                            "“%(name)s” is not kept for annotation, or not yet.", name=raw.image
                        )
                    )
                body = reader.clean(raw, image.size)
                rows.add(image.item_id, Row(raw.where, raw.annotator, body))
    return rows


def _describe_files(reader: AnswerReader, rows: Rows) -> list[Message]:
    """Return the lines of a dry run's summary that describe the files."""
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
            names=listed([f"{name} ({count})" for name, count in answers.items()]),
        ),
    ]
    if new := [name for name in answers if not User.objects.named(name).exists()]:
        findings.append(
            Message("New accounts, which cannot sign in: %(names)s.", names=listed(new))
        )
    return findings


def listed(names: list[str]) -> str:
    """Join the first names, with control characters escaped so that they are safe to print."""
    shown = [repr(name)[1:-1] for name in names[:NAMES_SHOWN]]
    return ", ".join([*shown, "…"] if names[NAMES_SHOWN:] else shown)


IMPORT_ANSWERS = jobs.JobType(
    "import_answers", gettext_lazy("Import answers"), AnswerArguments, _work
)
