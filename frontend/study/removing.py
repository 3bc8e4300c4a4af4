"""The pages that confirm removing a pilot or a practice set."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from annotation.access import Access
from annotation.models import Role
from frontend.common.job_status import redirect_when_done
from frontend.common.views import project_view
from frontend.images import shown_images
from study import bulk, pilots
from study.models import Attempt, Practice


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def remove_pilot(request: HttpRequest, access: Access, number: int) -> HttpResponse:
    pilot = access.project.pilots.filter(number=number).first()
    # A removed pilot's number can be used again, so the form names the row.
    if pilot is None or (request.method == "POST" and request.POST.get("pilot") != str(pilot.pk)):
        messages.info(request, _("That pilot has been removed already."))
    elif request.method == "POST":
        pilots.remove(pilot, access.user)
        messages.success(request, _("The pilot is removed."))
    else:
        context = {
            "pilot": pilot,
            "images": pilot.subjects.count(),
            "answers": pilots.answers_in(pilot).count(),
        }
        return TemplateResponse(request, "frontend/study/remove_pilot.html", context)
    return redirect("study-rounds", access.project.slug)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def remove_practice(request: HttpRequest, access: Access, use: str) -> HttpResponse:
    if use not in Practice.Use.values:
        raise Http404
    project = access.project
    if token := request.POST.get(shown_images.FIELD):
        shown = shown_images.read_ids(project, token)
        outcome = bulk.remove_practice_set(project, Practice.Use(use), shown, access.user)
        return redirect_when_done(request, outcome, reverse("study-quality", args=[project.slug]))
    rows = Practice.objects.filter(item__project=project, use=use)
    ids = list(rows.order_by("item").values_list("item", flat=True))
    context = {
        "is_entry": use == Practice.Use.ENTRY,
        "images": len(ids),
        "attempts": Attempt.objects.filter(practice__in=rows).count(),
        "shown": shown_images.sign_ids(project, ids),
    }
    return TemplateResponse(request, "frontend/study/remove_practice.html", context)
