"""Computing what a release's pages show: in the request for a small release, or else in a job."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from django.utils.translation import gettext_lazy as _

from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.jobs.on_demand import ensure_job
from annotation.models import Job
from evaluation.benchmarks import benchmark_of
from evaluation.leaderboard import Leaderboard
from evaluation.mistakes import mistakes_result
from evaluation.results import Result, find_missing, forget_if_withdrawn
from evaluation.scores import current_report
from evaluation.suspects import suspects_result
from exports.models import Release
from exports.release_index import ReleaseIndex, is_large
from twinread import scoring
from twinread.errors import Message

Page = Literal["index", "runs", "leaderboard", "mistakes", "suspects"]


class PrepareArguments(Arguments, frozen=True):
    release_id: int
    page: Page
    scorer: str = ""
    run_ids: list[int] = []
    min_models: int = 0


def prepare_page(release: Release, page: Page, **options: Any) -> Job | None:
    """Return the job that a page must wait for, or None if it can be shown now."""
    arguments = PrepareArguments(release_id=release.pk, page=page, **options)
    if is_large(release) and _find_steps(release, arguments):
        return ensure_job(release.project, PREPARE, arguments)
    return None


def _find_steps(release: Release, arguments: PrepareArguments) -> list[Callable[[], object]]:
    """Return a function for each result that the page needs and that is not stored yet."""
    steps: list[Callable[[], object]] = []
    if arguments.page in ("index", "mistakes", "suspects") and not ReleaseIndex(release).exists():
        steps.append(partial(_save_index, release))
    if arguments.page == "index":
        return steps
    finished = release.runs.finished()
    current = finished.filter(score__definitions=scoring.DEFINITIONS).values("pk")
    steps += [partial(current_report, run) for run in finished.exclude(pk__in=current)]
    results: list[Result[Any]] = []
    match arguments.page:
        case "leaderboard":
            results = Leaderboard(release, arguments.scorer).results()
        case "mistakes":
            results = [mistakes_result(run) for run in finished.filter(pk__in=arguments.run_ids)]
        case "suspects":
            results = [suspects_result(release, arguments.min_models)]
    return steps + [result.get for result in find_missing(release, results)]


def _save_index(release: Release) -> None:
    ReleaseIndex(release).save(benchmark_of(release))
    forget_if_withdrawn(release)


def _work(job: Job, arguments: PrepareArguments, progress: jobs.Progress) -> jobs.Report:
    release = job.project.releases.get(pk=arguments.release_id)
    release.require_not_withdrawn()
    steps = _find_steps(release, arguments)
    for done, step in enumerate(steps):
        progress.report(done, len(steps))
        step()
    return jobs.Report(Message("The figures are up to date."))


PREPARE = jobs.JobType("prepare_release", _("Figures of a release"), PrepareArguments, _work)
