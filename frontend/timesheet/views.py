"""The timesheet, as a page and as CSV."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from annotation.access import Access
from annotation.projects.timesheets import Entry, daily_entries, totals
from annotation.stages.base import STAGES
from frontend.common.views import download_response, lead_results_view
from frontend.timesheet.forms import PeriodForm
from twinread.formats.spreadsheets import csv_bytes

PAGE_SIZE = 200
_TEMPLATE = "frontend/timesheet/timesheet.html"


# A count of adjudications can tell a lead who annotates whether their answer was disputed.
@require_safe
@lead_results_view
def page(request: HttpRequest, access: Access) -> HttpResponse:
    if not (form := PeriodForm(request.GET)).is_valid():
        return TemplateResponse(request, _TEMPLATE, {"form": form}, status=400)
    entries = daily_entries(access.project, **form.cleaned_data)
    stages = [name for name in _stage_names() if any(entry.tasks[name] for entry in entries)]
    days = Paginator(entries, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "stages": [STAGES[name] for name in stages],
        "totals": [_row(entry, stages) for entry in totals(entries)],
        "days": [_row(entry, stages) for entry in days],
        "page": days,
        "has_ids": any(entry.participant_id for entry in entries),
        "has_untimed": any(entry.untimed for entry in entries),
        "time_zone": timezone.get_current_timezone_name(),
    }
    return TemplateResponse(request, _TEMPLATE, context)


@require_safe
@lead_results_view
def download(request: HttpRequest, access: Access) -> HttpResponse:
    """Return the CSV. Its columns are the same in every project and language."""
    if not (form := PeriodForm(request.GET)).is_valid():
        return TemplateResponse(request, _TEMPLATE, {"form": form}, status=400)
    stages = _stage_names()
    header = ["day", "person", "participant_id", "tasks", "active_seconds", "active_hours"]
    rows: list[list[object]] = [[*header, "untimed_tasks", "first_answer", "last_answer", *stages]]
    rows += (
        [
            *(entry.day, entry.name, entry.participant_id, entry.tasks.total()),
            *(round(entry.seconds, 1), round(entry.seconds / 3600, 4), entry.untimed),
            *(_timestamp(entry.first_at), _timestamp(entry.last_at)),
            *(entry.tasks[name] for name in stages),
        ]
        for entry in daily_entries(access.project, **form.cleaned_data)
    )
    name = f"{access.project.slug}-timesheet.csv"
    return download_response(csv_bytes(rows), "text/csv; charset=utf-8", name)


def _stage_names() -> list[str]:
    """Return the stages, roughly in the order of the work."""
    return list(reversed(STAGES))


def _row(entry: Entry, stages: Sequence[str]) -> dict[str, Any]:
    minutes, seconds = divmod(round(entry.seconds), 60)
    return {
        "entry": entry,
        "tasks": [entry.tasks[name] for name in stages],
        "time": f"{minutes // 60}:{minutes % 60:02}:{seconds:02}",
    }


def _timestamp(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")
