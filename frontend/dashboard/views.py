"""The dashboard page, and the table and downloads of each panel."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from adjudication.releasable import Hold
from adjudication.stats.freshness import Figures, get_figures, request_refresh
from annotation.access import Access
from annotation.models import Item
from frontend.common.display import ProjectDisplay
from frontend.common.repeated_posts import View
from frontend.common.views import download_response, lead_results_view
from frontend.dashboard import attention
from frontend.dashboard.layout import Dashboard
from frontend.dashboard.panel import Panel

_NEVER_RELEASED = (Item.State.REJECTED, Item.State.PRACTICE, Hold.EXCLUDED)
_UPDATE_EVERY = timedelta(minutes=1)
"""How often an open page gets new figures while people keep answering."""


@require_safe
@lead_results_view
def dashboard(request: HttpRequest, access: Access) -> HttpResponse:
    """Show the latest figures. If they are not current, start a job, and let the page poll.

    A poll sends `fresh`, the time when the page was opened, and `shown`, that of its figures.
    """
    project, now = access.project, timezone.now()
    figures, is_current = get_figures(project)
    opened = _read_timestamp(request, "fresh", default=now.timestamp())
    as_of = figures.stamp.time.timestamp() if figures else 0
    is_due = as_of < max(opened, (now - _UPDATE_EVERY).timestamp())
    job = request_refresh(project) if is_due and not is_current else None
    has_failed = job is not None and job.is_finished
    if figures and as_of == _read_timestamp(request, "shown", default=0) and not has_failed:
        return HttpResponse(status=204)
    display = ProjectDisplay(project)
    context: dict[str, object] = {
        "display": display,
        "job": job,
        "poll": "" if is_current else f"?fresh={opened}&shown={'' if has_failed else as_of}",
        "notes": list(attention.list_notes(display, figures)),
    }
    if figures:
        states, board = figures.states, Dashboard(display, figures)
        context |= {
            "as_of": figures.stamp.time,
            "total": states.total(),
            "eligible": states.total() - sum(states[state] for state in _NEVER_RELEASED),
            "gold": states[Item.State.GOLD],
            "progress": board.progress,
            "board": board,
        }
    return TemplateResponse(request, "frontend/dashboard/dashboard.html", context)


def _panel_view(view: Callable[[HttpRequest, Access, Panel, Figures], HttpResponse]) -> View:
    """Give a view the named panel, as the dashboard last showed it."""

    @wraps(view)
    def wrapped(request: HttpRequest, access: Access, name: str) -> HttpResponse:
        figures, is_current = get_figures(access.project)
        if figures is None:
            return redirect("dashboard", access.project.slug)
        if not is_current:
            request_refresh(access.project)
        board = Dashboard(ProjectDisplay(access.project), figures)
        if not figures.states or (panel := board.panel(name)) is None:
            raise Http404
        return view(request, access, panel, figures)

    return require_safe(lead_results_view(wrapped))


@_panel_view
def table(request: HttpRequest, access: Access, panel: Panel, figures: Figures) -> HttpResponse:
    context = {"panel": panel, "as_of": figures.stamp.time}
    return TemplateResponse(request, "frontend/dashboard/table.html", context)


@_panel_view
def table_file(request: HttpRequest, access: Access, panel: Panel, _: Figures) -> HttpResponse:
    name = f"{access.project.slug}-{panel.name}.csv"
    return download_response(panel.as_csv(), "text/csv; charset=utf-8", name)


@_panel_view
def chart_file(request: HttpRequest, access: Access, panel: Panel, _: Figures) -> HttpResponse:
    if (drawing := panel.drawing()) is None:
        raise Http404
    content = drawing.as_file(f"{access.project.name} · {panel.title}")
    return download_response(content, "image/svg+xml", f"{access.project.slug}-{panel.name}.svg")


def _read_timestamp(request: HttpRequest, name: str, default: float) -> float:
    try:
        return float(request.GET.get(name, ""))
    except ValueError:
        return default
