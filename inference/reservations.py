"""Letting one job at a time use a model, so that its limit on calls holds across all workers."""

import time

from django.db import transaction
from django.utils import timezone

from annotation import jobs
from annotation.models import Job
from inference.models import VisionModel
from twinread.errors import InputError, Message

POLL_SECONDS = 1


def reserve_model(model_id: int, job: Job, progress: jobs.Progress) -> VisionModel:
    """Wait until no other running job uses a model, then reserve it for this job."""
    while True:
        with transaction.atomic():
            model = VisionModel.objects.select_for_update(no_key=True).filter(pk=model_id).first()
            if model is None:
                raise InputError(Message("The model has been removed."))
            if model.in_use_by == job or not _is_alive(model.in_use_by):
                model.in_use_by = job
                model.save(update_fields=["in_use_by"])
                return model
        progress.report(job.done, job.total)
        time.sleep(POLL_SECONDS)


def end_reservation(model_id: int, job: Job) -> None:
    """Let another job use a model before this one ends."""
    VisionModel.objects.filter(pk=model_id, in_use_by=job).update(in_use_by=None)


def _is_alive(job: Job | None) -> bool:
    cutoff = timezone.now() - jobs.SILENCE
    return job is not None and job.state == Job.State.RUNNING and job.heartbeat_at >= cutoff
