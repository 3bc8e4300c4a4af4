"""Middleware that finds the client's address behind reverse proxies."""

from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]


def client_address(get_response: Handler) -> Handler:
    """Set `REMOTE_ADDR` to the address that called the outermost trusted proxy.

    Each proxy appends its caller to X-Forwarded-For. Earlier entries may be forged by the client.
    """
    if not settings.PROXIES:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        callers = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
        with suppress(IndexError, ValueError):
            request.META["REMOTE_ADDR"] = str(ip_address(callers[-settings.PROXIES].strip()))
        return get_response(request)

    return middleware
