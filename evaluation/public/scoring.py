"""Scoring entries for a public leaderboard: on the hidden splits, or else on every image."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.storage import default_storage
from django.utils.translation import gettext_lazy as _

from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.models import Job
from evaluation.benchmarks import benchmark_of
from evaluation.leaderboard import PUBLISHED, scorer_name
from evaluation.models import PublicEntry, PublicScore, Run
from evaluation.scores import predictions_of, storable
from exports.delivery import opened
from exports.models import Publication
from twinread import scoring
from twinread.backends import BoxConvention, Frame
from twinread.errors import InputError, Message
from twinread.figures import score_figures
from twinread.kinds.scorers import Item, Metric, Question, Scorer


def public_metrics(scorer: type[Scorer[object]] | Scorer[object]) -> list[Metric]:
    """Return the figures that a public leaderboard shows, the headline first."""
    headline = scoring.headline_of(scorer)
    own = [metric for metric in scorer.metrics if not metric.key.startswith(PUBLISHED)]
    shown = own if len(own) <= 5 else [metric for metric in own if metric.main]
    return [headline, *(metric for metric in shown if metric != headline)]


class PublicScorer:
    """Reads and scores predictions for one publication."""

    def __init__(self, publication: Publication) -> None:
        self.publication, self._gold = publication, benchmark_of(publication.release)

    def check_file(self, path: Path, convention: str) -> tuple[list[scoring.Prediction], str]:
        """Return a file's predictions and their scorer's name, or raise `InputError`.

        It reads no hidden gold. A refusal costs no submission, so it must say nothing about that.
        """
        blind = self._without_hidden_gold
        predictions = [
            p._replace(answer=storable(p.answer), reply=storable(p.reply))
            for p in scoring.read_predictions(path, blind.items)
        ]
        frame_of = partial(Frame.within, convention=BoxConvention(convention))
        marks = scoring.mark(blind, scoring.convert_replies(blind, predictions, frame_of))
        if not any(m.state != "missing" and m.case.id in self._ranked_ids for m in marks):
            raise InputError(
                Message("The file holds no prediction for the images that the leaderboard ranks.")
            )
        return predictions, marks.scorer.name

    def score_submission(self, entry: PublicEntry) -> None:
        with TemporaryDirectory() as folder, default_storage.open(entry.file) as stored:
            with (path := Path(folder, entry.file_name)).open("wb") as copy:
                shutil.copyfileobj(stored, copy)
            predictions, scorer = self.check_file(path, entry.box_convention)
        frame_of = partial(Frame.within, convention=BoxConvention(entry.box_convention))
        converted = scoring.convert_replies(self._gold, predictions, frame_of, scorer, check=False)
        self._save(entry, converted, scorer)

    def score_run(self, run: Run) -> None:
        """Score a project's finished run, unless it was asked only some of the ranked cases."""
        scorer = scorer_name(run)
        cases = {case.id for case in scoring.scorer_of(self._ranked, scorer).cases()}
        if cases and (run.case_ids is None or cases.issubset(run.case_ids)):
            fields = {"title": str(run), "author": run.author, "created_at": run.created_at}
            entry, _is_new = PublicEntry.objects.update_or_create(
                run=run, release=run.release, defaults=fields
            )
            self._save(entry, predictions_of(run), scorer)

    def _save(
        self, entry: PublicEntry, predictions: Sequence[scoring.Prediction], scorer: str
    ) -> None:
        ranked = [prediction for prediction in predictions if prediction.id in self._ranked_ids]
        marks = scoring.mark(self._ranked, ranked, scorer)
        report = scoring.report(marks)
        figures = score_figures(public_metrics(marks.scorer), report)
        totals = {
            "scorer": scorer,
            "value": round(figures[0].value or 0, 12),
            "figures": {f.key: {"value": f.value, "low": f.low, "high": f.high} for f in figures},
            "cases": report["n"],
            "missing": report["missing"],
        }
        PublicScore.objects.update_or_create(
            entry=entry, publication=self.publication, defaults=totals
        )

    @cached_property
    def _ranked_ids(self) -> set[str]:
        """Return the ids of the ranked items, and of those of their questions that are public."""
        ranks_all = not self.publication.hidden_splits
        return {
            id_
            for item in opened(self.publication).items()
            if ranks_all or "hidden" in item
            for id_ in (item["id"], *(question["id"] for question in item["questions"]))
        }

    @cached_property
    def _ranked(self) -> scoring.Benchmark:
        items = [
            item._replace(questions=[q for q in item.questions if q.id in self._ranked_ids])
            for item in self._gold.items
            if item.id in self._ranked_ids
        ]
        return replace(self._gold, items=items)

    @cached_property
    def _without_hidden_gold(self) -> scoring.Benchmark:
        def blank(item: Item) -> Item:
            whole = [0.0, 0.0, *map(float, item.size)]
            questions = [Question(q.id, "?", whole, boxless=True) for q in item.questions]
            return item._replace(answer={self._gold.kind.field: []}, questions=questions)

        hidden = self.publication.hidden_splits
        items = [blank(item) if item.split in hidden else item for item in self._gold.items]
        return replace(self._gold, items=items)


def score_entries(publication: Publication, **_: object) -> None:
    """Score the release's runs and earlier submissions for a new public copy."""
    scorer, release = PublicScorer(publication), publication.release
    for run in release.runs.finished():
        scorer.score_run(run)
    for entry in release.public_entries.filter(removed_at=None).exclude(file=""):
        try:
            scorer.score_submission(entry)
        except (InputError, FileNotFoundError):
            continue  # It answers other splits, or has been removed meanwhile.


class ScoreRunArguments(Arguments, frozen=True):
    run_id: int


def start_scoring_run(instance: Run, update_fields: frozenset[str] | None, **_: object) -> None:
    """Start the job that adds a run to the public leaderboard, if it has just finished."""
    has_finished = instance.finished_at and "finished_at" in (update_fields or ())
    if has_finished and instance.release.publications.with_files().exists():
        arguments = ScoreRunArguments(run_id=instance.pk)
        project = instance.release.project
        jobs.send(jobs.new_job(project, SCORE_RUN, arguments, str(instance), None))


def _work(job: Job, arguments: ScoreRunArguments, progress: jobs.Progress) -> jobs.Report:
    for run in Run.objects.finished().filter(pk=arguments.run_id):
        for publication in run.release.publications.with_files():
            PublicScorer(publication).score_run(run)
    return jobs.Report(Message("The figures are up to date."))


SCORE_RUN = jobs.JobType(
    "score_public_run", _("Score a run for the public leaderboard"), ScoreRunArguments, _work
)
