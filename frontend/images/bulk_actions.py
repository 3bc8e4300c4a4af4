"""The page of actions on the selected images."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from annotation.access import Access
from frontend.common.actions import apply_posted_action
from frontend.common.display import ProjectDisplay
from frontend.common.views import lead_results_view
from frontend.images import shown_images
from frontend.images.bulk_forms import list_actions
from frontend.images.forms import SelectionForm
from study.selections import ids_of

THUMBNAILS_SHOWN = 8


@require_http_methods(["GET", "POST"])
@lead_results_view
def actions(request: HttpRequest, access: Access) -> HttpResponse:
    """Offer actions on the filtered images, and apply one to exactly the images that were shown."""
    display = ProjectDisplay(access.project)
    form, filters = SelectionForm(display, request.GET), request.GET.copy()
    for name in ("ids", "ticked"):
        filters.pop(name, None)
    grid_url = f"{display.images_url()}?{filters.urlencode()}"
    if "ticked" in request.GET and "ids" not in request.GET:
        messages.warning(request, _("Tick some images first."))
        return redirect(grid_url)
    if token := request.POST.get(shown_images.FIELD):
        ids = shown_images.read_ids(access.project, token)
    else:
        ids = ids_of(access, form.selection()) if form.is_valid() else []
    if not ids:
        return redirect(grid_url)  # The grid explains a query that selects nothing.
    offered = list_actions(request, access.project, ids)
    if done := apply_posted_action(request, offered, grid_url):
        return done
    context = {
        "actions": offered,
        "total": len(ids),
        "hidden_values": {shown_images.FIELD: shown_images.sign_ids(access.project, ids)},
        "items": access.items().filter(pk__in=ids[:THUMBNAILS_SHOWN]).order_by("pk"),
        "grid_url": grid_url,
    }
    return TemplateResponse(request, "frontend/images/bulk_actions.html", context)
