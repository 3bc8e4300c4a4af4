"""Turning exceptions into JSON replies."""

from collections.abc import Iterator
from typing import Any

from django.http import Http404
from django.utils.translation import gettext as _
from rest_framework import status
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotation.errors import GoneError
from annotation.messages import translated_problems
from annotation.queue.conflicts import SeatLostError
from twinread.errors import InputError, Problem


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every error has a `detail`; bad input also has `problems`, and a conflict has a `code`."""
    if isinstance(error, Http404):  # Its own text may name a table, or be only "Not found."
        error = NotFound(_("This does not exist, or you do not have access to it."))
    if isinstance(error, SeatLostError):
        body = {"detail": str(error.message), "code": error.code, **error.fields}
        return Response(body, status.HTTP_409_CONFLICT)
    if isinstance(error, ValidationError) and isinstance(error.detail, dict):
        error = InputError(*_list_problems(error.detail))
    if isinstance(error, InputError):
        problems = translated_problems(error)
        return Response(
            {"detail": str(InputError(*problems)), "problems": [p._asdict() for p in problems]},
            status.HTTP_410_GONE if isinstance(error, GoneError) else status.HTTP_400_BAD_REQUEST,
        )
    return exception_handler(error, context)


def _list_problems(detail: Any, where: str = "") -> Iterator[Problem]:
    """Yield a problem for each invalid field, and for each invalid entry of a list."""
    if isinstance(detail, dict):
        for key, causes in detail.items():
            yield from _list_problems(causes, f"{where}[{key}]" if where else str(key))
    else:
        yield Problem(where, " ".join(map(str, detail)))
