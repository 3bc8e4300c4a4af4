"""The tables of comparisons, disputes, gold and second looks."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.models import Answer, Item, Project, Subject


class Comparison(models.Model):
    """How a subject's two blind answers compare. Figures add these rows up; nothing is re-matched.

    Which answer is A depends on the answers' content, and so says nothing of who wrote them.
    """

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="comparisons")
    item = models.ForeignKey(Item, models.CASCADE, related_name="comparisons")
    language = models.CharField(max_length=30)
    round = models.PositiveSmallIntegerField(default=1)
    guideline_version = models.PositiveIntegerField(default=0, help_text="The earlier of the two.")
    rules_version = models.PositiveIntegerField(
        default=0, db_default=0, help_text="Of the tolerances that it was made with."
    )
    # Answers are deleted only with their image. An index would slow every answer, and without one a
    # constraint makes the database read this whole table for each answer that is deleted.
    answer_a = models.ForeignKey(
        Answer, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    answer_b = models.ForeignKey(
        Answer, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    annotator_a = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    annotator_b = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    agreed = models.BooleanField()
    marked = models.BooleanField()
    ratings = models.JSONField()
    units = models.JSONField(default=list)
    counts = models.JSONField()
    compared_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"comparison on subject {self.subject_id}"


class Dispute(models.Model):
    """The differences between two answers, and the decision on them."""

    comparison = models.OneToOneField(Comparison, models.CASCADE, primary_key=True)
    common = models.JSONField(help_text="An answer of the parts on which both agree.")
    differences = models.JSONField(help_text="Each has `causes`, `a` and `b`.")
    dropped = models.BooleanField(default=False, help_text="It never goes to a third person.")
    decision = models.OneToOneField(Answer, models.PROTECT, null=True, related_name="+")
    sided_with_a = models.PositiveIntegerField(default=0, help_text="In how many differences.")
    sided_with_b = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"dispute on subject {self.comparison_id}"


class GoldQuerySet(models.QuerySet["Gold"]):
    def current(self) -> "GoldQuerySet":
        return self.filter(superseded_at=None)


class Gold(models.Model):
    """An image's accepted answer. A change supersedes the row and appends another."""

    class DecidedBy(models.TextChoices):
        AGREEMENT = "agreement", _("By agreement")
        ADJUDICATION = "adjudication", _("By adjudication")
        IMPORTED = "imported", _("Imported")

    item = models.ForeignKey(Item, models.CASCADE, related_name="golds")
    # It has no constraint, for the same reason as `Comparison.answer_a`.
    subject = models.ForeignKey(
        Subject, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    body = models.JSONField()
    decided_by = models.CharField(max_length=20, choices=DecidedBy)
    relabelled_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", db_index=False
    )
    corrected_by = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", db_index=False
    )
    reason = models.TextField(
        blank=True, default="", db_default="", help_text="Why a lead corrected it."
    )
    search_text = models.TextField(
        blank=True, default="", db_default="", help_text="See `gold_search.py`."
    )
    created_at = models.DateTimeField(default=timezone.now)
    superseded_at = models.DateTimeField(null=True)

    objects = GoldQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item"], condition=Q(superseded_at=None), name="one_current_gold"
            )
        ]

    def __str__(self) -> str:
        return f"gold of {self.item}"


class Origin(models.Model):
    """Where an image's imported gold came from. It outlives that gold."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="origin")
    facts = models.JSONField(help_text="As a release repeats them: `imported`, and `synthesis`.")

    def __str__(self) -> str:
        return str(self.facts["imported"]["from"])

    @property
    def is_synthetic(self) -> bool:
        return "synthesis" in self.facts


class Recheck(models.Model):
    """A second look at an image's gold. An image waits for one at a time."""

    class Reason(models.TextChoices):
        SUSPECT = "suspect"
        CONTROL = "control"
        SPOT = "spot"
        SENT_BACK = "sent_back"

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="rechecks")
    reason = models.CharField(max_length=20, choices=Reason)
    note = models.TextField(blank=True, help_text="From whoever sent it back.")
    reported = models.BooleanField(
        default=False, help_text="It waits only because somebody reported the gold as wrong."
    )
    judged = models.ForeignKey(
        Gold, models.CASCADE, related_name="+", help_text="The gold in question."
    )
    outcome = models.ForeignKey(
        Gold, models.CASCADE, null=True, related_name="+", help_text="What it left."
    )
    changed = models.BooleanField(null=True, help_text="Null until it is decided.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item"], condition=Q(changed=None), name="one_waiting_recheck"
            )
        ]

    def __str__(self) -> str:
        return f"second look at {self.item}"


class StoredResult(models.Model):
    """A result that takes long to compute, such as the dashboard's figures.

    It is in the database so that web processes can read what a worker on another machine has
    computed. Any row can be deleted, and backups leave them out.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    group = models.CharField(max_length=100)
    key = models.TextField()
    value = models.BinaryField(help_text="Pickled.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "group", "key"], name="stored_result_once")
        ]

    def __str__(self) -> str:
        return f"{self.group} {self.key}"
