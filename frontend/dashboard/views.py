from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_safe

from adjudication.releasable import Hold
from adjudication.stats.overview import claim_adding_up, last_standing, standing_of
from annotation.access import Access
from annotation.models import Item
from frontend.common.display import Wording
from frontend.common.views import download, lead_view
from frontend.dashboard import attention, progress
from frontend.dashboard.layout import Board
from frontend.dashboard.panel import Panel

_OUT_OF_PLAY = (Item.State.REJECTED, Item.State.PRACTICE, Hold.EXCLUDED)


@require_safe
@lead_view
def dashboard(request: HttpRequest, access: Access) -> HttpResponse:
    """A large project shows its last figures at once, and then asks here for new ones."""
    words = Wording(access.project)
    states, overview, is_current = standing_of(access.project, wait=False)
    if "fresh" in request.GET and not is_current:
        if not claim_adding_up(access.project):
            return HttpResponse(status=204)
        states, overview, is_current = standing_of(access.project, wait=True)
    context = {
        "wording": words,
        "total": states.total(),
        "in_play": states.total() - sum(states[state] for state in _OUT_OF_PLAY),
        "gold": states[Item.State.GOLD],
        "is_current": is_current,
        "progress": progress.progress(words, states),
        "notes": list(attention.notes(words, overview)),
        "board": overview and Board(words, states, overview),
    }
    return TemplateResponse(request, "frontend/dashboard/dashboard.html", context)


@require_safe
@lead_view
def table(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    context = {"panel": _panel(access, name)}
    return TemplateResponse(request, "frontend/dashboard/table.html", context)


@require_safe
@lead_view
def table_file(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    content = _panel(access, name).as_csv()
    return download(content, "text/csv; charset=utf-8", f"{access.project.slug}-{name}.csv")


@require_safe
@lead_view
def chart_file(request: HttpRequest, access: Access, name: str) -> HttpResponse:
    panel = _panel(access, name)
    if (drawing := panel.drawing()) is None:
        raise Http404
    content = drawing.as_file(f"{access.project.name} · {panel.title}")
    return download(content, "image/svg+xml", f"{access.project.slug}-{name}.svg")


def _panel(access: Access, name: str) -> Panel:
    states, overview, _ = last_standing(access.project)
    board = overview and states and Board(Wording(access.project), states, overview)
    if not board or (panel := board.panel(name)) is None:
        raise Http404
    return panel
