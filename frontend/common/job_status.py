"""The progress row of a background job."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods
from django_htmx.http import trigger_client_event

from annotation import jobs
from annotation.access import Access
from annotation.models import Role
from frontend.common.views import project_view
from imports.images import IMPORT_UPLOAD


@require_http_methods(["GET", "POST"])
@project_view()
def job_row(request: HttpRequest, access: Access, job_id: int) -> HttpResponse:
    """Return a job's row, which polls this view until the job ends. A POST cancels the job."""
    job = get_object_or_404(access.project.jobs, pk=job_id)
    if (job.type, job.author_id) != (IMPORT_UPLOAD.name, access.user.pk):
        access.require(Role.LEAD)
    if request.method == "POST":
        jobs.cancel(job)
        job.refresh_from_db()
    row = TemplateResponse(request, "frontend/parts/job.html", {"job": job})
    return trigger_client_event(row, "job-finished") if job.is_finished else row
