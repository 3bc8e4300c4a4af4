"""Logging as JSON Lines, and the middleware that logs each request."""

import json
import logging
from datetime import UTC, datetime
from time import perf_counter

from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse

from twinread_site.proxies import Handler

logger = logging.getLogger(__name__)


class JsonFormatter(logging.Formatter):
    """Formats a record as JSON. Pass extra keys as `extra={"fields": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def log_requests(get_response: Handler) -> Handler:
    if not logger.isEnabledFor(logging.INFO):
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        start = perf_counter()
        response = get_response(request)
        match = request.resolver_match
        fields = {
            "method": request.method,
            "route": match and match.route,  # Not the path, which may hold an invitation's secret.
            "project": match and match.kwargs.get("slug"),
            "status": response.status_code,
            "ms": round(1000 * (perf_counter() - start), 1),
            "address": request.META.get("REMOTE_ADDR"),
        }
        logger.info("Request", extra={"fields": fields})
        return response

    return middleware
