"""The base classes of the API's views."""

from collections.abc import Mapping
from functools import cache
from typing import Any, cast

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from accounts.models import User
from annotation.queue.conflicts import OtherUserError

Serializer = serializers.Serializer[Any]


class StrictBody(Serializer):
    """A body that refuses unknown fields, so that a mistyped option is not silently ignored."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [k for k in data if k not in self.fields]):
            cause = _("There is no such field. The fields are: %s.") % ", ".join(self.fields)
            raise serializers.ValidationError({unknown[0]: [cause]})
        return super().to_internal_value(data)


class View(APIView):
    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """Refuse a page that was opened by somebody other than the person who is now signed in."""
        super().initial(request, *args, **kwargs)
        if request.META.get("HTTP_X_TWINREAD_USER") not in (None, str(request.user.pk)):
            raise OtherUserError

    def perform_content_negotiation(
        self, request: Request, force: bool = False
    ) -> tuple[BaseRenderer, str]:
        """Choose JSON for every reply that is not a file, whatever the client accepts."""
        return JSONRenderer(), JSONRenderer.media_type

    def body(self, serializer_class: type[Serializer]) -> dict[str, Any]:
        serializer = serializer_class(data=self.request.data)
        serializer.fields = _prototype(serializer_class).fields
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


@cache
def _prototype(serializer_class: type[Serializer]) -> Serializer:
    """Return a shared serializer, since copying its fields takes longer than validating."""
    return serializer_class()
