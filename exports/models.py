"""The tables of releases, their public copies and their datasheets."""

from django.conf import settings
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

    @property
    def public_url(self) -> str:
        """Return the address that its public page has once it is published."""
        return f"{settings.SITE_URL}/benchmarks/{self.project.slug}/{self.version}"

    def require_not_withdrawn(self) -> None:
        if self.withdrawn_at:
            raise GoneError(
                Message(
                    "Version %(version)s was withdrawn, because one of its images was erased or "
                    "blacked out. Use a later version.",
                    version=self.version,
                )
            )


class PublicationQuerySet(models.QuerySet["Publication"]):
    def with_files(self) -> "PublicationQuerySet":
        """Return the public copies that exist now: the published ones and the previews."""
        return self.filter(ended_at=None).exclude(folder="").defer("open_ids")

    def live(self) -> "PublicationQuerySet":
        """Return the published ones, with their releases and projects."""
        published = self.with_files().filter(published_at__isnull=False)
        return published.select_related("release__project").defer("release__facts")

    def get_live(self, slug: str, version: str) -> "Publication":
        return get_object_or_404(self.live(), release__project__slug=slug, release__version=version)


class Publication(models.Model):
    """A public copy of a release. It is a preview until `published_at`, and gone at `ended_at`."""

    DEFAULT_DAILY_LIMIT = 5

    release = models.ForeignKey(Release, models.CASCADE, related_name="publications")
    job = models.OneToOneField(Job, models.PROTECT, related_name="publication")
    hidden_splits = models.JSONField(default=list)
    daily_limit = models.PositiveSmallIntegerField(
        default=DEFAULT_DAILY_LIMIT, help_text="The submissions that one account may make."
    )
    folder = models.CharField(max_length=100, blank=True, help_text="Where its text files are.")
    checksum = models.CharField(max_length=64, blank=True, help_text="The hash of SHA256SUMS.")
    facts = models.JSONField(default=dict, help_text="Its benchmark.json, without the items.")
    examples = models.JSONField(default=list, help_text="The open items in its gallery.")
    croissant = models.TextField(blank=True, help_text="The record that its page embeds.")
    warnings = models.JSONField(default=list, help_text="Stored messages for the lead.")
    open_ids = models.TextField(blank=True, help_text="The items whose gold it has, by id.")
    published_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    objects = PublicationQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["release"],
                condition=models.Q(published_at__isnull=False, ended_at=None),
                name="published_once",
            )
        ]

    def __str__(self) -> str:
        return str(self.release)


class Datasheet(models.Model):
    """What a project's leads have written for the datasheets of its releases."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="datasheet")
    sections = models.JSONField(default=dict, help_text="Texts, by the keys of `SECTIONS`.")

    def __str__(self) -> str:
        return f"datasheet {self.pk}"


def sections_of(project: Project) -> dict[str, str]:
    """Return the filled-in sections, sorted so that every database gives the same bytes."""
    saved = Datasheet.objects.filter(project=project).first()
    return dict(sorted(saved.sections.items())) if saved else {}
