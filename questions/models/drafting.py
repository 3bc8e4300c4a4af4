"""A project's drafting settings and prompts."""

from django.db import models
from django.utils import timezone

from accounts.models import User
from annotation.models import Project
from inference.models import VisionModel


class Drafter(models.Model):
    """A project's drafting settings."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    model = models.ForeignKey(VisionModel, models.SET_NULL, null=True, related_name="+")
    automatic = models.BooleanField(default=False, help_text="Draft as regions become gold.")
    model_checks = models.BooleanField(default=False)
    labels = models.JSONField(default=list, help_text="A drafted region has one. Empty for any.")
    min_length = models.PositiveSmallIntegerField(default=1, help_text="Of its text.")
    only_chosen = models.BooleanField(default=False, help_text="Only what a lead has chosen.")

    def __str__(self) -> str:
        return f"drafter of {self.project}"


class Prompt(models.Model):
    """One version of a project's drafting prompt in one language. It never changes."""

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
