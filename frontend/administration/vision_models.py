"""The admin's pages for registering and checking models."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from frontend.administration.forms import VisionModelForm
from frontend.common.views import admin_view, post_data
from questions import registry
from questions.models import VisionModel


@require_http_methods(["GET", "POST"])
@admin_view
def model_list(request: HttpRequest) -> HttpResponse:
    form = VisionModelForm(post_data(request), VisionModel())
    if form.is_valid() and form.save():
        messages.success(request, _("The model is saved. Check it before you use it."))
        return redirect("models")
    context = {"form": form, "models": VisionModel.objects.all()}
    return TemplateResponse(request, "frontend/administration/models.html", context)


@require_http_methods(["GET", "POST"])
@admin_view
def model_detail(request: HttpRequest, model_id: int) -> HttpResponse:
    model = get_object_or_404(VisionModel, pk=model_id)
    if post_data(request, "remove"):
        registry.remove_model(model)
        messages.success(request, _("The model is removed. What it drafted stays."))
        return redirect("models")
    form = VisionModelForm(post_data(request), model)
    context = {"form": form, "name": model.name}
    if form.is_valid() and form.save():
        messages.success(request, _("The model is saved. Check it before you use it."))
        return redirect("models")
    return TemplateResponse(request, "frontend/administration/model.html", context)


@require_http_methods(["GET", "POST"])
@admin_view
def trial(request: HttpRequest, model_id: int) -> HttpResponse:
    """Show a model's last check, which polls this view while it runs. A POST starts one."""
    model = get_object_or_404(VisionModel, pk=model_id)
    if request.method == "POST":
        registry.ask_for_trial(model)
    return TemplateResponse(request, "frontend/administration/trial.html", {"model": model})
