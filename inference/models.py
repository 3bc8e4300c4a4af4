"""The table of registered models."""

from pathlib import PurePath

from django.db import models

from annotation.images.visibility import Audience
from annotation.models import Job
from twinread.backends import ModelSettings


class VisionModelQuerySet(models.QuerySet["VisionModel"]):
    def promptable(self) -> "VisionModelQuerySet":
        """Return the models that follow a prompt, which an OCR engine does not."""
        return self.exclude(pk__in=[model.pk for model in self.all() if model.settings.is_ocr])


class VisionModel(models.Model):
    """A model that an admin has registered. Its API key stays in the environment."""

    name = models.CharField(max_length=50, unique=True)
    options = models.JSONField(help_text="The fields of `ModelSettings`.")
    in_use_by = models.ForeignKey(
        Job, models.SET_NULL, null=True, related_name="+", help_text="The last job to take a turn."
    )
    trial_asked_at = models.DateTimeField(null=True)
    trial = models.JSONField(null=True, help_text="`replied`, and a stored `message`.")

    objects = VisionModelQuerySet.as_manager()

    class Meta:
        app_label = "questions"  # That app has its table and its migrations.
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def settings(self) -> ModelSettings:
        return ModelSettings(**self.options)

    @property
    def queue(self) -> str:
        return "" if self.settings.url else "gpu"

    @property
    def audience(self) -> Audience:
        return Audience.HOSTED_MODEL if self.settings.url else Audience.LOCAL_MODEL

    @property
    def public_id(self) -> str:
        """Return its id without any local folders, which may contain a person's name."""
        path = PurePath(self.settings.model)
        return path.name if path.is_absolute() else self.settings.model
