"""The record of requests that `api.idempotency` keeps."""

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone


class StoredReply(models.Model):
    """The reply to a request with an `Idempotency-Key`, which a retry gets instead of acting."""

    key = models.CharField(max_length=64, unique=True, help_text="A hash of the user and the key.")
    fingerprint = models.CharField(max_length=64, help_text="A hash of the request.")
    status = models.PositiveSmallIntegerField(default=0)
    body = models.JSONField(null=True, encoder=DjangoJSONEncoder)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key
