"""The tables of projects, their members and their guidelines."""

from functools import lru_cache

from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import Invitation, User
from twinread.kinds import KINDS, Kind, Rules
from twinread.taxonomy import Taxonomy

MAX_CAP = 1_000_000

# Every request that touches an answer needs its project's taxonomy, and taxonomies rarely change.
_parse_taxonomy = lru_cache(maxsize=128)(Taxonomy.model_validate_json)


class Project(models.Model):
    class OnDisagreement(models.TextChoices):
        ADJUDICATE = "adjudicate", _("A third person decides")
        DROP = "drop", _("Drop what differs")

    class TextTolerance(models.TextChoices):
        EXACT = "exact", _("Exactly the same")
        CASE = "case", _("The same but for letter case")
        LETTERS = "letters", _("The same letters and digits")

    class Unit(models.TextChoices):
        ANY = "any", _("A word or a line")
        WORD = "word", _("One word")
        LINE = "line", _("One line")

    class Status(models.TextChoices):
        ACTIVE = "active"
        ARCHIVED = "archived"
        DELETING = "deleting"

    slug = models.SlugField(_("address"), unique=True)
    name = models.CharField(_("name"), max_length=100)
    kind_name = models.CharField(max_length=30)
    taxonomy_json = models.TextField(blank=True)
    on_disagreement = models.CharField(
        _("when two answers differ"),
        max_length=20,
        choices=OnDisagreement,
        default=OnDisagreement.ADJUDICATE,
    )
    min_iou = models.FloatField(
        _("least overlap (IoU)"),
        default=Rules.min_iou,
        validators=[MinValueValidator(0.05), MaxValueValidator(1)],
    )
    edge_tolerance = models.FloatField(
        _("edge tolerance in pixels"),
        default=Rules.edge_tolerance,
        validators=[MinValueValidator(0), MaxValueValidator(100)],
    )
    text_tolerance = models.CharField(
        max_length=20, choices=TextTolerance, default=Rules.text_tolerance
    )
    rules_version = models.PositiveIntegerField(
        default=0, db_default=0, help_text="Goes up when tolerances change after a comparison."
    )
    unit = models.CharField(max_length=10, choices=Unit, default=Unit.ANY)
    sends_restricted_images = models.BooleanField(
        default=False, help_text="Hosted models may be sent flagged and withheld images."
    )
    guideline_version = models.PositiveIntegerField(default=0)
    latest_round = models.PositiveSmallIntegerField(default=1)

    # The parts of a study, each off by default.
    screens = models.BooleanField(default=False, help_text="New images are candidates.")
    pass_mark = models.PositiveSmallIntegerField(
        default=0, validators=[MaxValueValidator(100)], help_text="Of the entry test, in percent."
    )
    practice_every = models.PositiveSmallIntegerField(
        default=0, validators=[MaxValueValidator(1000)], help_text="One image in so many."
    )
    has_oracle = models.BooleanField(default=False, help_text="Gold images get a transcript.")

    status = models.CharField(
        max_length=10, choices=Status, default=Status.ACTIVE, db_default=Status.ACTIVE.value
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name", "slug"]

    def __str__(self) -> str:
        return self.name

    def lock(self) -> "Project":
        """Lock the project's row until the transaction ends, and return its current values.

        Rows that point to it can still be added meanwhile, so no answer waits for this lock.
        """
        return Project.objects.select_for_update(no_key=True).get(pk=self.pk)

    @property
    def is_archived(self) -> bool:
        return self.status == self.Status.ARCHIVED

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]

    @property
    def taxonomy(self) -> Taxonomy | None:
        return _parse_taxonomy(self.taxonomy_json) if self.taxonomy_json else None

    @property
    def rules(self) -> Rules:
        return Rules(self.taxonomy, self.min_iou, self.edge_tolerance, self.text_tolerance)


class Role(models.TextChoices):
    ANNOTATOR = "annotator", _("Annotator")
    ADJUDICATOR = "adjudicator", _("Adjudicator")
    REVIEWER = "reviewer", _("Reviewer")
    LEAD = "lead", _("Lead")
    RESEARCHER = "researcher", _("Researcher")


class ProjectRoles(models.Model):
    """Roles and languages in a project. No languages means every language."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="%(class)ss")
    roles = models.JSONField(default=list)
    languages = models.JSONField(default=list)

    class Meta:
        abstract = True

    @property
    def role_titles(self) -> list[str]:
        return [str(Role(role).label) for role in self.roles]


class TaskTerms(models.Model):
    """How many tasks a person may finish, and what they are given at the end."""

    max_tasks = models.PositiveIntegerField(
        _("tasks for each person"),
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_CAP)],
    )
    completion_code = models.CharField(_("completion code"), max_length=100, blank=True)
    completion_url = models.CharField(
        _("completion URL"),
        max_length=1000,
        blank=True,
        validators=[URLValidator(["http", "https"])],
    )

    TERMS = ("max_tasks", "completion_code", "completion_url")

    class Meta:
        abstract = True


class Membership(ProjectRoles, TaskTerms):
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    admitted = models.BooleanField(default=False, help_text="The entry test is behind them.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="member_once")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class ProjectInvitation(ProjectRoles, TaskTerms):
    """What a person gets by accepting an invitation. A shared link serves many people."""

    invitation = models.OneToOneField(Invitation, models.CASCADE, related_name="+")
    max_people = models.PositiveIntegerField(null=True, help_text="Null unless it is shared.")
    id_parameter = models.CharField(
        max_length=50, blank=True, help_text="The URL parameter that holds a participant id."
    )
    requires_id = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.invitation} to {self.project}"

    @property
    def is_shared(self) -> bool:
        return self.max_people is not None


class Recruit(models.Model):
    """A person's use of a shared link. It outlives the link and their membership."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="recruits")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    link = models.ForeignKey(ProjectInvitation, models.SET_NULL, null=True, related_name="recruits")
    participant_id = models.CharField(max_length=100, blank=True)
    joined_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "user"], name="recruit_once")]

    def __str__(self) -> str:
        return f"{self.user} recruited for {self.project}"


class Guideline(models.Model):
    """One version of a project's instructions, in Markdown. Versions are only appended."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="guidelines")
    version = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    html = models.TextField(blank=True, help_text="The text as sanitised HTML.")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-version"]
        constraints = [
            models.UniqueConstraint(fields=["project", "version"], name="guideline_version_once")
        ]

    def __str__(self) -> str:
        return f"guidelines {self.version}"
