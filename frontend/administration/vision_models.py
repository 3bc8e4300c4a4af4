"""The admin's registry of models."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from frontend.administration.forms import VisionModelForm
from frontend.common.views import admin_view, posted
from questions import registry
from questions.models import VisionModel


@require_http_methods(["GET", "POST"])
@admin_view
def model_list(request: HttpRequest) -> HttpResponse:
    form = VisionModelForm(posted(request), VisionModel())
    if form.is_valid() and form.save():
        messages.success(request, _("The model is saved. Try it before you draft with it."))
        return redirect("models")
    context = {"form": form, "models": VisionModel.objects.all()}
    return TemplateResponse(request, "frontend/administration/models.html", context)


@require_http_methods(["GET", "POST"])
@admin_view
def model(request: HttpRequest, model_id: int) -> HttpResponse:
    found = get_object_or_404(VisionModel, pk=model_id)
    if posted(request, "remove"):
        registry.remove_model(found)
        messages.success(request, _("The model is removed. What it drafted stays."))
        return redirect("models")
    form = VisionModelForm(posted(request), found)
    context = {"form": form, "name": found.name}
    if form.is_valid() and form.save():
        messages.success(request, _("The model is saved. Try it before you draft with it."))
        return redirect("models")
    return TemplateResponse(request, "frontend/administration/model.html", context)


@require_http_methods(["GET", "POST"])
@admin_view
def trial(request: HttpRequest, model_id: int) -> HttpResponse:
    """A model's last trial, which polls here while a worker makes one. A POST asks for it."""
    found = get_object_or_404(VisionModel, pk=model_id)
    if request.method == "POST":
        registry.ask_for_trial(found)
    return TemplateResponse(request, "frontend/administration/trial.html", {"model": found})
