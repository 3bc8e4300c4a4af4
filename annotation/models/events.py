"""The table of decisions that an image's history shows."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import User
from annotation.models.items import Item


class ItemEvent(models.Model):
    """A decision about an image that no other row records, kept for the image's history."""

    class Kind(models.TextChoices):
        EXCLUDED = "excluded", _("Excluded")
        RETURNED = "returned", _("Returned")
        KEPT = "kept", _("Kept without screening")
        LANGUAGE = "language", _("Language corrected")
        PILOT = "pilot", _("Put in a pilot")
        ROUND = "round", _("Sent for a fresh round")
        SENT_BACK = "sent_back", _("Sent back")
        QUESTION_WITHDRAWN = "question_withdrawn", _("Withdrew a question")

    item = models.ForeignKey(Item, models.CASCADE, related_name="events")
    kind = models.CharField(max_length=30, choices=Kind)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.kind} {self.item}"
