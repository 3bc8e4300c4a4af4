"""The pages that preview and apply a change of tolerances."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from adjudication.recomparing import Effect, outdated_comparisons
from annotation.access import Access
from annotation.models import Job, Project, Role
from frontend.common.job_status import redirect_when_done
from frontend.common.views import errors_as_message, lead_results_view, post_data, project_view
from frontend.setup.forms import TolerancesForm
from study import tolerances


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def choose(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    form = TolerancesForm(post_data(request), initial=tolerances.tolerances_of(project))
    if not project.kind.has_tolerances:
        return redirect("setup-settings", project.slug)
    if form.is_valid():
        job = tolerances.start_preview(project, form.cleaned_data, access.user)
        return redirect("tolerances-preview", project.slug, job.pk)
    context = {
        "form": form,
        "job": tolerances.unfinished_change(project),
        "is_unfinished": outdated_comparisons(project).exists(),
    }
    return TemplateResponse(request, "frontend/setup/tolerances.html", context)


@require_http_methods(["GET", "POST"])
@lead_results_view
def preview(request: HttpRequest, access: Access, job_id: int) -> HttpResponse:
    """Show what the tolerances would change. A POST applies them."""
    project = access.project
    job = get_object_or_404(project.jobs, pk=job_id, type=tolerances.PREVIEW.name)
    if job.state != Job.State.DONE:
        return redirect_when_done(request, job, request.path)
    if request.method == "POST":
        with errors_as_message(request):
            change = tolerances.start_change(job, access.user)
            return redirect_when_done(
                request, change, reverse("setup-settings", args=[project.slug])
            )
        return redirect("setup-tolerances", project.slug)
    arguments = tolerances.ToleranceArguments.from_job(job)
    titles, counts = dict(Project.TextTolerance.choices), arguments.counts
    total = sum(counts.get(effect, 0) for effect in Effect)
    context = {
        "rules": [
            (TolerancesForm.base_fields[name].label, titles.get(old, old), titles.get(new, new))
            for name, old in arguments.based_on.items()
            if (new := arguments.values.get(name, old)) != old
        ],
        "counts": counts,
        "total": total,
        "changed": total - counts.get(Effect.SAME, 0),
        "drops": project.on_disagreement == Project.OnDisagreement.DROP,
    }
    return TemplateResponse(request, "frontend/setup/tolerances_preview.html", context)
