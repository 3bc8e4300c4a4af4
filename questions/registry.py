"""The models that an admin has registered: adding, finding and testing them."""

import re
from dataclasses import asdict
from datetime import timedelta

from celery import current_app
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.messages import stored
from inference.models import VisionModel
from twinread.backends import ModelError, ModelSettings, try_model
from twinread.errors import InputError, Message, Problem

NAME = r"\w[\w.:@+/-]{0,49}"
TRIAL_TIMEOUT = timedelta(minutes=10)
"""Long enough for a worker to load a large model."""

# A model's key is sent to its address, so these must never be named as one.
_SITE_SECRETS = re.compile(r"(TWINREAD|AWS|POSTGRES)_.*|DATABASE_URL|REDIS_URL|PGPASSWORD")


def save_model(model: VisionModel, settings: ModelSettings) -> VisionModel:
    """Register a new model, or change one. Drafts keep the name and id that they were made with."""
    if not re.fullmatch(NAME, model.name):
        cause = Message("A name is up to 50 letters, digits, dots and dashes, such as qwen3-vl.")
        raise InputError(Problem("name", cause))
    if _SITE_SECRETS.fullmatch(settings.key_env):
        cause = Message("That variable belongs to Twinread’s own settings. Use another for a key.")
        raise InputError(Problem("key_env", cause))
    model.options, model.trial, model.trial_asked_at = asdict(settings), None, None
    changed = ["name", "options", "trial", "trial_asked_at"]
    try:
        with transaction.atomic():
            model.save(update_fields=changed if model.pk else None)
    except IntegrityError:
        cause = Message("A model named “%(name)s” exists already.", name=model.name)
        raise InputError(Problem("name", cause)) from None
    return model


def remove_model(model: VisionModel) -> None:
    """Delete a model but keep its drafts. Automatic drafting with it stops."""
    model.delete()


def model_named(name: str) -> VisionModel:
    model = VisionModel.objects.filter(name=name).first() if re.fullmatch(NAME, name) else None
    if model is None:
        known = ", ".join(VisionModel.objects.values_list("name", flat=True)) or "—"
        raise InputError(
            Message("No model is named “%(name)s”. There are: %(known)s", name=name, known=known)
        )
    return model


def ask_for_trial(model: VisionModel) -> None:
    """Have a worker test the model, since real calls use a worker's keys and hardware."""
    model.trial, model.trial_asked_at = None, timezone.now()
    model.save(update_fields=["trial", "trial_asked_at"])
    transaction.on_commit(
        lambda: current_app.send_task(
            "questions.tasks.try_model", [model.pk], queue=model.queue or None, retry=False
        ),
        robust=True,
    )


def run_trial(model: VisionModel) -> tuple[bool, Message]:
    """Send the model a picture of one word. Return whether it replied, and a message to show."""
    try:
        trial = try_model(model.settings)
    except ModelError as error:
        replied, message = False, error.cause
    else:
        replied = True
        facts = {"word": trial.word, "seconds": f"{trial.reply.seconds:.1f}"}
        if trial.read:
            message = Message("It read the word “%(word)s” in %(seconds)s s.", **facts)
        else:
            message = Message(
                "It replied in %(seconds)s s, but for the word “%(word)s” it gave: %(reply)s",
                reply=" ".join(trial.reply.text.split())[:200],
                **facts,
            )
    unchanged = VisionModel.objects.filter(pk=model.pk, options=model.options)
    unchanged.update(trial={"replied": replied, "message": stored(message)})
    return replied, message


def trial_is_awaited(model: VisionModel) -> bool:
    asked_at = model.trial_asked_at
    return bool(asked_at and not model.trial and timezone.now() - asked_at < TRIAL_TIMEOUT)
