"""The entries of public leaderboards, and the accounts of outsiders who send them."""

from django.db import models
from django.utils import timezone

from accounts.models import User
from annotation.models import Job
from evaluation.models.runs import Run
from exports.models import Publication, Release


class PublicEntry(models.Model):
    """A project's run, or a submitted file, on the public leaderboard of a release.

    A submission is not a `Run`, so outsiders' files never reach a project's own pages or its
    search for wrong gold.
    """

    release = models.ForeignKey(Release, models.CASCADE, related_name="public_entries")
    run = models.OneToOneField(Run, models.CASCADE, null=True, related_name="+")
    title = models.CharField(max_length=200)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    removed_at = models.DateTimeField(null=True)
    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    file = models.CharField(
        max_length=100, blank=True, help_text="In file storage. Kept to be scored again."
    )
    file_name = models.CharField(max_length=100, blank=True)
    box_convention = models.CharField(max_length=20, blank=True)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["author", "created_at"], name="entry_by_author")]

    def __str__(self) -> str:
        return self.title

    @property
    def source(self) -> Run.Source:
        return Run.Source(self.run.source) if self.run else Run.Source.UPLOAD


class PublicScore(models.Model):
    """An entry's totals on the ranked images of one publication. It has no breakdown."""

    entry = models.ForeignKey(PublicEntry, models.CASCADE, related_name="scores")
    publication = models.ForeignKey(Publication, models.CASCADE, related_name="+", db_index=False)
    scorer = models.CharField(max_length=30)
    value = models.FloatField(help_text="The headline figure, which ranks it.")
    figures = models.JSONField(help_text="Each main figure and its interval, by its key.")
    cases = models.PositiveIntegerField()
    missing = models.PositiveIntegerField()

    class Meta:
        ordering = ["-value", "entry_id"]
        constraints = [
            models.UniqueConstraint(fields=["publication", "entry"], name="public_score_once")
        ]
        indexes = [models.Index(fields=["publication", "scorer", "-value"], name="score_by_value")]

    def __str__(self) -> str:
        return f"score of entry {self.entry_id}"

    @property
    def percent(self) -> float:
        return self.value * 100


class SignUpPolicy(models.Model):
    """Whether outsiders may sign up. The site has one row at most."""

    is_open = models.BooleanField(default=False)

    def __str__(self) -> str:
        return "open" if self.is_open else "closed"


class Participant(models.Model):
    """An account that an outsider made. It grants no access to any project."""

    user = models.OneToOneField(User, models.CASCADE, related_name="participant")
    address_digest = models.CharField(max_length=64, help_text="A keyed hash of its network.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return str(self.user)
