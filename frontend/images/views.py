"""The grid of images, and one image's page with its buttons."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from adjudication import gold
from adjudication.releasable import is_sent_back
from annotation.access import Access
from annotation.blindness import open_answers, works_blind, would_lose_work
from annotation.images import flags
from annotation.models import Item, Role
from frontend.common.display import ProjectDisplay
from frontend.common.views import errors_as_message, lead_results_view, project_view
from frontend.images.cards import list_cards
from frontend.images.forms import RelabelForm, SelectionForm
from frontend.images.history import History
from study.selections import page_of

PAGE_SIZE = 48


@require_safe
@lead_results_view
def grid(request: HttpRequest, access: Access) -> HttpResponse:
    display = ProjectDisplay(access.project)
    form = SelectionForm(display, request.GET)
    if not form.is_valid():
        return TemplateResponse(request, "frontend/images/grid.html", {"form": form}, status=400)
    selection = form.selection()
    page = page_of(access, selection, PAGE_SIZE, **form.keyset())
    context = {
        "form": form,
        "page": page,
        "cards": list(list_cards(page.items, display.images_url(), request.GET.urlencode())),
        "hides_gold": works_blind(access) and bool(selection.search or selection.reveals_answers),
    }
    return TemplateResponse(request, "frontend/images/grid.html", context)


@require_safe
@lead_results_view
def image(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    """Show one image. A lead who could still work on it must confirm before seeing answers."""
    item, display = _get_item_or_404(access, key), ProjectDisplay(access.project)
    answers = None if would_lose_work(access, item) else open_answers(access, item)
    prefetch_related_objects(answers or [], "assignment__subject")
    history, taxonomy = History(display, item, answers), access.project.taxonomy
    blind, gold_layer = history.blind_layers(), history.gold_layer()
    labels = taxonomy.labels.values() if taxonomy and access.project.kind.relabelable else []
    context = {
        "item": item,
        "hides_answers": answers is None,
        "history": history,
        "blind": blind,
        "gold_layer": gold_layer,
        "drawn": [layer for layer in [*blind, gold_layer] if layer and layer.has_boxes],
        "shown": blind if history.differences() or not gold_layer else [gold_layer],
        "transcript": None if answers is None else item.transcripts.filter(current=True).first(),
        "is_sent_back": access.items().filter(is_sent_back(), pk=item.pk).exists(),
        "types": format_html_join(
            "",
            '<option value="{}">{}</option>',
            ((label.id, display.label_title(label.id)) for label in labels if not label.retired),
        ),
    }
    return TemplateResponse(request, "frontend/images/image.html", context)


@require_safe
@lead_results_view
def neighbour(request: HttpRequest, access: Access, key: str, forward: bool) -> HttpResponse:
    """Redirect to the next or previous image that meets the grid's filters."""
    item = _get_item_or_404(access, key)
    form = SelectionForm(ProjectDisplay(access.project), request.GET)
    if not form.is_valid():  # The grid says which filter is wrong, such as a removed pilot.
        return redirect(reverse("images", args=[access.project.slug], query=request.GET))
    keyset = {"after" if forward else "before": item.pk}
    if found := page_of(access, form.selection(), 1, **keyset).items:
        return _redirect_to_image(request, access, found[0].key)
    messages.info(
        request, _("This is the last image.") if forward else _("This is the first image.")
    )
    return _redirect_to_image(request, access, key)


@require_POST
@project_view(Role.LEAD)
def open_image(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    open_answers(access, _get_item_or_404(access, key))
    return _redirect_to_image(request, access, key)


@require_POST
@project_view(Role.LEAD)
def exclude(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    flags.exclude(_get_item_or_404(access, key), access.user)
    messages.success(request, _("The image is out of the queue and of later releases."))
    return _redirect_to_image(request, access, key)


@require_POST
@project_view(Role.LEAD)
def restore(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    flags.restore(_get_item_or_404(access, key), access.user)
    messages.success(request, _("The image is back in the project."))
    return _redirect_to_image(request, access, key)


@require_POST
@project_view(Role.LEAD)
def relabel(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    item, form = _get_item_or_404(access, key), RelabelForm(request.POST)
    if not (form.is_valid() and access.project.kind.relabelable):
        raise BadRequest
    values = form.cleaned_data
    with errors_as_message(request):
        gold.relabel(item, values["gold"], values["position"], values["label"], access.user)
        messages.success(request, _("The type is changed. Later releases will have it."))
    return _redirect_to_image(request, access, key)


def _get_item_or_404(access: Access, key: str) -> Item:
    return get_object_or_404(access.items(), key=key)


def _redirect_to_image(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    """Redirect to the image's page, keeping the filters of the grid that the lead came from."""
    return redirect(reverse("image", args=[access.project.slug, key], query=request.GET))
