"""The admin's page of jobs and workers."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from annotation import jobs
from annotation.jobs import workers
from annotation.models import Job, Worker
from frontend.common.views import admin_view

PAGE = 30


@require_safe
@admin_view
def job_list(request: HttpRequest) -> HttpResponse:
    every = Job.objects.select_related("project").defer("arguments")
    state = request.GET.get("state", "")
    listed = every.filter(state=state) if state in Job.State.values else every
    awaited = set(every.filter(state__in=Job.UNFINISHED).values_list("queue", flat=True))
    context = {
        "page": Paginator(listed, PAGE).get_page(request.GET.get("page")),
        "states": Job.State.choices,
        "chosen": state,
        "workers": Worker.objects.all(),
        "silent_before": timezone.now() - jobs.SILENCE,
        "unserved": sorted(awaited - set(workers.alive().values_list("queue", flat=True))),
        "broker_answers": workers.broker_answers(),
        "store_answers": workers.store_answers(),
    }
    return TemplateResponse(request, "frontend/administration/jobs.html", context)


@require_POST
@admin_view
def cancel(request: HttpRequest, job_id: int) -> HttpResponse:
    jobs.cancel(get_object_or_404(Job, pk=job_id))
    return redirect("jobs")
