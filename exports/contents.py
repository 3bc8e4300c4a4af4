"""Writing a release's text files: its items, counts, agreement figures and datasheet."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from random import SystemRandom
from typing import Any

from django.db.models import Q

from accounts.models import User
from adjudication.models import Gold
from adjudication.stats.agreement import reported
from adjudication.stats.drops import drops_of
from adjudication.stats.tallies import causes_of_disputes
from annotation.jobs import Progress
from annotation.models import Project
from exports.assistance import Assistance
from exports.changes import Changes
from exports.datasheet import ORIGINS, datasheet
from exports.models import Release, sections_of
from exports.rights import Rights
from exports.rows import BATCH, LEFT_OUT, Row, as_item, iter_rows
from questions.accepted import drafting_facts
from questions.funnel import count_states
from questions.models import Question
from study.summary import funnel_of, study_facts
from twinread.agreement import Record, hide_categories, measure
from twinread.errors import InputError, Message
from twinread.formats.release import FORMAT, ReleaseWriter

SIMULATED = "simulated-"
"""The username prefix of an account whose answers a program gave, as in the demo."""


def write_text_files(release: Release, folder: Path, progress: Progress) -> dict[str, Any]:
    """Write the files into `folder`. Return the facts, which are benchmark.json without items."""
    project = release.project
    with ReleaseWriter(folder) as writer:
        item_writer = _ItemWriter(release, writer)
        agreement = measure(project.kind, project.taxonomy, item_writer.records(progress))
        counts = item_writer.counts.facts()
        if not counts["released"]:
            raise InputError(Message("No image has gold yet, so there is nothing to release."))
        facts = _settings(release) | {
            **({"synthetic": True} if counts["synthetic"] else {}),
            "agreement": agreement,
            **study_facts(project, agreement),
            "counts": counts,
            "funnel": funnel_of(project) | {"released": counts["released"]},
            "rights": item_writer.rights.facts(),
            **({"drafting": drafting_facts(project)} if project.kind.has_questions else {}),
        }
        facts["since"] = item_writer.changes.since(facts)
        writer.finish(facts, datasheet(facts, item_writer.changes.shown))
    return facts


class _ItemWriter:
    """A single pass over the items, so that figures match the blind answers while people work."""

    def __init__(self, release: Release, writer: ReleaseWriter) -> None:
        self._release, self._writer = release, writer
        self._has_blind_answers = release.has_blind_answers
        self._pseudonyms = _Pseudonyms(release.project)
        self.counts, self.rights = _Counts(release.project), Rights()
        self.changes = Changes(release, writer)
        self._unreleased: list[Record] = []
        self._released_categories: set[str] = set()

    def records(self, progress: Progress) -> Iterator[Record]:
        """Write each item, and yield the records from which agreement is measured."""
        total = self._release.project.items.count()
        for position, row in enumerate(iter_rows(self._release)):
            if position % BATCH == 0:
                progress.report(position, max(total, position))
            record = self._record(row) if row["is_reported"] else None
            self.counts.add(row)
            self._write(row, record if self._has_blind_answers else None)
            if record:
                yield record
        for record in hide_categories(self._unreleased, self._released_categories):
            self._writer.append("unreleased_comparisons", _without_times(record))

    def _record(self, row: Row) -> Record:
        return Record(
            (
                self._pseudonyms[row["first__annotator_a"]],
                self._pseudonyms[row["first__annotator_b"]],
            ),
            row["first__language"],
            row["first__agreed"],
            row["first__marked"],
            row["first__ratings"],
            row["first__counts"],
            units=row["first__units"],
        )

    def _write(self, row: Row, published: Record | None) -> None:
        if row["outcome"] in LEFT_OUT:
            self.changes.left_out(row["key"], row["outcome"])
            if published:  # No id, text or box: it may be held out, or show personal details.
                self._unreleased.append(published)
            return
        self.changes.released(item := as_item(row))
        self.rights.add(
            row["source"], row["licence"], row["url"], redistributable=row["redistributable"]
        )
        if published and row["blacked_out"]:  # The blind answers quote what is hidden now.
            self._unreleased.append(published)
        elif published:
            self._released_categories.update(chain.from_iterable(published.units))
            item["blind_answers"] = [
                {"annotator": name, "answer": row[f"first__answer_{side}__body"]}
                for name, side in zip(published.raters, "ab", strict=True)
            ]
        self._writer.add(item, row["image"])


class _Pseudonyms(dict[int, str]):
    """Annotators' pseudonyms by user id. They are random, since any order hints at who is who."""

    def __init__(self, project: Project) -> None:
        a, b = (reported(project).values_list(f"annotator_{side}", flat=True) for side in "ab")
        people = list(a.union(b))
        SystemRandom().shuffle(people)
        super().__init__((person, f"A{number}") for number, person in enumerate(people, 1))

    def __missing__(self, newcomer: int) -> str:
        return self.setdefault(newcomer, f"A{len(self) + 1}")


