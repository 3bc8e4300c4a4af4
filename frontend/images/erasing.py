"""The pages that erase an image, or black out part of it."""

from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from annotation.access import Access
from annotation.images import erasure
from annotation.models import Item, Role
from evaluation.preparation import prepare_page
from exports.withdrawal import holds_item
from frontend.common.views import errors_on_form, post_data, project_view
from frontend.images.erasing_forms import BlackOutForm, EraseForm


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def black_out(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    item, form = get_object_or_404(access.items(), key=key), BlackOutForm(post_data(request))
    if form.is_valid():
        with errors_on_form(form):
            erasure.black_out(item, form.cleaned_data["boxes"], access.user)
            messages.success(request, _("That part is black now, and releases leave out its text."))
            return redirect("image", access.project.slug, key)
    return _render_confirmation(request, "black_out", item, form)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def erase(request: HttpRequest, access: Access, key: str) -> HttpResponse:
    item, form = get_object_or_404(access.items(), key=key), EraseForm(post_data(request))
    if form.is_valid():
        with errors_on_form(form):
            erasure.erase(item, access.user)
            messages.success(request, _("“%s” is erased.") % item.name)
            return redirect("images", access.project.slug)
    return _render_confirmation(request, "erase", item, form)


def _render_confirmation(request: HttpRequest, name: str, item: Item, form: Form) -> HttpResponse:
    releases = list(item.project.releases.frozen())
    unchecked = [release for release in releases if prepare_page(release, "index")]
    context = {
        "item": item,
        "form": form,
        "releases": [r for r in releases if r not in unchecked and holds_item(r, item)],
        "unchecked": unchecked,
        "other_projects": erasure.other_projects_with(item),
    }
    return TemplateResponse(request, f"frontend/images/{name}.html", context)
