"""Make a request act once, however often it is sent with the same `Idempotency-Key`.

The action and its stored reply are committed in one transaction. So after a crash either both
exist or neither does, and a retry is safe in both cases.
"""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.http import QueryDict
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from api.models import StoredReply

HEADER = "Idempotency-Key"
RETENTION = timedelta(days=7)
IDEMPOTENCY_KEY = OpenApiParameter(
    HEADER,
    location=OpenApiParameter.HEADER,
    description="Any unique text. A retry with the same key only gets the first reply again.",
)


class Attempt:
    """One sending of a request. Create it after checking access, which a retry needs too."""

    def __init__(self, request: Request) -> None:
        key = request.headers.get(HEADER)
        self._key = _hash([request.user.pk, key]) if key else ""
        self._fingerprint = _fingerprint(request) if key else ""

    @property
    def id(self) -> str:
        """Return a text that all attempts at one request share, or "" if it has no key."""
        return self._key + self._fingerprint

    def earlier_reply(self) -> Response | None:
        stored = StoredReply.objects.filter(key=self._key).first() if self._key else None
        return self._repeat(stored) if stored else None

    def run(self, action: Callable[[], Response], *, is_secret: bool = False) -> Response:
        """Run the action, unless an earlier attempt has. An action that raises stores nothing.

        A reply that `is_secret` is not stored, so a retry learns only that the request was done.
        """
        if not self._key:
            with transaction.atomic():
                return action()
        StoredReply.objects.filter(created_at__lt=timezone.now() - RETENTION).delete()
        with transaction.atomic():
            # The unique key makes a concurrent attempt wait here until the first has ended.
            stored, is_first = StoredReply.objects.get_or_create(
                key=self._key, defaults={"fingerprint": self._fingerprint}
            )
            if not is_first:
                return self._repeat(stored)
            reply = action()
            if not is_secret:
                stored.status, stored.body = reply.status_code, reply.data
                stored.save(update_fields=["status", "body"])
        return reply

    def _repeat(self, stored: StoredReply) -> Response:
        if stored.fingerprint != self._fingerprint:
            detail = _("This Idempotency-Key was used for a different request.")
            return Response({"detail": detail}, status.HTTP_422_UNPROCESSABLE_ENTITY)
        if not stored.status:
            detail = _("This request has been done, and its reply cannot be shown again.")
            return Response({"detail": detail, "code": "already_done"}, status.HTTP_409_CONFLICT)
        return Response(stored.body, stored.status, headers={"Idempotent-Replayed": "true"})


def _fingerprint(request: Request) -> str:
    """Return a hash of the method, the address, the values and the files' contents."""
    values = request.data
    if isinstance(values, QueryDict):
        values = dict(request.POST.lists())
        for field, files in request.FILES.lists():
            values[field] = []
            for file in files:
                content = hashlib.sha256()
                for chunk in file.chunks():
                    content.update(chunk)
                file.seek(0)
                values[field].append(f"{content.hexdigest()} {file.name}")
    return _hash([request.method, request.get_full_path(), values])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
