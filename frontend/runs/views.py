"""The list of runs, and one run's page."""

from datetime import timedelta
from math import ceil
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from annotation.access import RELEASE_READERS, Access
from annotation.images.rights import allow_restricted_images, count_restricted
from annotation.models import Job, Role
from evaluation import runs, uploads
from evaluation.benchmarks import strategies_of
from evaluation.models import Run
from evaluation.preparation import prepare_page
from evaluation.scores import current_report, predecessor
from evaluation.status import Status, failures_of, status_of, statuses_of, usage_of
from frontend.common.job_status import redirect_when_done
from frontend.common.preparing import wait_for
from frontend.common.views import (
    errors_as_message,
    errors_on_form,
    get_release_or_404,
    post_data,
    project_view,
)
from frontend.runs.forms import StartForm, UploadForm
from frontend.runs.score_tables import ScoreTables, headline_cell
from questions.models import VisionModel


@require_http_methods(["GET", "POST"])
@project_view(*RELEASE_READERS)
def run_list(request: HttpRequest, access: Access) -> HttpResponse:
    if choice := post_data(request, "send-restricted"):
        access.require(Role.LEAD)
        allow_restricted_images(access.project, choice["send-restricted"] == "yes", access.user)
        return redirect(request.get_full_path())
    restricted = count_restricted(access.project)
    slug, releases = access.project.slug, list(access.project.releases.frozen())
    version = request.GET.get("version", "")
    release = next((r for r in releases if version in ("", r.version)), None)
    if release is None:
        if version:
            get_release_or_404(access, version)
        return TemplateResponse(request, "frontend/runs/list.html", {"restricted": restricted})
    if request.method == "GET" and (waiting := wait_for(request, prepare_page(release, "runs"))):
        return waiting
    start = StartForm(post_data(request, "start"), strategies_of(release))
    if start.is_valid():
        with errors_on_form(start):
            started = runs.start_run(release, author=access.user, **start.cleaned_data)
            return redirect("run", slug, runs.send(started).pk)
    upload = UploadForm(post_data(request, "upload"), request.FILES)
    if upload.is_valid():
        with errors_on_form(upload):
            uploaded = uploads.start_upload(release, author=access.user, **upload.cleaned_data)
            if isinstance(uploaded, Job):
                return redirect_when_done(request, uploaded, request.get_full_path())
            return redirect("run", slug, uploaded.pk)
    listed = list(release.runs.exclude(uploads.BEING_SAVED).select_related("job"))
    statuses = statuses_of(listed)
    context = {
        "releases": releases,
        "release": release,
        "has_models": VisionModel.objects.exists(),
        "restricted": restricted,
        "start_form": start,
        "upload_form": upload,
        "jobs": _list_unscored_uploads(access),
        "rows": [_get_status_context(run, statuses[run.pk]) for run in listed],
    }
    return TemplateResponse(request, "frontend/runs/list.html", context)


@require_http_methods(["GET", "POST"])
@project_view(*RELEASE_READERS)
def run_detail(request: HttpRequest, access: Access, run_id: int) -> HttpResponse:
    run = runs.run_in(access.project, run_id)
    if request.method == "POST":
        with errors_as_message(request):
            return _apply_button(request, access, run)
        return redirect("run", access.project.slug, run_id)
    if run.score and (waiting := wait_for(request, prepare_page(run.release, "runs"))):
        return waiting
    earlier = predecessor(run)
    context = {
        **_get_status_context(run),
        "earlier": earlier,
        "other_setup": earlier and not run.has_setup_of(earlier),
        "tables": run.score and ScoreTables(run, earlier),
        "usage": usage_of(run.predictions.all()),
        "reader_usage": usage_of(run.transcriptions.all()),
        "failures": failures_of(run.predictions.all()) + failures_of(run.transcriptions.all()),
        "may_delete": runs.may_delete(run, access),
    }
    return TemplateResponse(request, "frontend/runs/run.html", context)


@require_GET
@project_view(*RELEASE_READERS)
def run_status(request: HttpRequest, access: Access, run_id: int) -> HttpResponse:
    """Return a run's status for polling. With `alone`, reload the run's page when it ends."""
    context = _get_status_context(runs.run_in(access.project, run_id))
    context["alone"] = "alone" in request.GET
    if context["alone"] and not context["status"].is_live:
        return HttpResponseClientRefresh()
    return TemplateResponse(request, "frontend/runs/status.html", context)


def _list_unscored_uploads(access: Access) -> QuerySet[Job]:
    """Return the jobs of a person's recent uploads that are unfinished or have failed."""
    recent = access.project.jobs.filter(
        type=uploads.UPLOAD.name,
        author=access.user,
        created_at__gt=timezone.now() - timedelta(days=1),
        state__in=[*Job.UNFINISHED, Job.State.FAILED],
    )
    return recent[:5]


def _apply_button(request: HttpRequest, access: Access, run: Run) -> HttpResponse:
    slug = access.project.slug
    if "delete" in request.POST:
        if not runs.may_delete(run, access):
            raise PermissionDenied
        runs.delete(run)
        return redirect(reverse("runs", args=[slug], query={"version": run.release.version}))
    if "cancel" in request.POST:
        runs.cancel(run)
    elif "resume" in request.POST:
        run = runs.send(runs.resume(run, access.user))
    elif "accept-missing" in request.POST:
        run = runs.send(runs.accept_missing(run, request.POST["accept-missing"], access.user))
    return redirect("run", slug, run.pk)


def _get_status_context(run: Run, status: Status | None = None) -> dict[str, Any]:
    status = status or status_of(run)
    return {
        "run": run,
        "status": status,
        "headline": run.score and headline_cell(current_report(run)),
        "time_left": _format_time_left(status.seconds_left),
    }


def _format_time_left(seconds: float | None) -> str:
    if not seconds:
        return ""
    if seconds < 55:
        return _("About %(seconds)s s left") % {"seconds": 5 * ceil(seconds / 5)}
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return _("About %(minutes)s min left") % {"minutes": minutes}
    return _("About %(hours)s h %(minutes)s min left") % {"hours": hours, "minutes": minutes}
