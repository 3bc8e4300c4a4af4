"""The queue's tables: subjects, seats, assignments, answers and ineligibilities."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.models.items import Item
from annotation.models.projects import Project

OPEN_ENDED = ["pilot", "entry", "practice"]
"""Stages whose subjects get another seat whenever the last is taken."""
MAX_SEATS = 1000


class Subject(models.Model):
    """Something to be judged by different people. Its row is the lock on all of its seats."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="subjects", db_index=False)
    round = models.PositiveSmallIntegerField(
        default=1, null=True, help_text="Null unless the image itself is being annotated."
    )
    paused = models.BooleanField(default=False, help_text="None of its seats is on offer.")
    reserved = models.BooleanField(
        default=False, db_default=False, help_text="Its free seats wait for an import."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "round"], name="subject_once")]
        indexes = [models.Index(fields=["id"], condition=Q(reserved=True), name="subject_reserved")]

    def __str__(self) -> str:
        return f"subject {self.pk}"

    @property
    def is_in_queue(self) -> bool:
        return not (self.paused or self.reserved)


class Seat(models.Model):
    """One person's place on a subject."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="seats", db_index=False)
    position = models.PositiveSmallIntegerField()
    stage = models.CharField(max_length=20)
    holder = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    answer = models.OneToOneField(
        "Answer", models.PROTECT, null=True, related_name="seat", help_text="The one that counts."
    )
    offers_suggestion = models.BooleanField(
        default=False, db_default=False, help_text="Its next holder takes the image's suggestion."
    )

    # The rest repeats other rows, so that finding a seat reads one partial index and no more.
    project = models.ForeignKey(Project, models.CASCADE, related_name="seats", db_index=False)
    language = models.CharField(max_length=3)
    on_offer = models.BooleanField(default=True)
    deferred = models.BooleanField(default=False, help_text="It waits for its batch, or for gold.")
    other_holders = models.BigIntegerField(
        default=0, db_column="rivals", help_text="The other seats' holders, packed."
    )
    # Not the id: PostgreSQL would walk the primary key, past every finished seat, to sort by it.
    rank = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subject", "position"], name="seat_position_once"),
            models.UniqueConstraint(fields=["subject", "holder"], name="seat_holders_differ"),
            # With unique positions, this limits how many people judge a subject. Only the stages
            # whose number the results depend on are named, so a new stage needs no migration.
            models.CheckConstraint(
                condition=Q(position__lt=MAX_SEATS)
                & (~Q(stage__in=["annotate", "review"]) | Q(position__lt=2))
                & (~Q(stage="adjudicate") | Q(position=2))
                & (~Q(stage__in=["baseline", "baseline-questions"]) | Q(position=0)),
                name="seats_are_bounded",
            ),
            models.CheckConstraint(
                condition=Q(holder=None, answer=None) | Q(holder__isnull=False, on_offer=False),
                name="seat_is_free_or_held",
            ),
        ]
        indexes = [
            models.Index(
                fields=["project", "stage", "other_holders", "rank"],
                condition=Q(on_offer=True),
                name="seat_on_offer",
            ),
            models.Index(
                fields=["project", "stage", "language", "other_holders", "rank"],
                condition=Q(on_offer=True),
                name="seat_on_offer_by_language",
            ),
        ]

    def __str__(self) -> str:
        return f"seat {self.position} on subject {self.subject_id}"


class Assignment(models.Model):
    """A person's lease on a seat. It outlives the lease, to keep their draft and their answers."""

    class State(models.TextChoices):
        HELD = "held"
        ANSWERED = "answered"
        LAPSED = "lapsed"
        LEFT = "left"
        OUTDATED = "outdated"  # What it showed has changed, and its answers no longer count.

    KEY = ("subject", "stage", "holder", "outdated_id")
    """The fields of its unique constraint, for statements that insert or update one."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="assignments", db_index=False)
    stage = models.CharField(max_length=20)
    holder = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(max_length=20, choices=State, default=State.HELD)
    outdated_id = models.BigIntegerField(
        default=0, help_text="Its own id once it is outdated, which makes room for a new one."
    )
    draft = models.JSONField(null=True)
    draft_version = models.PositiveIntegerField(default=0, help_text="Goes up with each draft.")
    taken_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, help_text="Set exactly while it is held.")
    revisable_until = models.DateTimeField(null=True)
    has_suggestion = models.BooleanField(
        default=False, db_default=False, help_text="The image's suggestion assisted its answers."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "stage", "holder", "outdated_id"], name="assignment_once"
            ),
            models.UniqueConstraint(
                fields=["subject"], condition=Q(has_suggestion=True), name="suggestion_shown_once"
            ),
            models.CheckConstraint(
                condition=Q(state="held", expires_at__isnull=False)
                | ~Q(state="held") & Q(expires_at=None),
                name="held_assignments_expire",
            ),
        ]
        indexes = [
            models.Index(
                fields=["project", "stage", "holder"],
                condition=Q(expires_at__isnull=False),
                name="assignment_held",
            ),
            models.Index(fields=["holder", "revisable_until"], name="assignment_recent"),
        ]

    def __str__(self) -> str:
        return f"assignment {self.pk}"

    @property
    def item(self) -> Item:
        return self.subject.item


class Answer(models.Model):
    """What somebody submitted, at any stage. Answers are only appended."""

    class Outcome(models.TextChoices):
        COUNTED = "counted", _("Counted")
        # Only in rows that earlier versions stored: a revision now counts or is refused.
        UNCOUNTED = "uncounted", _("Revised after others had relied on it")
        LATE = "late", _("Sent too late to count")

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="answers")
    body = models.JSONField()
    note = models.TextField(blank=True)
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.COUNTED)
    guideline_version = models.PositiveIntegerField()
    seconds = models.FloatField(null=True, help_text="Active time, as the page measured it.")
    imported = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"answer {self.pk}"


class IneligibilityQuerySet(models.QuerySet["Ineligibility"]):
    def at(self, stage: str | models.OuterRef) -> "IneligibilityQuerySet":
        """Keep the rows that apply at a stage."""
        return self.filter(Q(stage="") | Q(stage=stage))


class Ineligibility(models.Model):
    """Keeps a subject from being offered to a person."""

    class Reason(models.TextChoices):
        SKIPPED = "skipped", _("Skipped it")
        FLAGGED = "flagged", _("Flagged it")
        LATE = "late", _("Answered too late")
        VIEWED = "viewed", _("Opened its answers as a lead")
        SEEN = "seen", _("Had seen too much to judge it")
        FOUND = "found", _("Found it")

    subject = models.ForeignKey(
        Subject, models.CASCADE, related_name="ineligibilities", db_index=False
    )
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    reason = models.CharField(max_length=20, choices=Reason)
    stage = models.CharField(max_length=20, blank=True, help_text="If it holds for one alone.")
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = IneligibilityQuerySet.as_manager()

    class Meta:
        db_table = "annotation_bar"
        constraints = [
            models.UniqueConstraint(fields=["subject", "user", "reason"], name="bar_once")
        ]

    def __str__(self) -> str:
        return f"{self.user} {self.reason} subject {self.subject_id}"
