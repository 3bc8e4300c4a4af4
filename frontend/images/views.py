from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import prefetch_related_objects
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from adjudication import gold
from adjudication.releasable import is_sent_back
from annotation.access import Access
from annotation.blindness import would_lose_work
from annotation.history import open_answers
from annotation.images import flags
from annotation.models import Item, Role
from frontend.common.display import Wording
from frontend.common.views import errors_shown_above, lead_view, project_view
from frontend.images.forms import RelabelForm, SelectionForm
from frontend.images.history import History
from study.selections import open_flags, page_of

PAGE_SIZE = 48


@require_safe
@lead_view
def grid(request: HttpRequest, access: Access) -> HttpResponse:
    words = Wording(access.project)
    form = SelectionForm(words, request.GET)
    if not form.is_valid():
        return TemplateResponse(request, "frontend/images/grid.html", {"form": form}, status=400)
    page = page_of(access, form.selection(), PAGE_SIZE, **form.keyset())
    flagged = open_flags(access.project).filter(item__in=page.items).values_list("item", flat=True)
    sent_back = access.items().filter(is_sent_back(), pk__in=[item.pk for item in page.items])
    context = {
        "form": form,
        "page": page,
        "flagged": set(flagged),
        "sent_back": set(sent_back.values_list("pk", flat=True)),
        "address": words.images(),
    }
    return TemplateResponse(request, "frontend/images/grid.html", context)


@require_safe
@lead_view
def image(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    """A lead who could still work on the image is asked before being shown its answers."""
    item, words = _item(access, key), Wording(access.project)
    answers = None if would_lose_work(access, item) else open_answers(access, item)
    prefetch_related_objects(answers or [], "assignment__subject")
    history, taxonomy = History(words, item, answers), access.project.taxonomy
    blind, golden = history.blind(), history.golden()
    labels = taxonomy.labels.values() if taxonomy and access.project.kind.relabelable else []
    context = {
        "item": item,
        "is_closed": answers is None,
        "history": history,
        "blind": blind,
        "golden": golden,
        "drawn": [layer for layer in [*blind, golden] if layer and layer.has_boxes],
        "shown": blind if history.differences() or not golden else [golden],
        "transcript": None if answers is None else item.transcripts.filter(current=True).first(),
        "is_sent_back": access.items().filter(is_sent_back(), pk=item.pk).exists(),
        "types": [(label.id, words.label(label.id)) for label in labels if not label.retired],
    }
    return TemplateResponse(request, "frontend/images/image.html", context)


@require_POST
@project_view(Role.LEAD)
def open_image(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    open_answers(access, _item(access, key))
    return _back(request, access, key)


@require_POST
@project_view(Role.LEAD)
def exclude(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    flags.exclude(_item(access, key), access.user)
    messages.success(request, _("The image is out of the queue and of later releases."))
    return _back(request, access, key)


@require_POST
@project_view(Role.LEAD)
def restore(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    flags.restore(_item(access, key), access.user)
    messages.success(request, _("The image is back in the project."))
    return _back(request, access, key)


@require_POST
@project_view(Role.LEAD)
def relabel(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    item, form = _item(access, key), RelabelForm(request.POST)
    if not (form.is_valid() and access.project.kind.relabelable):
        raise BadRequest
    chosen = form.cleaned_data
    with errors_shown_above(request):
        gold.relabel(item, chosen["gold"], chosen["position"], chosen["label"], access.user)
        messages.success(request, _("The type is changed. Later releases will have it."))
    return _back(request, access, key)


def _item(access: Access, key: str) -> Item:
    return get_object_or_404(access.items(), key=key)


def _back(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    """The query is that of the grid from which the lead came."""
    return redirect(reverse("image", args=[access.project.slug, key], query=request.GET))
