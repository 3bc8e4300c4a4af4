from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods

from annotation.access import Access
from frontend.common.actions import act
from frontend.common.display import Wording
from frontend.common.views import lead_view
from frontend.images import shown_images
from frontend.images.bulk_forms import actions_on
from frontend.images.forms import SelectionForm
from study.selections import ids_of

SHOWN = 8


@require_http_methods(["GET", "POST"])
@lead_view
def actions(request: HttpRequest, access: Access) -> HttpResponse:
    """Offer actions on the images that the grid's query selects, and apply one to those shown."""
    words = Wording(access.project)
    form, grid = SelectionForm(words, request.GET), f"{words.images()}?{request.GET.urlencode()}"
    if token := request.POST.get(shown_images.FIELD):
        ids = shown_images.read_ids(access.project, token)
    else:
        ids = ids_of(access, form.selection()) if form.is_valid() else []
    if not ids:
        return redirect(grid)  # The grid explains a query that selects nothing.
    offered = actions_on(request, access.project, ids)
    if act(request, offered):
        return redirect(grid)
    context = {
        "actions": offered,
        "total": len(ids),
        "carried": {shown_images.FIELD: shown_images.sign_ids(access.project, ids)},
        "items": access.items().filter(pk__in=ids[:SHOWN]).order_by("pk"),
        "grid": grid,
    }
    return TemplateResponse(request, "frontend/images/bulk_actions.html", context)
