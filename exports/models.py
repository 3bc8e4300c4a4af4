"""The table of releases."""

from django.db import models
from django.shortcuts import get_object_or_404

from annotation.errors import GoneError
from annotation.jobs.arguments import Arguments
from annotation.models import Job, Project
from study.models import SavedSelection
from twinread.errors import Message


class FreezeArguments(Arguments, frozen=True):
    blind_answers: bool = False


class ReleaseQuerySet(models.QuerySet["Release"]):
    def frozen(self) -> "ReleaseQuerySet":
        """Return the releases that can be downloaded: frozen and not withdrawn."""
        return self.filter(frozen_at__isnull=False, withdrawn_at=None)

    def withdrawn(self) -> "ReleaseQuerySet":
        return self.filter(withdrawn_at__isnull=False)

    def get_frozen(self, **conditions: object) -> "Release":
        """Return a frozen release. Raise 404 if there is none, and 410 if it is withdrawn."""
        release = get_object_or_404(self.filter(frozen_at__isnull=False), **conditions)
        release.require_not_withdrawn()
        return release


class Release(models.Model):
    """A version of a benchmark. Once frozen, it never changes, but it can be withdrawn."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases", db_index=False)
    version = models.CharField(max_length=40)
    job = models.OneToOneField(Job, models.PROTECT, related_name="release")
    selection = models.ForeignKey(SavedSelection, models.RESTRICT, null=True, related_name="+")
    frozen_at = models.DateTimeField(null=True)
    withdrawn_at = models.DateTimeField(null=True)
    folder = models.CharField(max_length=100, blank=True, help_text="Where its text files are.")
    checksum = models.CharField(max_length=64, blank=True, help_text="The hash of SHA256SUMS.")
    facts = models.JSONField(default=dict, help_text="benchmark.json, without its items.")

    objects = ReleaseQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["project", "version"], name="version_once")]

    def __str__(self) -> str:
        return f"{self.project.slug}-{self.version}"

    @property
    def has_blind_answers(self) -> bool:
        return FreezeArguments.from_job(self.job).blind_answers

    def require_not_withdrawn(self) -> None:
        if self.withdrawn_at:
            raise GoneError(
                Message(
                    "Version %(version)s was withdrawn, because one of its images was erased or "
                    "blacked out. Use a later version.",
                    version=self.version,
                )
            )
