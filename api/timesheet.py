"""The API's route for a project's timesheet."""

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import get_project_access
from annotation.blindness import end_revisions
from annotation.models import Role
from annotation.projects.timesheets import daily_entries
from api.base import Serializer, View
from api.paging import MAX_PAGE_SIZE, PAGE_SIZE, page_of


class Period(Serializer):
    start = serializers.DateField(required=False, help_text="The first day.")
    end = serializers.DateField(required=False, help_text="The last day.")


class TimesheetEntry(Serializer):
    day = serializers.DateField()
    person = serializers.CharField(source="name")
    participant_id = serializers.CharField()
    tasks = serializers.DictField(child=serializers.IntegerField(), help_text="By stage.")
    active_seconds = serializers.FloatField(source="seconds")
    untimed_tasks = serializers.IntegerField(source="untimed")
    first_answer = serializers.DateTimeField(source="first_at")
    last_answer = serializers.DateTimeField(source="last_at")


class _Pagination(LimitOffsetPagination):
    """The entries are computed, so they have no column for a cursor."""

    default_limit, max_limit = PAGE_SIZE, MAX_PAGE_SIZE


class Timesheet(View):
    @extend_schema(
        parameters=[Period, OpenApiParameter("limit", int), OpenApiParameter("offset", int)],
        responses=page_of(TimesheetEntry, "TimesheetPage"),
    )
    def get(self, request: Request, slug: str) -> Response:
        """List each person's work on each day, the latest day first."""
        access = get_project_access(self.user, slug, Role.LEAD)
        (period := Period(data=request.query_params)).is_valid(raise_exception=True)
        entries, pages = daily_entries(access.project, **period.validated_data), _Pagination()
        page = pages.paginate_queryset(entries, request)
        end_revisions(access)
        return pages.get_paginated_response(TimesheetEntry(page, many=True).data)


urlpatterns = [path("projects/<slug:slug>/timesheet", Timesheet.as_view())]
