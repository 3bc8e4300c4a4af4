"""The Celery task that tests a registered model."""

from celery import shared_task

from inference.models import VisionModel
from questions.registry import run_trial


@shared_task(name="questions.tasks.try_model")  # Waiting messages use this name.
def try_model(model_id: int) -> None:
    if model := VisionModel.objects.filter(pk=model_id).first():
        run_trial(model)
