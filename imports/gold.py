"""The job that imports gold which was finished elsewhere. It takes all of a file or none of it."""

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
from imports.gold_entries import Entries, Entry, save, still_to_add
from imports.gold_images import Pictures
from twinread.errors import InputError, Message, Problem
from twinread.formats.finished import Finished, open_finished
from twinread.formats.repairs import REPAIRED
from twinread.taxonomy import Taxonomy


class GoldArguments(Arguments, frozen=True):
    path: str
    dry_run: bool


def import_path(project: Project, path: Path, *, dry_run: bool = False) -> Job:
    arguments = GoldArguments(path=str(path.absolute()), dry_run=dry_run)
    return jobs.new_job(project, IMPORT_GOLD, arguments, path.absolute().name, None)


def import_gold(
    project: Project, path: Path, progress: jobs.Progress, *, dry_run: bool
) -> jobs.Report:
    """Raises InputError with every problem, in a dry run too."""
    with open_finished(path, project.taxonomy) as finished, TemporaryDirectory() as spool:
        _require_kind(project, finished)
        pictures = Pictures(project, Path(spool))
        pictures.look_at(list(dict.fromkeys(r.picture for r in finished.records)), progress.report)
        taxonomy, problems = _taxonomy_for(project, finished), list(finished.problems)
        entries = _entries(project, finished, taxonomy, pictures, problems)
        lapse_idle(project)
        with transaction.atomic():
            fresh = _checked(project, entries, problems)
        lines = _summary(project, taxonomy, fresh, len(entries), dry_run=dry_run)
        takes_unit = project.unit == "any" != finished.unit and not labels_are_in_use(project)
        unit = [Message("The project takes the unit “%(unit)s”.", unit=finished.unit)] * takes_unit
        summary = Lines([*lines, *unit, *_cautions(finished, pictures)])
        if not dry_run:
            pictures.store(progress.report)
            with transaction.atomic():
                project.lock()
                fresh = _checked(project, entries, [])  # Others have gone on working meanwhile.
                if taxonomy != project.taxonomy:
                    set_taxonomy(project, taxonomy)
                if takes_unit:
                    change_settings(project, unit=finished.unit)
                save(project, fresh)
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
    """The file's own, unless something in the project rests on the project's."""
    return project.taxonomy if labels_are_in_use(project) else finished.taxonomy or project.taxonomy


def _entries(
    project: Project,
    finished: Finished,
    taxonomy: Taxonomy | None,
    pictures: Pictures,
    problems: list[Problem],
) -> list[Entry]:
    entries = Entries(project, taxonomy, of_rows=finished.of_rows)
    for record in finished.records:
        try:
            entries.add(record, pictures.item_of(record.picture))
        except InputError as error:
            problems += error.at(record.where).problems
    return entries.finish()


def _checked(project: Project, entries: Sequence[Entry], problems: list[Problem]) -> list[Entry]:
    fresh = still_to_add(project, entries, problems)
    if problems:
        raise InputError(*problems)
    return fresh


def _summary(
    project: Project,
    taxonomy: Taxonomy | None,
    fresh: Sequence[Entry],
    total: int,
    *,
    dry_run: bool,
) -> Iterator[Message]:
    questions = [asked for entry in fresh for asked, _ in entry.questions]
    if dry_run:
        yield Message("A dry run: nothing has changed. An import would do this.")
    yield Message(
        "Images given imported gold: %(added)s, of which new to the project: %(new)s. "
        "Already here: %(present)s.",
        added=len(fresh),
        new=sum(entry.item.pk is None for entry in fresh),
        present=total - len(fresh),
    )
    if questions:
        yield Message(
            "Questions: %(count)s, of which without a box: %(boxless)s.",
            count=len(questions),
            boxless=sum(asked.boxless for asked in questions),
        )
    if synthetic := sum("synthesis" in entry.first.origin for entry in fresh):
        yield Message("Synthetic images: %(count)s.", count=synthetic)
    if renamed := sum(entry.first.picture.id not in ("", entry.item.key) for entry in fresh):
        yield Message("Images that have another id here: %(count)s.", count=renamed)
    if taxonomy and taxonomy != project.taxonomy:
        yield Message(
            "The project takes the taxonomy “%(name)s”. Labels: %(count)s.",
            name=taxonomy.name,
            count=len(taxonomy.labels),
        )
    yield Message("Imported gold has no second annotator, and adds nothing to κ.")


def _cautions(finished: Finished, pictures: Pictures) -> Iterator[Message]:
    if finished.repaired:
        yield Message(REPAIRED.template, count=finished.repaired)
    if finished.has_agreement:
        yield Message(
            "The release’s agreement figures and any blind answers stay behind, since they are "
            "not this project’s. Keep it to cite them."
        )
    # AdvSpot's script ignores EXIF, and the tool in which its boxes were drawn may not have.
    boxed = (r.picture for r in finished.records if not all(q.boxless for q in r.questions))
    if finished.of_rows and (turned := pictures.turned.intersection(boxed)):
        yield Message(
            "Photos that were turned upright: %(count)s, such as %(name)s. Their boxes are taken "
            "to be on the upright picture. Check that they fit.",
            count=len(turned),
            name=min(picture.name for picture in turned),
        )


IMPORT_GOLD = jobs.JobType("import_gold", gettext_lazy("Import gold"), GoldArguments, _work)
