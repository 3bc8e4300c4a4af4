"""The page on which a lead corrects an image's gold."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from adjudication import gold
from adjudication.models import Gold
from annotation.access import Access
from annotation.blindness import open_answers, would_lose_work
from frontend.common.display import ProjectDisplay
from frontend.common.layers import ShownPart, build_layer
from frontend.common.views import errors_on_form, lead_results_view, post_data
from frontend.images.correcting_forms import FORMS, LabelsForm

_NEW = "new"


@require_http_methods(["GET", "POST"])
@lead_results_view
def correct(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    """Show the gold's parts, and a form for the one that `part` names."""
    item, display = get_object_or_404(access.items(), key=key), ProjectDisplay(access.project)
    filters = request.GET.copy()
    part, shown = (filters.pop(name, [""])[-1] for name in ("part", "gold"))
    image_url = reverse("image", args=[access.project.slug, key], query=filters)
    current = Gold.objects.current().filter(item=item).first()
    if current is None or would_lose_work(access, item):
        return redirect(image_url)  # That page explains either.
    open_answers(access, item)
    if request.POST.get("gold", shown) not in ("", str(current.pk)):
        messages.error(request, _("The gold has changed meanwhile. Look at it again."))
        return redirect(image_url)

    layer = build_layer(display, "gold", _("Gold"), current.body)
    if part not in ("", _NEW) and not (part.isdecimal() and len(part) < 10):
        raise BadRequest
    position = None if part == _NEW or not layer.parts else int(part or 0)
    form = FORMS[access.project.kind_name](post_data(request), display, current.body, position)
    if form.is_valid():
        with errors_on_form(form):
            reason = form.cleaned_data["reason"]
            gold.correct(item, current.pk, form.corrected_body(), reason, access.user)
            messages.success(request, _("The gold is corrected. Later releases will have it."))
            return redirect(image_url)
    has_parts = not isinstance(form, LabelsForm)
    context = {
        "item": item,
        "image_url": image_url,
        "form": form,
        "gold_id": str(current.pk),
        "has_parts": has_parts,
        "parts": layer.parts,
        "position": position,
        "close_up": _close_up(layer.parts[position])
        if has_parts and position is not None
        else None,
        "drawn": [layer] if layer.has_boxes else [],
    }
    return TemplateResponse(request, "frontend/images/correct.html", context)


def _close_up(part: ShownPart) -> str | None:
    """Return an SVG `viewBox` around a part, since small text is unreadable in the whole image."""
    if not part.box:
        return None
    left, top, width, height = part.box
    margin = min(width, height) / 3
    edges = left - margin, top - margin, width + 2 * margin, height + 2 * margin
    return " ".join(f"{edge:g}" for edge in edges)