class _Counts:
    def __init__(self, project: Project) -> None:
        self._project, self._kind = project, project.kind
        self._outcomes, self._languages, self._labels = (
            Counter[str](),
            Counter[str](),
            Counter[str](),
        )
        self._questions, self._imports = Counter[str](), Counter[str]()
        self._guidelines, self._annotators = Counter[int](), set[int]()
        self._drafting_models, self._splits = Counter[str](), Counter[str]()
        self._transcribed = self._synthetic = self._piloted = 0
        self._ignored = self._partly_annotated = 0
        self._assistance = Assistance(project)

    def add(self, row: Row) -> None:
        self._outcomes[row["outcome"]] += 1
        if row["first__annotator_a"]:
            self._piloted += row["piloted"]
            self._guidelines[row["first__guideline_version"]] += 1
            self._annotators |= {row["first__annotator_a"], row["first__annotator_b"]}
        if row["outcome"] in LEFT_OUT:
            return
        kind, gold, origin = self._kind, row["gold__body"], row["imported__facts"]
        self._assistance.add(row)
        self._languages[row["language"]] += 1
        self._splits[row["split"]] += 1
        self._labels.update([label for part in gold[kind.field] for label in kind.labels_of(part)])
        self._questions.update(map(_origin, row["questions"]))
        provenances = (question["provenance"] for question in row["questions"])
        self._drafting_models.update(source["model"] for source in provenances if "model" in source)
        self._transcribed += "text" in gold
        self._ignored += len(gold.get("ignored", ()))
        # Dropped regions become ignored regions, but gold from before they existed has none.
        self._partly_annotated += (
            row["had_drops"]
            and row["outcome"] == Gold.DecidedBy.AGREEMENT
            and "ignored" not in gold
        )
        if origin:
            self._synthetic += "synthesis" in origin
            if (
                row["outcome"] != Gold.DecidedBy.AGREEMENT
            ):  # A later round can replace imported gold.
                self._imports[origin["imported"]["from"]] += 1

    def facts(self) -> dict[str, Any]:
        project, released = self._project, self._languages.total()
        imported = Q(answer_a__imported=True) | Q(answer_b__imported=True)
        counts = {
            "images": self._outcomes.total(),
            "released": released,
            "decided_by": {method: self._outcomes[method] for method in Gold.DecidedBy.values},
            "left_out": {reason: self._outcomes[reason] for reason in LEFT_OUT},
            "by_language": dict(sorted(self._languages.items())),
            "by_label": dict(sorted(self._labels.items())),
            "annotators": len(self._annotators),
            "by_guideline": {str(v): n for v, n in sorted(self._guidelines.items())},
            "imported_answers": reported(project).filter(imported).count(),
            "imported_from": dict(sorted(self._imports.items())),
            "synthetic": self._synthetic,
            "pilot_images": self._piloted,
            "disputes": {cause: n.times for cause, n in causes_of_disputes(project).items()},
            "dropped": drops_of(project)._asdict(),
        }
        if by_split := {split: n for split, n in sorted(self._splits.items()) if split}:
            counts["by_split"] = by_split
        if assisted := self._assistance.facts():
            counts["assisted"] = assisted
        annotators = User.objects.filter(pk__in=self._annotators)
        if simulated := annotators.filter(username__startswith=SIMULATED).count():
            counts["simulated_annotators"] = simulated
        if project.kind.has_units:
            counts |= {"ignored_regions": self._ignored, "partly_annotated": self._partly_annotated}
        if project.has_oracle:
            counts["without_oracle_text"] = released - self._transcribed
        if project.kind.has_questions:
            states = count_states(project)
            counts["questions"] = {
                "regions": states.total() - states[Question.State.STALE],
                "released": self._questions.total(),
                "by_origin": {origin: self._questions[origin] for origin in ORIGINS},
                "by_model": dict(sorted(self._drafting_models.items())),
            }
        return counts


def _settings(release: Release) -> dict[str, Any]:
    project, selection = release.project, release.selection
    tolerances = {n: getattr(project, n) for n in ("min_iou", "edge_tolerance", "text_tolerance")}
    return {
        "format": FORMAT,
        "name": project.slug,
        "title": project.name,
        "version": release.version,
        "date": f"{release.frozen_at:%Y-%m-%d}",
        "kind": project.kind_name,
        "taxonomy": project.taxonomy.model_dump(mode="json") if project.taxonomy else None,
        "protocol": {
            "on_disagreement": project.on_disagreement,
            "guideline_version": project.guideline_version,
            **(tolerances if project.kind.has_tolerances else {}),
            **({"unit": project.unit} if project.kind.has_units else {}),
        },
        "selection": selection
        and {"name": selection.name, "seed": selection.seed, "targets": selection.targets},
        "blind_answers": release.has_blind_answers,
        "url": release.public_url,
        "datasheet": sections_of(project),
    }


def _without_times(record: Record) -> dict[str, Any]:
    return {field: value for field, value in vars(record).items() if field != "times"}


def _origin(question: dict[str, Any]) -> str:
    provenance = question["provenance"]
    if provenance["drafted_by"] == "model":
        return "edited" if provenance["edited"] else "drafted"
    return "written" if provenance["drafted_by"] == "person" else "imported"
