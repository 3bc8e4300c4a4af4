"""The record of posted forms that `common.repeated_posts` keeps."""

from django.db import models
from django.utils import timezone


class FormPost(models.Model):
    """A form that has been posted, stored so that a repeat of the same post does nothing."""

    digest = models.CharField(max_length=64, unique=True)
    location = models.TextField(
        blank=True, help_text="Where a repeat is redirected to. Empty while the view is running."
    )
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.digest
