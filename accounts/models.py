"""The tables of users, API tokens, invitations and the audit log."""

from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from twinread.text import fold_name


class UserManager(BaseUserManager["User"]):
    def named(self, name: str) -> "models.QuerySet[User]":
        return self.filter(folded_name=fold_name(name))

    def get_by_natural_key(self, username: str | None) -> "User":
        return self.named(username or "").get()


class User(AbstractBaseUser):
    username = models.CharField(
        pgettext_lazy("account", "name"),
        max_length=150,
        unique=True,
        validators=[
            RegexValidator(r"[\x00-\x1f\x7f]", _("A name is one line of text."), inverse_match=True)
        ],
    )
    # Folded in Python, because SQLite and PostgreSQL disagree about the case of non-ASCII letters.
    folded_name = models.TextField(unique=True, editable=False)
    is_admin = models.BooleanField(default=False)
    is_revoked = models.BooleanField(
        default=False, db_default=False, help_text="Refused single sign-on until a password link."
    )
    joined_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["folded_name"]


class Token(models.Model):
    """An API token. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12, help_text="Its first characters, to tell tokens apart.")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, help_text="Null if it predates lifetimes.")
    last_used_at = models.DateTimeField(null=True, help_text="To within an hour.")

    def __str__(self) -> str:
        return f"{self.hint}…"

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def open(self) -> "InvitationQuerySet":
        return self.filter(used_at=None, expires_at__gt=timezone.now())


class Invitation(models.Model):
    """A link that works once: it sets the password of `user`, or else lets someone in."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    makes_admin = models.BooleanField(default=False)
    created_by = models.ForeignKey(
        User, models.CASCADE, null=True, related_name="+", help_text="Null for the command line."
    )
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return f"invitation {self.pk}"


class AuditEntry(models.Model):
    """Who changed what. Triggers keep the database from changing or deleting one.

    It points to no other row, so it outlives them. It holds no image's name, text or answer.
    """

    class Event(models.TextChoices):
        ROLES = "roles", _("Roles changed")
        INVITED = "invited", _("Invitation made")
        INVITATION_REVOKED = "invitation-revoked", _("Invitation revoked")
        PASSWORD_LINK = "password-link", _("Password link made")
        SIGN_ON_CONNECTED = "sign-on-connected", _("Single sign-on connected")
        SIGN_ON_DISCONNECTED = "sign-on-disconnected", _("Single sign-on disconnected")
        NAME_CLAIMED = "name-claimed", _("Imported name claimed")
        ADMIN_GRANTED = "admin-granted", _("Made an admin")
        ADMIN_WITHDRAWN = "admin-withdrawn", _("No longer an admin")
        SHUT_OUT = "shut-out", _("Access revoked")
        SENT_BACK = "sent-back", _("Gold sent back")
        SPOT_CHECK = "spot-check", _("Gold drawn for a spot check")
        SECOND_LOOK = "second-look", _("Gold sent for a second look")
        ROUND = "round", _("Fresh round")
        RELABELLED = "relabelled", _("Gold relabelled")
        CORRECTED = "corrected", _("Gold corrected")
        TOLERANCES = "tolerances", _("Tolerances changed")
        PILOT_REMOVED = "pilot-removed", _("Pilot removed")
        ARCHIVED = "archived", _("Project archived")
        REOPENED = "reopened", _("Project reopened")
        DELETED = "deleted", _("Project deleted")
        BLACKED_OUT = "blacked-out", _("Blacked out a part")
        ERASED = "erased", _("Erased")
        SENDING_ALLOWED = "sending-allowed", _("Restricted images allowed for hosted models")
        SENDING_STOPPED = "sending-stopped", _("Restricted images kept from hosted models")
        RELEASED = "released", _("Release frozen")
        WITHDRAWN = "withdrawn", _("Release withdrawn")
        PUBLISHED = "published", _("Release published")
        UNPUBLISHED = "unpublished", _("Release unpublished")
        ENTRY_REMOVED = "entry-removed", _("Public entry removed")
        SIGN_UP_OPENED = "sign-up-opened", _("Sign-up opened")
        SIGN_UP_CLOSED = "sign-up-closed", _("Sign-up closed")

    created_at = models.DateTimeField(default=timezone.now)
    event = models.CharField(max_length=20, choices=Event)
    actor = models.TextField(blank=True, help_text="A name. Empty for the command line.")
    project = models.CharField(max_length=50, blank=True, help_text="A slug. Empty for the site.")
    target = models.TextField(blank=True, help_text="A person's name, or a release's version.")
    detail = models.JSONField(default=dict)

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["project", "id"], name="audit_by_project")]

    def __str__(self) -> str:
        return f"{self.event} {self.target}"
