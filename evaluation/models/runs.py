"""Runs, and the calls to a model that each one makes."""

from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.messages import restored, stored
from annotation.models import Job
from exports.models import Release
from inference.models import VisionModel


class RunQuerySet(models.QuerySet["Run"]):
    def finished(self) -> "RunQuerySet":
        """Return the runs that have a score."""
        return self.filter(finished_at__isnull=False)

    def ranked(self) -> "RunQuerySet":
        """Return the runs for a leaderboard: those with no failed call that nobody has accepted."""
        return self.finished().filter(Q(failed=0) | Q(accepts_missing=True))

    def alike(self, run: "Run") -> "RunQuerySet":
        """Return the runs of the same model, strategy and reader as `run`, which may be unsaved.

        A registered model is followed through renames. Only a removed one is known by its name,
        and an upload by its title.
        """
        if run.source != Run.Source.MODEL:
            return self.filter(source=run.source, title=run.title, strategy=run.strategy)
        reader = run.settings["reader"]
        return self.filter(
            _same_model("vision_model", run.vision_model_id, settings__name=run.settings["name"]),
            _same_model("reader", run.reader_id, settings__reader__name=reader["name"])
            if reader
            else Q(strategy=run.strategy),
            source=run.source,
            settings__strategy=run.settings["strategy"],
        )


def _same_model(field: str, model_id: int | None, **name: str) -> Q:
    return (Q((field, model_id)) | Q(**name) & Q((field, None))) if model_id else Q(**name)


class Run(models.Model):
    """One set of predictions for a release. Once finished, its replies do not change."""

    class Source(models.TextChoices):
        MODEL = "model", _("A registered model")
        UPLOAD = "upload", _("An uploaded file")
        PEOPLE = "people", _("People")

    ORIGINS = {Source.MODEL: "server", Source.UPLOAD: "self-reported", Source.PEOPLE: "people"}
    """What the API calls each source on a leaderboard."""

    release = models.ForeignKey(Release, models.CASCADE, related_name="runs")
    title = models.CharField(max_length=120, help_text="Who answered, without the strategy.")
    source = models.CharField(max_length=10, choices=Source)
    vision_model = models.ForeignKey(VisionModel, models.SET_NULL, null=True, related_name="+")
    reader = models.ForeignKey(
        VisionModel, models.SET_NULL, null=True, related_name="+", help_text="Reads for ocr-llm."
    )
    model_id = models.TextField(blank=True)
    strategy = models.CharField(max_length=70, blank=True, help_text="With its reader, if any.")
    prompts = models.JSONField(default=dict, help_text="By language.")
    settings = models.JSONField(default=dict, help_text="Those that bear on a reply.")
    setup = models.CharField(
        max_length=64,
        blank=True,
        help_text="Hashes prompts and settings, or an upload's predictions.",
    )
    job = models.OneToOneField(Job, models.PROTECT, null=True, help_text="The latest.")
    case_ids = models.JSONField(null=True, help_text="The cases that count, if not all do.")
    left_out = models.JSONField(
        default=list, help_text="The items that its hosted model was not sent, by id."
    )
    set_aside = models.PositiveIntegerField(
        default=0, help_text="Uploaded ids that only an earlier version held."
    )
    weights = models.JSONField(
        default=dict, help_text="Each local model's fingerprint, by its role."
    )
    fresh = models.BooleanField(default=False, help_text="It takes no reply from another run.")
    failed = models.PositiveIntegerField(
        default=0, help_text="Failed or cut-off calls that the score counts as missing."
    )
    accepts_missing = models.BooleanField(
        default=False, help_text="Someone chose to rank it despite failed calls."
    )
    score = models.JSONField(null=True, help_text="As `score --json`, with stored messages.")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.title} · {self.strategy}" if self.strategy else self.title

    @property
    def is_ranked(self) -> bool:
        """Return whether it is among `Run.objects.ranked()`, without a query."""
        return self.finished_at is not None and (not self.failed or self.accepts_missing)

    def has_setup_of(self, other: "Run") -> bool:
        """Return whether two runs had the same prompts and settings, apart from models' names."""

        def unnamed(settings: dict[str, Any]) -> dict[str, Any]:
            reader = settings.get("reader")
            return settings | {"name": "", "reader": reader and unnamed(reader)}

        if self.settings == other.settings and self.source == Run.Source.MODEL:
            return self.setup == other.setup  # It also covers the addresses.
        return (self.prompts, unnamed(self.settings)) == (other.prompts, unnamed(other.settings))

    @property
    def report(self) -> dict[str, Any] | None:
        """Return the score in the form that `twinread.scoring.score` gave it."""
        if self.score is None:
            return None
        report = {**self.score, "warnings": [restored(text) for text in self.score["warnings"]]}
        for key, names in report.pop("order", {}).items():
            report[key] = {name: report[key][name] for name in names}
        return report

    @report.setter
    def report(self, report: dict[str, Any]) -> None:
        # PostgreSQL sorts the keys of an object, and labels are shown in their taxonomy's order.
        order = {key: list(groups) for key, groups in report.items() if key.startswith("by_")}
        self.score = {**report, "warnings": list(map(stored, report["warnings"])), "order": order}


class Call(models.Model):
    """One request to a model and, once it is done, the reply."""

    class State(models.TextChoices):
        WAITING = "waiting"
        FAILED = "failed"
        DONE = "done"

    run = models.ForeignKey(Run, models.CASCADE, related_name="%(class)ss", db_index=False)
    case_id = models.CharField(max_length=100)
    state = models.CharField(max_length=10, choices=State, default=State.DONE)
    fingerprint = models.CharField(
        max_length=64, blank=True, help_text="The hash of all that the model was given."
    )
    reply = models.TextField(null=True, help_text="As the model wrote it.")  # noqa: DJ001
    reasoning = models.TextField(blank=True, help_text="What the server sent apart from the reply.")
    answer = models.JSONField(null=True, help_text="As parsed, where that is what counts.")
    seconds = models.FloatField(null=True)
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    max_tokens = models.PositiveIntegerField(
        null=True, help_text="The limit that it was asked with."
    )
    device = models.TextField(blank=True, help_text="The hardware that ran a local model.")
    cut_off = models.BooleanField(default=False)
    carried = models.BooleanField(default=False, help_text="Taken from another run, with no call.")
    error = models.JSONField(null=True, help_text="Why it failed: a stored message.")
    claim = models.UUIDField(null=True, help_text="Names the worker that is asking.")
    place = models.TextField(blank=True, help_text="The endpoint or device that it is asking at.")
    claimed_at = models.DateTimeField(null=True, help_text="Renewed while that worker lives.")
    answered_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        constraints = [models.UniqueConstraint(fields=["run", "case_id"], name="%(class)s_once")]
        indexes = [
            models.Index(fields=["run", "state", "id"], name="%(class)s_by_state"),
            models.Index(fields=["fingerprint"], name="%(class)s_by_fingerprint"),
            models.Index(
                fields=["claim"], condition=Q(claim__isnull=False), name="%(class)s_by_claim"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.case_id} in run {self.run_id}"


class Prediction(Call):
    """A run's answer to one case: an item, or a question about it."""


class Transcription(Call):
    """The text that a reader model found in an image (in `answer`), for the strategy ocr-llm."""
