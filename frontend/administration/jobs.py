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

PAGE_SIZE = 30


@require_safe
@admin_view
def job_list(request: HttpRequest) -> HttpResponse:
    all_jobs = Job.objects.select_related("project").defer("arguments")
    state = request.GET.get("state", "")
    listed = all_jobs.filter(state=state) if state in Job.State.values else all_jobs
    needed_queues = set(all_jobs.filter(state__in=Job.UNFINISHED).values_list("queue", flat=True))
    context = {
        "page": Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page")),
        "states": Job.State.choices,
        "chosen": state,
        "workers": Worker.objects.all(),
        "unresponsive_before": timezone.now() - jobs.SILENCE,
        "unserved": sorted(needed_queues - set(workers.alive().values_list("queue", flat=True))),
        "broker_is_up": workers.broker_answers(),
        "storage_is_up": workers.store_answers(),
    }
    return TemplateResponse(request, "frontend/administration/jobs.html", context)


@require_POST
@admin_view
def cancel(request: HttpRequest, job_id: int) -> HttpResponse:
    jobs.cancel(get_object_or_404(Job, pk=job_id))
    return redirect("jobs")
