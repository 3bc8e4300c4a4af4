"""Starting, resuming, cancelling and deleting runs, and the job that runs a model."""

from contextlib import suppress
from functools import partial

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation import jobs
from annotation.access import Access
from annotation.images.visibility import Audience, hidden_keys
from annotation.jobs.arguments import Arguments
from annotation.models import Job, Project
from evaluation import leaderboard, steps
from evaluation.benchmarks import benchmark_of, strategies_of
from evaluation.claims import get_location, live_claims
from evaluation.finishing import accept_without_calls, finish_run, has_untried_calls
from evaluation.model_calls import run_step
from evaluation.models import Call, Run
from evaluation.status import failures_of, status_of
from exports.models import Release
from exports.release_index import is_large
from inference.models import VisionModel
from inference.reservations import end_reservation, reserve_model
from twinread.backends import ModelUnavailableError
from twinread.errors import InputError, Message
from twinread.strategies import choose_among, oracle_texts


def run_in(project: Project, run_id: int) -> Run:
    """Return a project's run. Raise 404 if there is none, and 410 if its release is withdrawn."""
    runs = Run.objects.filter(release__project=project).select_related("job", "release__project")
    run = get_object_or_404(runs, pk=run_id)
    run.release.require_not_withdrawn()
    return run


def start_run(
    release: Release,
    model: VisionModel,
    author: User | None = None,
    *,
    strategy: str = "",
    reader: VisionModel | None = None,
    fresh: bool = False,
    accept_missing: bool = False,
) -> Run:
    """Return the run of this model and strategy. Unless it is finished, send or run its `job`.

    An unfinished one is resumed, with the model's settings as they are now. A finished one is
    reused if those settings and the weights are the same, but first asks again for the calls that
    failed and the images that may be sent now. A `fresh` run asks for every reply anew. With
    `accept_missing`, failed calls count as missing, and are not retried if only they remain.
    """
    chosen = choose_among(strategies_of(release), model.settings, strategy)
    if reader and not chosen.needs_text:
        raise InputError(Message("Only the strategy ocr-llm takes its text from a reader."))
    if chosen.needs_text and not reader and not is_large(release):  # Otherwise its job checks.
        oracle_texts(benchmark_of(release))
    fields = steps.describe(release, chosen, model, reader)
    wanted = Run(source=Run.Source.MODEL, **fields)
    # Reading them may ask the Hub. If only a worker can, no finished run is sure to have them.
    weights: dict[str, str] | None = None if steps.with_weights(model, reader) else {}
    if weights is None and release.runs.alike(wanted).exclude(weights={}).exists():
        with suppress(ModelUnavailableError):
            weights = steps.read_weights(model, reader)

    with transaction.atomic():
        Release.objects.select_for_update(no_key=True).get(pk=release.pk)
        alike = list(release.runs.alike(wanted))
        same = [
            run
            for run in alike
            if steps.is_unchanged(run, model, reader) and (run.weights == weights or _is_live(run))
        ]
        unfinished = [run for run in (*same, *alike) if not run.finished_at]
        if same and not fresh:
            run = same[0]
            if accept_missing and accept_without_calls(run):
                return run
            if run.finished_at and not _may_be_completed(run, steps.audience_of(model, reader)):
                return run
        elif unfinished:
            run = unfinished[0]
        else:
            run = Run(release=release, source=Run.Source.MODEL, author=author)
        if run.job and _is_live(run):
            if run in same and fresh <= run.fresh and accept_missing <= run.accepts_missing:
                return run
            jobs.cancel(run.job)
        if fresh and run.pk:
            run.predictions.all().delete()
            run.transcriptions.all().delete()
        run.accepts_missing = accept_missing or (run.accepts_missing and run in same and not fresh)
        run.fresh = run.fresh or fresh
        run.score = run.finished_at = run.case_ids = None
        run.left_out, run.failed = [], 0
        if run.settings.get("name") != model.name:
            earlier = sum(other.pk != run.pk for other in alike)
            run.title = f"{model} ({earlier + 1})" if earlier else model.name
        for name, value in fields.items():
            setattr(run, name, value)
        queue = model.queue or (reader.queue if reader else "")
        run.job = jobs.new_job(
            release.project, RUN, Arguments(), f"{run}, {release.version}", author, queue=queue
        )
        run.save()
    return run


def resume(run: Run, author: User | None = None) -> Run:
    """Create a job for a run's remaining calls, including those that failed."""
    if run.source != Run.Source.MODEL or (run.finished_at and not run.failed):
        return run
    model, reader = _get_models(run)
    return start_run(run.release, model, author, strategy=run.settings["strategy"], reader=reader)


