"""The dashboard page, and the table and downloads of each panel."""

from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_safe

from adjudication.releasable import Hold
from adjudication.stats.overview import claim_adding_up, last_standing, standing_of
from annotation.access import Access
from annotation.models import Item
from frontend.common.display import ProjectDisplay
from frontend.common.views import download_response, lead_results_view
from frontend.dashboard import attention, progress
from frontend.dashboard.layout import Dashboard
from frontend.dashboard.panel import Panel

_NEVER_RELEASED = (Item.State.REJECTED, Item.State.PRACTICE, Hold.EXCLUDED)


@require_safe
@lead_results_view
def dashboard(request: HttpRequest, access: Access) -> HttpResponse:
    """Show the dashboard. A large project shows cached figures, and then polls for new ones."""
    display = ProjectDisplay(access.project)
    states, overview, is_current = standing_of(access.project, wait=False)
    if "fresh" in request.GET and not is_current:
        if not claim_adding_up(access.project):
            return HttpResponse(status=204)
        states, overview, is_current = standing_of(access.project, wait=True)
    context = {
        "display": display,
        "total": states.total(),
        "eligible": states.total() - sum(states[state] for state in _NEVER_RELEASED),
        "gold": states[Item.State.GOLD],
        "is_current": is_current,
        "progress": progress.progress(display, states),
        "notes": list(attention.list_notes(display, overview)),
        "board": overview and Dashboard(display, states, overview),
    }
    return TemplateResponse(request, "frontend/dashboard/dashboard.html", context)


@require_safe
@lead_results_view
def table(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    context = {"panel": _get_panel_or_404(access, name)}
    return TemplateResponse(request, "frontend/dashboard/table.html", context)


@require_safe
@lead_results_view
def table_file(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    content = _get_panel_or_404(access, name).as_csv()
    return download_response(
        content, "text/csv; charset=utf-8", f"{access.project.slug}-{name}.csv"
    )


@require_safe
@lead_results_view
def chart_file(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    panel = _get_panel_or_404(access, name)
    if (drawing := panel.drawing()) is None:
        raise Http404
    content = drawing.as_file(f"{access.project.name} · {panel.title}")
    return download_response(content, "image/svg+xml", f"{access.project.slug}-{name}.svg")


def _get_panel_or_404(access: Access, name: str) -> Panel:
    states, overview, _ = last_standing(access.project)
    board = overview and states and Dashboard(ProjectDisplay(access.project), states, overview)
    if not board or (panel := board.panel(name)) is None:
        raise Http404
    return panel
