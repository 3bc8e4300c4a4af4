"""The Celery tasks through which idle GPU workers join a run of a local model."""

import logging
from contextlib import suppress

from celery import current_app, shared_task

from annotation import jobs
from annotation.models import Job
from evaluation.models import Run
from evaluation.runs import help_with
from twinread.errors import InputError

logger = logging.getLogger(__name__)

INVITATION_SECONDS = 20


@shared_task
def invite_helpers() -> None:
    """Offer each run of a local model to an idle worker."""
    shared = Run.objects.filter(job__state=Job.State.RUNNING, job__queue="gpu")
    for run_id in shared.values_list("pk", flat=True):
        current_app.send_task(
            "evaluation.tasks.help_run", [run_id], queue="gpu", expires=INVITATION_SECONDS
        )


@shared_task
def help_run(run_id: int) -> None:
    """Take a share of a run. A worker that cannot load the model leaves it to the others."""
    try:
        with suppress(Run.DoesNotExist, jobs.Progress.Stopped):
            help_with(Run.objects.get(pk=run_id))
    except InputError as error:
        logger.warning("This worker cannot help with run %s: %s", run_id, error)