def accept_missing(run: Run, shown: str, author: User | None = None) -> Run:
    """Rank a run with its failed calls as missing. `shown` is their count, as the user saw it."""
    with transaction.atomic():
        Release.objects.select_for_update(no_key=True).get(pk=run.release_id)
        run.refresh_from_db()
        if run.is_ranked:
            return run
        if _is_live(run) or shown != str(status_of(run).failed):
            raise InputError(
                Message("The run has changed since this page was shown. Check it again.")
            )
        if accept_without_calls(run):
            return run
    model, reader = _get_models(run)
    strategy = run.settings["strategy"]
    return start_run(
        run.release, model, author, strategy=strategy, reader=reader, accept_missing=True
    )


def send(run: Run) -> Run:
    if run.job and run.job.state == Job.State.WAITING:
        jobs.send(run.job)
    return run


def cancel(run: Run) -> None:
    """Cancel a run's job. Its replies are saved, so that it can be resumed."""
    if run.job:
        jobs.cancel(run.job)


def may_delete(run: Run, access: Access) -> bool:
    """Return whether the user may delete a run: its author or a lead, and never a baseline."""
    return run.source != Run.Source.PEOPLE and (access.is_lead or run.author == access.user)


@transaction.atomic
def delete(run: Run) -> None:
    Release.objects.select_for_update(no_key=True).get(pk=run.release_id)
    if Job.objects.filter(run=run, state__in=Job.UNFINISHED).exists():
        raise InputError(Message("Cancel the run before you delete it."))
    run.delete()


def help_with(run: Run) -> None:
    """Take a share of another worker's run, if its model is local and this device is free."""
    model, reader = _get_models(run)
    running = Job.objects.filter(run=run, state=Job.State.RUNNING)

    def check() -> None:
        if not running.exists():
            raise jobs.Progress.Stopped

    local = [candidate for candidate in (model, reader) if candidate and not candidate.settings.url]
    if any(live_claims(get_location(candidate)) for candidate in local):
        return
    if steps.is_unchanged(run, model, reader) and run.weights == steps.read_weights(model, reader):
        for step in steps.iter_steps(run, model, reader):
            if step.model in local:
                run_step(step, check)
            if _count_done(step) < len(step.allowed()):
                return


def _may_be_completed(run: Run, audience: Audience) -> bool:
    """Return whether a finished run has failed calls, or left out an image that may be sent now."""
    items = run.release.project.items.all()
    return bool(
        run.failed or (run.left_out and not hidden_keys(items, audience) >= {*run.left_out})
    )


def _is_live(run: Run) -> bool:
    return not run.finished_at and run.job is not None and not run.job.is_finished


def _work(job: Job, arguments: Arguments, progress: jobs.Progress) -> jobs.Report:
    run = Run.objects.select_related("release").get(job=job)
    if run.finished_at is None:
        model, reader = _get_models(run)
        # An admin may have changed a model since the job was made.
        fields = steps.describe(run.release, steps.get_strategy(run), model, reader)
        fields["weights"] = steps.read_weights(model, reader)
        Run.objects.filter(job=job).update(**fields)
        for name, value in fields.items():
            setattr(run, name, value)
        for step in steps.iter_steps(run, model, reader):
            _complete_step(step, job, progress)
        finish_run(run)
        leaderboard.prepare(run)
    carried = run.predictions.filter(carried=True).count()
    return jobs.Report(
        Message(
            "Replies: %(replies)s, of which carried over: %(carried)s.",
            replies=run.predictions.count(),
            carried=carried,
        )
    )


def _complete_step(step: steps.Step, job: Job, progress: jobs.Progress) -> None:
    reserve_model(step.model.pk, job, progress)
    steps.plan(step)
    report = partial(_report, step, progress)
    try:
        run_step(step, report)
    except InputError:
        if not step.run.accepts_missing or has_untried_calls(step.rows):
            raise
    report()
    # Holding the reader's reservation while waiting for the model's could deadlock.
    end_reservation(step.model.pk, job)
    if not step.run.accepts_missing and (failures := failures_of(step.rows)):
        raise InputError(
            Message(
                "Calls that failed or were cut off: %(failed)s of %(total)s. The run has no score "
                "until they are retried, or counted as missing with --accept-missing. "
                "The commonest cause: %(cause)s",
                failed=step.rows.count() - _count_done(step),
                total=step.rows.count(),
                cause=failures[0][0],
            )
        )


def _report(step: steps.Step, progress: jobs.Progress) -> None:
    progress.report(_count_done(step), step.rows.count())


def _count_done(step: steps.Step) -> int:
    return step.rows.filter(state=Call.State.DONE).count()


def _get_models(run: Run) -> tuple[VisionModel, VisionModel | None]:
    if run.vision_model is None or (run.settings["reader"] and run.reader is None):
        raise InputError(Message("The model has been removed."))
    return run.vision_model, run.reader


RUN = jobs.JobType("run", _("Run a model"), Arguments, _work)
