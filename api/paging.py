"""Paged lists."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from api.base import Serializer

PAGE_SIZE, MAX_PAGE_SIZE = 100, 1000
PAGE_PARAMETERS = [
    OpenApiParameter("cursor"),
    OpenApiParameter("limit", int, description=f"Results on a page, at most {MAX_PAGE_SIZE}."),
]

_Row = TypeVar("_Row", bound=Model)


class _Pagination(CursorPagination):
    page_size = PAGE_SIZE
    max_page_size = MAX_PAGE_SIZE
    page_size_query_param = "limit"


def paged(
    request: Request,
    rows: QuerySet[_Row],
    present: Callable[[Sequence[_Row]], Any],
    ordering: str = "id",
) -> Response:
    """Reply with one page of the rows, and the addresses of the next and the previous."""
    pages = _Pagination()
    pages.ordering = ordering
    try:
        page = pages.paginate_queryset(rows, request) or []
    except ValueError:
        raise serializers.ValidationError({"cursor": [pages.invalid_cursor_message]}) from None
    return pages.get_paginated_response(present(page))


def paged_on_request(
    request: Request, rows: QuerySet[_Row], present: Callable[[Sequence[_Row]], Any]
) -> Response:
    """Reply with a page if the request has a `limit`, or else with a list of all. Newest first."""
    if "limit" in request.query_params:
        return paged(request, rows, present, "-id")
    return Response(present(list(rows.order_by("-id"))))


@cache
def page_of(result: type[Serializer], name: str) -> type[Serializer]:
    """Return the serializer that describes a page of results in the schema."""
    fields = {
        "next": serializers.URLField(allow_null=True),
        "previous": serializers.URLField(allow_null=True),
        "results": result(many=True),
    }
    return type(name, (Serializer,), fields)


def list_or_page_of(result: type[Serializer], name: str) -> dict[int, dict[str, Any]]:
    """Return the schema of a reply from `paged_on_request`. Another route must use `result`."""
    component = result.__name__.removesuffix("Serializer")
    results = {"type": "array", "items": {"$ref": f"#/components/schemas/{component}"}}
    link = {"type": "string", "format": "uri", "nullable": True}
    fields = {"next": link, "previous": link, "results": results}
    return {200: {"oneOf": [results, {"title": name, "type": "object", "properties": fields}]}}
