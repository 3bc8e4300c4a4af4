"""The job that imports gold which was finished elsewhere. It imports all of a file or none."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils.translation import gettext_lazy

from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.messages import Lines
from annotation.models import Job, Project
from annotation.projects.configuration import change_settings
from annotation.projects.taxonomies import labels_are_in_use, set_taxonomy
from annotation.queue.leases import lapse_idle
from annotation.storage import uploads
from imports.answers import Options, Questions, listed
from imports.gold_entries import Entries, Entry
from imports.gold_from_answers import open_as_gold
from imports.gold_images import ImageMatcher
from imports.save_imported_gold import require_new, save_entries
from twinread.errors import InputError, Message, Problem
from twinread.formats.finished import Finished, is_finished_gold, open_finished
from twinread.formats.repairs import REPAIRED
from twinread.taxonomy import Taxonomy


class GoldArguments(Arguments, frozen=True):
    path: str
    dry_run: bool
    more_paths: list[str] = []
    options: Options = {}


def import_path(
    project: Project, *paths: Path, options: Options | None = None, dry_run: bool = False
) -> Job:
    """Create a job that imports the gold in these files or folders."""
    first, *others = (str(path.absolute()) for path in paths)
    arguments = GoldArguments(path=first, more_paths=others, options=options or {}, dry_run=dry_run)
    title = uploads.title_of([path.absolute().name for path in paths])
    return jobs.new_job(project, IMPORT_GOLD, arguments, title, None)


def is_gold(paths: Sequence[Path], options: Options) -> bool:
    """Return whether the files are to be imported as gold. Refuse options that gold lacks."""
    if not any(map(is_finished_gold, paths)):
        if options.get("as_gold") and (options.get("annotators") or options.get("renames")):
            raise InputError(Message("Gold has no annotators, so none can be named or renamed."))
        return bool(options.get("as_gold"))
    if len(paths) > 1 or any(map(options.get, ("annotators", "renames", "text_field"))):
        raise InputError(
            Message("Finished gold is imported by itself, with no annotator or text field.")
        )
    return True


def find_questions(project: Project, paths: Sequence[Path], options: Options) -> Questions:
    """Read files of answers only to learn what to ask before they become gold."""
    with open_as_gold(project, paths, options) as (_, questions):
        return questions


def import_gold(
    project: Project,
    paths: Sequence[Path],
    options: Options,
    progress: jobs.Progress,
    *,
    dry_run: bool,
    ask: Callable[[Questions], None] | None = None,
) -> jobs.Report:
    """Import the gold. Raise `InputError` with every problem found, in a dry run too.

    A dry run may give the questions to `ask`. Otherwise each unanswered one is a problem.
    """
    with (
        _open(project, paths, options, ask if dry_run else None) as finished,
        TemporaryDirectory() as spool,
    ):
        _require_kind(project, finished)
        pictures = ImageMatcher(project, Path(spool))
        pictures.match_all(
            list(dict.fromkeys(r.picture for r in finished.records)), progress.report
        )
        taxonomy, problems = _taxonomy_for(project, finished), list(finished.problems)
        entries = _build_entries(project, finished, taxonomy, pictures, problems)
        lapse_idle(project)
        new_entries = require_new(project, entries, problems, progress)
        lines = _summary(
            project,
            taxonomy,
            new_entries,
            len(entries),
            dry_run=dry_run,
            extends_taxonomy=finished.extends_taxonomy,
        )
        takes_unit = project.unit == "any" != finished.unit and not labels_are_in_use(project)
        unit = [Message("The project takes the unit “%(unit)s”.", unit=finished.unit)] * takes_unit
        summary = Lines([*lines, *unit, *_warnings(finished, pictures)])

        def change_project() -> None:
            if taxonomy != project.taxonomy:
                set_taxonomy(project, taxonomy)
            if takes_unit:
                change_settings(project, unit=finished.unit)

        if not dry_run:
            pictures.store(progress.report)
            try:
                save_entries(project, new_entries, change_project, problems, progress)
            finally:
                pictures.restore_files()
    return jobs.Report(summary)


def _work(job: Job, arguments: GoldArguments, progress: jobs.Progress) -> jobs.Report:
    paths = [Path(path) for path in (arguments.path, *arguments.more_paths)]
    return import_gold(job.project, paths, arguments.options, progress, dry_run=arguments.dry_run)


@contextmanager
def _open(
    project: Project,
    paths: Sequence[Path],
    options: Options,
    ask: Callable[[Questions], None] | None,
) -> Iterator[Finished]:
    if not options.get("as_gold") or is_finished_gold(paths[0]):
        with open_finished(paths[0], project.taxonomy) as finished:
            yield finished
        return
    with open_as_gold(project, paths, options) as (finished, questions):
        if ask:
            ask(questions)
        elif unanswered := questions.unanswered(options):
            raise InputError(*unanswered, *finished.problems)
        yield finished


def _require_kind(project: Project, finished: Finished) -> None:
    if finished.kind.name != project.kind.name:
        raise InputError(
            Message(
                "This gold is of the kind “%(found)s”, and the project of the kind “%(kind)s”.",
                found=finished.kind.name,
                kind=project.kind.name,
            )
        )


def _taxonomy_for(project: Project, finished: Finished) -> Taxonomy | None:
    """Return the file's taxonomy, unless it has none or the project's labels are in use."""
    is_fixed = labels_are_in_use(project) and not finished.extends_taxonomy
    return project.taxonomy if is_fixed else finished.taxonomy or project.taxonomy


def _build_entries(
    project: Project,
    finished: Finished,
    taxonomy: Taxonomy | None,
    pictures: ImageMatcher,
    problems: list[Problem],
) -> list[Entry]:
    entries = Entries(project, taxonomy, of_rows=finished.of_rows)
    for record in finished.records:
        try:
            entries.add(record, pictures.get_item(record.picture))
        except InputError as error:
            problems += error.at(record.where).problems
    return entries.finish()


def _summary(
    project: Project,
    taxonomy: Taxonomy | None,
    new_entries: Sequence[Entry],
    total: int,
    *,
    dry_run: bool,
    extends_taxonomy: bool,
) -> Iterator[Message]:
    questions = [question for entry in new_entries for question, _ in entry.questions]
    if dry_run:
        yield Message("A dry run: nothing has changed. An import would do this.")
    yield Message(
        "Images given imported gold: %(added)s, of which new to the project: %(new)s. "
        "Already here: %(present)s.",
        added=len(new_entries),
        new=sum(entry.item.pk is None for entry in new_entries),
        present=total - len(new_entries),
    )
    if questions:
        yield Message(
            "Questions: %(count)s, of which without a box: %(boxless)s.",
            count=len(questions),
            boxless=sum(question.boxless for question in questions),
        )
    if synthetic := sum("synthesis" in entry.first.origin for entry in new_entries):
        yield Message("Synthetic images: %(count)s.", count=synthetic)
    if renamed := sum(entry.first.picture.id not in ("", entry.item.key) for entry in new_entries):
        yield Message("Images that have another id here: %(count)s.", count=renamed)
    if taxonomy and taxonomy != project.taxonomy and extends_taxonomy:
        new = taxonomy.labels.keys() - set(project.taxonomy.labels if project.taxonomy else ())
        yield Message("New labels in the taxonomy: %(names)s.", names=listed(sorted(new)))
    elif taxonomy and taxonomy != project.taxonomy:
        yield Message(
            "The project takes the taxonomy “%(name)s”. Labels: %(count)s.",
            name=taxonomy.name,
            count=len(taxonomy.labels),
        )
    yield Message("Imported gold has no second annotator, and adds nothing to κ.")


def _warnings(finished: Finished, pictures: ImageMatcher) -> Iterator[Message]:
    yield from finished.notes()
    if finished.repaired:
        yield Message(REPAIRED.template, count=finished.repaired)
    if finished.has_agreement:
        yield Message(
            "The release’s agreement figures and any blind answers stay behind, since they are "
            "not this project’s. Keep it to cite them."
        )
    # AdvSpot's script ignores EXIF, and the tool in which its boxes were drawn may not have.
    boxed = (r.picture for r in finished.records if not all(q.boxless for q in r.questions))
    if finished.of_rows and (rotated := pictures.rotated.intersection(boxed)):
        yield Message(
            "Photos that were turned upright: %(count)s, such as %(name)s. Their boxes are taken "
            "to be on the upright picture. Check that they fit.",
            count=len(rotated),
            name=min(picture.name for picture in rotated),
        )


IMPORT_GOLD = jobs.JobType("import_gold", gettext_lazy("Import gold"), GoldArguments, _work)
