"""The Human baseline page."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from annotation.access import RELEASE_READERS, Access
from annotation.models import Role
from evaluation import baselines
from evaluation.baseline_scores import scoring_job
from evaluation.preparation import prepare_page
from evaluation.scores import current_report
from frontend.common.job_status import redirect_when_done
from frontend.common.preparing import wait_for
from frontend.common.views import errors_on_form, get_release_or_404, post_data, project_view
from frontend.leaderboard.forms import BaselineForm
from frontend.runs.score_tables import headline_cell


@require_http_methods(["GET", "POST"])
@project_view(*RELEASE_READERS)
def page(request: HttpRequest, access: Access, version: str) -> HttpResponse:
    release = get_release_or_404(access, version)
    form = BaselineForm(post_data(request))
    if form.is_bound:
        access.require(Role.LEAD)
    if form.is_valid():
        with errors_on_form(form):
            outcome = baselines.request_start(release, lead=access.user, **form.cleaned_data)
            return redirect_when_done(request, outcome, request.path)
    runs = list(baselines.baselines_of(release))
    unfinished = next((run for run in runs if not run.finished_at), None)
    is_unscored = unfinished and baselines.is_closed(unfinished)
    job = scoring_job(unfinished) if unfinished and is_unscored else prepare_page(release, "runs")
    if waiting := wait_for(request, job):
        return waiting
    context: dict[str, Any] = {
        "release": release,
        "form": form,
        "open": unfinished,
        "progress": unfinished and baselines.progress_of(unfinished),
        "finished": [(run, headline_cell(current_report(run))) for run in runs if run.score],
    }
    return TemplateResponse(request, "frontend/leaderboard/baselines.html", context)


@require_POST
@project_view(Role.LEAD)
def close(request: HttpRequest, access: Access, version: str, run_id: int) -> HttpResponse:
    release = get_release_or_404(access, version)
    runs = baselines.baselines_of(release).filter(pk=run_id)
    if run := runs.first():
        baselines.close(run)
        if not runs.exists():
            messages.success(request, _("Nobody had answered, so the sample is discarded."))
    return redirect("baselines", access.project.slug, version)
