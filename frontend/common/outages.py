"""The handler for server errors."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views import defaults

from annotation.storage.local import StoreUnavailableError

RETRY_HEADERS = {"Retry-After": "5"}


def server_error(request: HttpRequest) -> HttpResponse:
    """Return 503 for an outage, so that the workspace and scripts retry. Otherwise return 500."""
    if not isinstance(sys.exception(), OperationalError | InterfaceError | StoreUnavailableError):
        return defaults.server_error(request)
    detail = _("The database or the file store is full or away. Try again in a moment.")
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=503, headers=RETRY_HEADERS)
    return HttpResponse(
        render_to_string("503.html", {"detail": detail}), status=503, headers=RETRY_HEADERS
    )
