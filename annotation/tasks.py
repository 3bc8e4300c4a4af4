"""The Celery tasks that run a job, and that clean up after dropped jobs and idle leases."""

import logging

from celery import shared_task

from annotation import jobs
from annotation.models import Job
from annotation.queue.leases import lapse_idle
from annotation.queue.reservations import release_abandoned
from annotation.storage import uploads
from annotation.storage.local import StoreUnavailableError, remove_abandoned_files

logger = logging.getLogger(__name__)


@shared_task
def run_job(job_id: int) -> None:
    try:
        jobs.run(job_id)
    except Job.DoesNotExist:
        logger.info("Job %s was deleted before it started.", job_id)
    except StoreUnavailableError as error:
        logger.warning("Job %s waits. %s", job_id, error)


@shared_task
def sweep() -> None:
    jobs.resend_dropped()
    lapse_idle()
    release_abandoned()
    uploads.discard_abandoned()
    remove_abandoned_files()
