"""Scoring a human baseline that has all of its answers. For a large release, a job does it."""

from django.db import transaction
from django.utils.translation import gettext_lazy as _

from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.jobs.on_demand import ensure_job
from annotation.models import Job
from evaluation.benchmarks import benchmark_of
from evaluation.models import Run
from evaluation.scores import finish, store_score
from exports.release_index import is_large
from twinread import scoring
from twinread.errors import Message


class ScoreArguments(Arguments, frozen=True):
    run_id: int


def score_baseline(run: Run) -> None:
    """Score a baseline now, or start a job that will. The caller holds the run's lock."""
    if is_large(run.release):
        arguments = ScoreArguments(run_id=run.pk)
        jobs.send(jobs.new_job(run.release.project, SCORE, arguments, "", None))
    else:
        finish(run)


def scoring_job(run: Run) -> Job:
    """Return the job that a closed baseline without a score waits for. A failed one is retried."""
    return ensure_job(run.release.project, SCORE, ScoreArguments(run_id=run.pk))


def _work(job: Job, arguments: ScoreArguments, progress: jobs.Progress) -> jobs.Report:
    """Score without holding a lock. If an answer is revised meanwhile, its own job scores again."""
    run = Run.objects.get(pk=arguments.run_id)
    run.release.require_not_withdrawn()
    answers = run.predictions.order_by("pk").values_list("case_id", "answer")
    scored = list(answers.all())
    predictions = [scoring.Prediction(*row) for row in scored]
    report = scoring.score(benchmark_of(run.release), predictions, "", run.case_ids)
    with transaction.atomic():
        run = Run.objects.select_for_update(no_key=True).get(pk=run.pk)
        if list(answers.all()) == scored:
            store_score(run, report)
    return jobs.Report(Message("The baseline is scored."))


SCORE = jobs.JobType("score_baseline", _("Score a human baseline"), ScoreArguments, _work)
