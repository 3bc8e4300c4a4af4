"""The models that an admin has registered: adding, finding and checking them."""

import re
from dataclasses import asdict
from datetime import timedelta
from typing import NamedTuple

from celery import current_app
from django.db import IntegrityError, transaction
from django.utils import timezone

from annotation.messages import Lines, stored
from inference.models import VisionModel
from twinread.backends import ModelError, ModelSettings
from twinread.errors import InputError, Message, Problem
from twinread.model_check import check_model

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
    """Have a worker check the model, since real calls use a worker's keys and hardware."""
    model.trial, model.trial_asked_at = None, timezone.now()
    model.save(update_fields=["trial", "trial_asked_at"])
    transaction.on_commit(
        lambda: current_app.send_task(
            "questions.tasks.try_model", [model.pk], queue=model.queue or None, retry=False
        ),
        robust=True,
    )


class Trial(NamedTuple):
    """The result of `model check`."""

    replied: bool
    works: bool
    """Whether it read any of the image's words."""
    needs_attention: bool
    message: Lines


def run_trial(model: VisionModel) -> Trial:
    """Check a model on a drawn image, and store the result for the Models page."""
    try:
        check = check_model(model.settings)
    except ModelError as error:
        trial = Trial(False, False, True, Lines([error.cause]))
    else:
        lines = list(check.findings())
        if changes := check.changes:
            options = (f"--{name.replace('_', '-')} {value}" for name, value in changes.items())
            command = f"twinread model set {model.name} {' '.join(options)}"
            lines.append(
                Message("Change its settings, then check it again: %(command)s", command=command)
            )
        works = bool(check.words_read)
        trial = Trial(True, works, bool(changes) or check.reply.cut_off or not works, Lines(lines))
    unchanged = VisionModel.objects.filter(pk=model.pk, options=model.options)
    unchanged.update(trial=trial._asdict() | {"message": stored(trial.message)})
    return trial


def trial_is_awaited(model: VisionModel) -> bool:
    asked_at = model.trial_asked_at
    return bool(asked_at and not model.trial and timezone.now() - asked_at < TRIAL_TIMEOUT)
