"""The replies to requests that no view has answered: pages for people, and JSON for the API."""

import sys

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views import defaults

from annotation.storage.local import StoreUnavailableError
from api.parsing import describe_size_limit

RETRY_HEADERS = {"Retry-After": "5"}


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def too_large(request: HttpRequest, detail: str, status: int) -> HttpResponse:
    """Refuse a request that is past a limit. `detail` names the limit."""
    if is_api(request):
        return _bad_input(detail, status)
    return render(request, "413.html", {"detail": detail}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if limit := _describe_limit(request, exception):
        return too_large(request, limit, status=400)
    if is_api(request):
        return _bad_input(_("That request cannot be read"), status=400)
    return defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_api(request):
        return JsonResponse({"detail": _("The API has no such address.")}, status=404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Return 503 for an outage, so that the workspace and scripts retry. Otherwise return 500."""
    if not isinstance(sys.exception(), OperationalError | InterfaceError | StoreUnavailableError):
        if is_api(request):
            return JsonResponse(
                {"detail": _("The server failed. Its log has the cause.")}, status=500
            )
        return defaults.server_error(request)
    detail = _("The database or the file store is full or away. Try again in a moment.")
    if is_api(request):
        return JsonResponse({"detail": detail}, status=503, headers=RETRY_HEADERS)
    return HttpResponse(
        render_to_string("503.html", {"detail": detail}), status=503, headers=RETRY_HEADERS
    )


def _bad_input(detail: str, status: int) -> JsonResponse:
    problems = [{"where": "", "cause": detail}]
    return JsonResponse({"detail": detail, "problems": problems}, status=status)


def _describe_limit(request: HttpRequest, exception: Exception) -> str:
    """Return a sentence about the limit that a request has passed, or an empty string."""
    match exception:
        case TooManyFilesSent():
            message = _("One upload holds at most %(most)s files. Put them in a zip and send that.")
            return message % {"most": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
        case TooManyFieldsSent():
            message = _("A form has at most %(most)s fields.")
            return message % {"most": f"{settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,}"}
        case RequestDataTooBig() if request.content_type == "application/json":
            return describe_size_limit()
        case RequestDataTooBig():
            message = _("A form holds at most %(most)s MiB, without its files.")
            return message % {"most": f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g}"}
    return ""
