"""The progress of a background job, as a row or as a page."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods
from django_htmx.http import trigger_client_event

from annotation import jobs
from annotation.access import Access
from annotation.messages import translated
from annotation.models import Job, Role
from api.jobs import may_control_job
from frontend.common.views import project_view


@require_http_methods(["GET", "POST"])
@project_view()
def job_row(request: HttpRequest, access: Access, job_id: int) -> HttpResponse:
    """Return a job's row, which polls this view until the job ends. A POST cancels the job.

    With `next`, return a whole page, which goes there once the job has succeeded.
    """
    job = get_object_or_404(access.project.jobs, pk=job_id)
    if not may_control_job(access, job):
        access.require(Role.LEAD)
    if "next" in request.GET:
        return _job_page(request, access, job)
    if request.method == "POST":
        jobs.cancel(job)
        job.refresh_from_db()
    row = TemplateResponse(request, "frontend/parts/job.html", {"job": job})
    return trigger_client_event(row, "job-finished") if job.is_finished else row


def redirect_when_done(request: HttpRequest, outcome: str | Job, url: str) -> HttpResponse:
    """Redirect to `url` with a message, or first to the page of a job that is not done yet."""
    if isinstance(outcome, Job):
        page = reverse("job", args=[outcome.project.slug, outcome.pk], query={"next": url})
        return redirect(page)
    messages.success(request, translated(outcome))
    return HttpResponseRedirect(url)


def _job_page(request: HttpRequest, access: Access, job: Job) -> HttpResponse:
    url = request.GET["next"]
    if not (url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None)):
        url = reverse("project", args=[access.project.slug])
    if job.state == Job.State.DONE:
        return redirect_when_done(request, jobs.report_of(job).summary, url)
    return TemplateResponse(request, "frontend/job_page.html", {"job": job, "back_url": url})
