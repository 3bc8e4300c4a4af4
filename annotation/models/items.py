from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.models.jobs import Job
from annotation.models.projects import Project
from twinread.boxes import Size
from twinread.item_details import MAX_SPLIT_LENGTH
from twinread.languages import UNDETERMINED


class Image(models.Model):
    """An upright picture without metadata, stored once however many projects use it."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    extension = models.CharField(max_length=5)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    # A perceptual hash in quarters, each with an index: see images/near_duplicates.py.
    likeness_0 = models.PositiveIntegerField(default=0, db_index=True)
    likeness_1 = models.PositiveIntegerField(default=0, db_index=True)
    likeness_2 = models.PositiveIntegerField(default=0, db_index=True)
    likeness_3 = models.PositiveIntegerField(default=0, db_index=True)

    def __str__(self) -> str:
        return self.path

    @property
    def size(self) -> Size:
        return self.width, self.height

    @property
    def path(self) -> str:
        return f"images/{self.sha256[:2]}/{self.sha256}.{self.extension}"

    @property
    def thumbnail_path(self) -> str:
        return f"thumbnails/{self.sha256[:2]}/{self.sha256}.jpg"


class GuidelinePicture(models.Model):
    """A picture that a project's guidelines may show. Every member can see it."""

    project = models.ForeignKey(
        Project, models.CASCADE, related_name="guideline_pictures", db_index=False
    )
    image = models.ForeignKey(Image, models.PROTECT, related_name="guideline_pictures")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "image"], name="guideline_picture_once")
        ]

    def __str__(self) -> str:
        return self.image_id

    @property
    def url(self) -> str:
        return reverse("guideline-picture", args=[self.project.slug, self.image_id])


class Batch(models.Model):
    """Images that take their turn in the queue together."""

    class Turn(models.TextChoices):
        FIRST = "first", _("First")
        USUAL = "usual", _("In order")
        PAUSED = "paused", _("Paused")

    project = models.ForeignKey(Project, models.CASCADE, related_name="batches", db_index=False)
    name = models.CharField(max_length=100)
    turn = models.CharField(max_length=10, choices=Turn, default=Turn.USUAL)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="batch_once")]

    def __str__(self) -> str:
        return self.name


class Item(models.Model):
    """An image in a project."""

    class State(models.TextChoices):
        CANDIDATE = "candidate", _("To be screened")
        REJECTED = "rejected", _("Rejected")
        PRACTICE = "practice", _("For practice only")
        NEW = "new", _("Not started")
        STARTED = "started", _("One answer")
        DISPUTED = "disputed", _("In dispute")
        GOLD = "gold", _("Gold")
        DROPPED = "dropped", _("Dropped")

    class Rejection(models.TextChoices):
        NO_TEXT = "no_text", _("No text")
        TOO_EASY = "too_easy", _("Too easy")
        UNREADABLE = "unreadable", _("Unreadable")
        DUPLICATE = "duplicate", _("Duplicate")
        PERSONAL = "personal", _("Personal details")

    NOT_FOR_ANNOTATION = (State.CANDIDATE, State.REJECTED, State.PRACTICE)
    UNFINISHED = (State.NEW, State.STARTED, State.DISPUTED)
    COMPARED = (State.DISPUTED, State.GOLD, State.DROPPED)

    project = models.ForeignKey(Project, models.CASCADE, related_name="items", db_index=False)
    key = models.CharField(max_length=16, help_text="Its id in the API and in every release.")
    image = models.ForeignKey(Image, models.PROTECT, related_name="items")
    name = models.TextField()
    original_sha256 = models.CharField(max_length=64, help_text="Of the file as it was imported.")
    language = models.CharField(max_length=30, default=UNDETERMINED)
    source = models.TextField(blank=True)
    url = models.TextField(blank=True)
    licence = models.TextField(blank=True)
    redistributable = models.BooleanField(default=True)
    split = models.CharField(max_length=MAX_SPLIT_LENGTH, blank=True, default="")
    metadata = models.JSONField(default=dict, help_text="A manifest's other columns.")
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, related_name="items")
    found_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lookalike = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="An earlier near-duplicate."
    )
    likely_label = models.TextField(blank=True, help_text="As the screener guessed it.")
    rejected_for = models.TextField(blank=True, help_text="A `Rejection`, or any text.")
    state = models.CharField(max_length=20, choices=State, default=State.NEW)
    excluded = models.BooleanField(default=False)
    piloted = models.BooleanField(
        default=False,
        help_text="It was in a pilot before it had two answers, so it does not count in agreement.",
    )
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="items")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="item_key_once")]
        indexes = [
            models.Index(fields=["project", "id"], name="item_in_order"),
            models.Index(fields=["project", "state", "excluded", "id"], name="item_by_state"),
            models.Index(fields=["project", "language", "id"], name="item_by_language"),
            models.Index(fields=["project", "split", "id"], name="item_by_split"),
            models.Index(fields=["project", "original_sha256"], name="item_by_original"),
            models.Index(fields=["project"], condition=models.Q(piloted=True), name="item_piloted"),
            models.Index(
                fields=["project"], condition=models.Q(redistributable=False), name="item_withheld"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def image_url(self) -> str:
        return self._url_of("api-item-image")

    @property
    def thumbnail_url(self) -> str:
        return self._url_of("api-item-thumbnail")

    def _url_of(self, route: str) -> str:
        """Blacking out changes the address, since browsers keep what the old one showed."""
        query = {} if self.image_id.startswith(self.key) else {"v": self.image_id[:8]}
        return reverse(route, args=[self.project.slug, self.key], query=query)


class Erasure(models.Model):
    """That an image was erased or blacked out. It keeps an import from bringing the pixels back."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="erasures")
    key = models.CharField(max_length=16)
    whole = models.BooleanField()
    boxes = models.JSONField(default=list, help_text="What was blacked out. Empty in old rows.")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"erasure of {self.key}"


class Flag(models.Model):
    """Somebody's request that a lead look at an image."""

    class Reason(models.TextChoices):
        PERSONAL = "personal", _("Personal details")
        UNREADABLE = "unreadable", _("Unreadable")
        SOLVABLE = "solvable", _("Solvable without the picture")
        GOLD = "gold", _("The gold is wrong")
        OTHER = "other", _("Other")

    class Outcome(models.TextChoices):
        OPEN = "open", _("Waiting for a lead")
        EXCLUDED = "excluded", _("Excluded")
        RETURNED = "returned", _("Returned")

    item = models.ForeignKey(Item, models.CASCADE, related_name="flags")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    reason = models.CharField(max_length=20, choices=Reason)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.OPEN)
    resolved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    resolved_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.reason} on {self.item}"
