"""The tables of background jobs and of the workers that run them."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.models.projects import Project


class Job(models.Model):
    """A background job. This row holds all of its state; a Celery message only wakes a worker.

    Read `arguments` through the job type's subclass of `annotation.jobs.arguments.Arguments`.
    """

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    UNFINISHED = (State.WAITING, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    type = models.CharField(max_length=30)
    subject_line = models.TextField(blank=True, help_text="What it works on, such as a file name.")
    queue = models.CharField(max_length=20, blank=True, help_text="Which workers may take it.")
    arguments = models.JSONField(default=dict)
    state = models.CharField(max_length=20, choices=State, default=State.WAITING, db_index=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    claim = models.UUIDField(null=True, help_text="Names the one run that may write to this row.")
    worker = models.TextField(blank=True, help_text="The name of the worker that last took it.")
    attempts = models.PositiveSmallIntegerField(default=0)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    exclusive = models.BooleanField(default=False, help_text="Imports and releases wait for it.")
    committed = models.BooleanField(
        default=False, help_text="It has begun to save, so it must be finished and not cancelled."
    )
    summary = models.JSONField(null=True, help_text="A stored message.")
    problems = models.JSONField(default=list, help_text="Pairs of a place and a stored message.")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.type} {self.pk}"

    @property
    def is_finished(self) -> bool:
        return self.state not in self.UNFINISHED


class Worker(models.Model):
    """A worker's latest heartbeat, for the admin's page. No job depends on it."""

    name = models.TextField(primary_key=True, help_text="Its machine and its process id.")
    queue = models.CharField(max_length=20)
    processes = models.PositiveSmallIntegerField()
    started_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["queue", "name"]

    def __str__(self) -> str:
        return self.name
