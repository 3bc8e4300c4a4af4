"""The job that imports gold which was finished elsewhere. It imports all of a file or none."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction
from django.utils.translation import gettext_lazy

from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.messages import Lines
from annotation.models import Job, Project
from annotation.projects.configuration import change_settings
from annotation.projects.taxonomies import labels_are_in_use, set_taxonomy
from annotation.queue.leases import lapse_idle
from imports.gold_entries import Entries, Entry, find_new_entries, save
from imports.gold_images import ImageMatcher
from twinread.errors import InputError, Message, Problem
from twinread.formats.finished import Finished, open_finished
from twinread.formats.repairs import REPAIRED
from twinread.taxonomy import Taxonomy


class GoldArguments(Arguments, frozen=True):
    path: str
    dry_run: bool


def import_path(project: Project, path: Path, *, dry_run: bool = False) -> Job:
    """Create a job that imports the gold in this file or folder."""
    arguments = GoldArguments(path=str(path.absolute()), dry_run=dry_run)
    return jobs.new_job(project, IMPORT_GOLD, arguments, path.absolute().name, None)


def import_gold(
    project: Project, path: Path, progress: jobs.Progress, *, dry_run: bool
) -> jobs.Report:
    """Import the gold. Raise `InputError` with every problem found, in a dry run too."""
    with open_finished(path, project.taxonomy) as finished, TemporaryDirectory() as spool:
        _require_kind(project, finished)
        pictures = ImageMatcher(project, Path(spool))
        pictures.match_all(
            list(dict.fromkeys(r.picture for r in finished.records)), progress.report
        )
        taxonomy, problems = _taxonomy_for(project, finished), list(finished.problems)
        entries = _build_entries(project, finished, taxonomy, pictures, problems)
        lapse_idle(project)
        with transaction.atomic():
            new_entries = _require_valid(project, entries, problems)
        lines = _summary(project, taxonomy, new_entries, len(entries), dry_run=dry_run)
        takes_unit = project.unit == "any" != finished.unit and not labels_are_in_use(project)
        unit = [Message("The project takes the unit “%(unit)s”.", unit=finished.unit)] * takes_unit
        summary = Lines([*lines, *unit, *_warnings(finished, pictures)])
        if not dry_run:
            pictures.store(progress.report)
            with transaction.atomic():
                project.lock()
                new_entries = _require_valid(
                    project, entries, []
                )  # Work may have changed meanwhile.
                if taxonomy != project.taxonomy:
                    set_taxonomy(project, taxonomy)
                if takes_unit:
                    change_settings(project, unit=finished.unit)
                save(project, new_entries)
                # The last moment at which cancelling undoes everything.
                progress.report(len(entries), len(entries))
    return jobs.Report(summary)


def _work(job: Job, arguments: GoldArguments, progress: jobs.Progress) -> jobs.Report:
    return import_gold(job.project, Path(arguments.path), progress, dry_run=arguments.dry_run)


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
    return project.taxonomy if labels_are_in_use(project) else finished.taxonomy or project.taxonomy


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


def _require_valid(
    project: Project, entries: Sequence[Entry], problems: list[Problem]
) -> list[Entry]:
    """Return the entries that the project lacks, or raise `InputError` if there are problems."""
    new_entries = find_new_entries(project, entries, problems)
    if problems:
        raise InputError(*problems)
    return new_entries


def _summary(
    project: Project,
    taxonomy: Taxonomy | None,
    new_entries: Sequence[Entry],
    total: int,
    *,
    dry_run: bool,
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
    if taxonomy and taxonomy != project.taxonomy:
        yield Message(
            "The project takes the taxonomy “%(name)s”. Labels: %(count)s.",
            name=taxonomy.name,
            count=len(taxonomy.labels),
        )
    yield Message("Imported gold has no second annotator, and adds nothing to κ.")


def _warnings(finished: Finished, pictures: ImageMatcher) -> Iterator[Message]:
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
