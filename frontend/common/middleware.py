"""Middleware that sets the content security policy and limits uploads."""

from collections.abc import Callable

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from frontend.common.errors import is_api, too_large

Handler = Callable[[HttpRequest], HttpResponse]

MAX_UPLOAD_BYTES = 10 * 10**9
POLICY = (
    "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    """Forbid inline code, and resources from other hosts."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not (settings.DEBUG and response.status_code >= 400):  # Django's debug pages are inline.
            response.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def bounded_uploads(get_response: Handler) -> Handler:
    """Refuse oversized uploads, and large ones from anonymous users.

    A view cannot do this, since the CSRF check writes an upload to disk before the view runs.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            size = int(request.META.get("CONTENT_LENGTH", ""))
        except ValueError:
            size = 0  # Django then reads no body.
        if size > MAX_UPLOAD_BYTES:
            detail = _(
                "One upload is at most %(most)s GB. Send it in parts, or ask an admin to import it "
                "from the command line."
            )
            return too_large(request, detail % {"most": MAX_UPLOAD_BYTES // 10**9}, status=413)
        is_page = not is_api(request)
        if is_page and size > settings.DATA_UPLOAD_MAX_MEMORY_SIZE and request.user.is_anonymous:
            return redirect_to_login(request.get_full_path())
        return get_response(request)

    return middleware
