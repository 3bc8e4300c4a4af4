"""The tables of pilots, rounds, targets, selections, practice and transcripts."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.models import Item, Project, Subject
from twinread import balance


class Pilot(models.Model):
    """The same images for any number of annotators. It makes no gold. See `Item.piloted`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="pilots", db_index=False)
    number = models.PositiveSmallIntegerField()
    subjects = models.ManyToManyField(Subject, related_name="+")
    guideline_version = models.PositiveIntegerField(help_text="When it began.")
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="pilot_once")]

    def __str__(self) -> str:
        return f"pilot {self.number}"


class Round(models.Model):
    """Two fresh blind answers to images that have had two. Its subjects carry its number."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds", db_index=False)
    number = models.PositiveSmallIntegerField()
    images = models.PositiveIntegerField(help_text="How many were sent.")
    guideline_version = models.PositiveIntegerField(help_text="When it began.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="round_once")]

    def __str__(self) -> str:
        return f"round {self.number}"


class Target(models.Model):
    """A wanted number of gold images that meet all of the given conditions."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="targets")
    wanted = models.PositiveIntegerField()
    label = models.TextField(blank=True)
    language = models.CharField(max_length=30, blank=True)
    marked = models.BooleanField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return str(self.terms)

    @property
    def terms(self) -> balance.Target:
        return balance.Target(self.wanted, self.label, self.language, self.marked)


class SavedSelection(models.Model):
    """A fixed set of images, from which a release can be made."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="selections", db_index=False)
    name = models.CharField(max_length=100)
    items = models.ManyToManyField(Item, related_name="selections")
    seed = models.PositiveIntegerField(null=True, help_text="Of a sample.")
    targets = models.JSONField(default=list, help_text="Of a sample, each with how many it `got`.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="selection_once")]

    def __str__(self) -> str:
        return self.name


class Practice(models.Model):
    """An image whose answer is known. Retiring it deletes this row, and the attempts with it."""

    class Use(models.TextChoices):
        ENTRY = "entry", _("In the entry test")
        HIDDEN = "practice", _("Unseen, among the work")

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True)
    item = models.OneToOneField(Item, models.CASCADE, related_name="practice")
    use = models.CharField(max_length=20, choices=Use, help_text="The stage of its seats.")
    known = models.JSONField(null=True, help_text="Null until a lead has given it.")

    def __str__(self) -> str:
        return f"practice on {self.item}"


class Attempt(models.Model):
    practice = models.ForeignKey(Practice, models.CASCADE, related_name="attempts", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    right = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["practice", "user"], name="attempt_once")]

    def __str__(self) -> str:
        return f"{self.user} at {self.practice}"


class Transcript(models.Model):
    """All the text in an image. If the gold outgrows it, another takes its place."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="transcripts")
    text = models.TextField(blank=True)
    checked = models.BooleanField(default=False)
    current = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item"], condition=Q(current=True), name="one_current_transcript"
            )
        ]

    def __str__(self) -> str:
        return f"transcript of {self.item}"
