from pathlib import PurePath

from django.db import models
from django.utils import timezone

from accounts.models import User
from annotation.images.visibility import Audience
from annotation.models import Job, Project
from twinread.backends import ModelSettings


class VisionModel(models.Model):
    """A model that an admin has registered. Its key stays in the environment."""

    name = models.CharField(max_length=50, unique=True)
    options = models.JSONField(help_text="The fields of `ModelSettings`.")
    in_use_by = models.ForeignKey(
        Job, models.SET_NULL, null=True, related_name="+", help_text="The last job to take a turn."
    )
    trial_asked_at = models.DateTimeField(null=True)
    trial = models.JSONField(null=True, help_text="`replied`, and a stored `message`.")

    class Meta:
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
        """Its id, without the folders above a model on disk, which may name their owner."""
        path = PurePath(self.settings.model)
        return path.name if path.is_absolute() else self.settings.model


class Drafter(models.Model):
    """A project's choices about drafting."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    model = models.ForeignKey(VisionModel, models.SET_NULL, null=True, related_name="+")
    automatic = models.BooleanField(default=False, help_text="Draft as regions become gold.")
    model_checks = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"drafter of {self.project}"


class Prompt(models.Model):
    """One version of what a project asks of a model, in one language. Only appended."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="prompts", db_index=False)
    language = models.CharField(max_length=3)
    version = models.PositiveIntegerField()
    text = models.TextField()
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["language", "-version"]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "language", "version"], name="prompt_version_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.language}/{self.version}"
