"""Questions, the drafts that models make for them, and their wordings."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.models import Item, ItemEvent, Job, Project, Subject
from questions.models.drafting import Prompt
from twinread.drafting import QuestionWarning


class Question(models.Model):
    """The question about one gold region. It is created, with no wording, with the gold."""

    class State(models.TextChoices):
        UNDRAFTED = "undrafted", _("Not drafted")
        IN_REVIEW = "in_review", _("In review")
        ACCEPTED = "accepted", _("Accepted twice")
        IMPORTED = "imported", _("Imported")
        REJECTED = "rejected", _("Rejected")
        WRONG_GOLD = "wrong_gold", _("Gold reported wrong")
        STALE = "stale", _("Stale")

    RELEASABLE = (State.ACCEPTED, State.IMPORTED)
    ACTIVE = (State.IN_REVIEW, *RELEASABLE)

    project = models.ForeignKey(Project, models.CASCADE, related_name="questions", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="questions", db_index=False)
    number = models.PositiveIntegerField(help_text="Within its item. Never used again.")
    region = models.JSONField(help_text="As in the gold: `box`, `text` and `labels`.")
    state = models.CharField(max_length=20, choices=State, default=State.UNDRAFTED)
    wording = models.OneToOneField(
        "Wording", models.SET_NULL, null=True, related_name="+", help_text="The one that stands."
    )
    chosen = models.BooleanField(
        null=True, help_text="Whether a lead wants it drafted. If null, the `Drafter` decides."
    )

    # These are for a question that came with imported gold.
    given_key = models.TextField(blank=True, help_text="The id that its file gave it.")
    also_accepted = models.JSONField(default=list, help_text="Other answers that are as right.")
    boxless = models.BooleanField(default=False, help_text="Its box is just the whole image.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "number"], name="question_once"),
            models.UniqueConstraint(
                fields=["project", "given_key"], condition=~Q(given_key=""), name="given_key_once"
            ),
        ]
        indexes = [models.Index(fields=["project", "state", "item"], name="question_by_state")]

    def __str__(self) -> str:
        return self.key

    @property
    def key(self) -> str:
        """Return its id, which is the same in every release."""
        return self.given_key or f"{self.item.key}-{self.number}"

    @property
    def answer(self) -> str:
        return str(self.region["text"])


class Draft(models.Model):
    """One job's attempt to draft a question, whether or not it produced a wording."""

    question = models.ForeignKey(Question, models.CASCADE, related_name="drafts", db_index=False)
    job = models.ForeignKey(Job, models.CASCADE, related_name="drafts")
    model_name = models.CharField(max_length=50, help_text="As it was registered then.")
    model_id = models.TextField()
    prompt = models.ForeignKey(Prompt, models.RESTRICT, related_name="+", db_index=False)
    replies = models.JSONField(default=list, help_text="Every raw reply, in order.")
    input_tokens = models.BigIntegerField(null=True, help_text="Null if the model did not say.")
    output_tokens = models.BigIntegerField(null=True)
    failure = models.JSONField(null=True, help_text="A stored message.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "job"], name="draft_once")]

    def __str__(self) -> str:
        return f"draft {self.pk}"


class Wording(models.Model):
    """One way of asking a question, and a subject of the queue. Its text never changes."""

    class Outcome(models.TextChoices):
        OPEN = "open", _("Undecided")
        ACCEPTED = "accepted", _("Accepted twice")
        IMPORTED = "imported", _("Imported")
        EDITED = "edited", _("Edited")
        REJECTED = "rejected", _("Rejected")
        WRONG_GOLD = "wrong_gold", _("Gold reported wrong")

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True)
    question = models.ForeignKey(Question, models.CASCADE, related_name="wordings")
    text = models.TextField()
    warnings = models.JSONField(default=list, help_text="Values of `QuestionWarning`.")
    author = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", db_index=False, help_text="Or a model."
    )
    draft = models.ForeignKey(
        Draft, models.CASCADE, null=True, related_name="+", help_text="Where it began, if in one."
    )
    edit_of = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.OPEN)
    provenance = models.JSONField(
        null=True, help_text="As the file that it was imported from said."
    )
    withdrawal = models.OneToOneField(
        ItemEvent, models.SET_NULL, null=True, related_name="+", help_text="If a lead withdrew it."
    )
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.text

    @property
    def warning_messages(self) -> list[str]:
        return [QuestionWarning(code).message for code in self.warnings]
