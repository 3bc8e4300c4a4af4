"""The pages that import answers or gold: the upload, then its preview."""

from django.conf import settings
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.models import User
from annotation import jobs
from annotation.access import Access
from annotation.messages import translated
from annotation.models import Project, Role
from annotation.storage import uploads
from frontend.common.views import errors_as_message, errors_on_form, post_data, project_view
from frontend.setup.checklist import render_setup_page
from frontend.setup.import_forms import AnswersForm, IdentifyForm, PreviewForm, get_uploaded_files
from imports import annotator_names, previews
from imports.answers import listed

JOBS_SHOWN = 10


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def upload(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    names = list(annotator_names.unidentified_names(project))
    form = IdentifyForm(post_data(request, "identify"), names, _get_members(project))
    if form.is_valid():
        with errors_on_form(form):
            jobs.send(annotator_names.identify(project, **form.cleaned_data, author=access.user))
            return redirect("setup-answers", project.slug)
    is_upload = request.method == "POST" and not form.is_bound
    reading = AnswersForm(request.POST if is_upload else None, label_suffix="")
    if reading.is_valid():
        with errors_as_message(request):
            files = get_uploaded_files(request)
            job = previews.preview_upload(project, files, access.user, reading.options())
            jobs.send(job)
            return redirect("preview-answers", project.slug, job.pk)
    job_types = [*previews.IMPORTS, annotator_names.IDENTIFY.name]
    context = {
        "form": form,
        "reading": reading,
        "names": names,
        "previews": previews.open_previews(project),
        "jobs": project.jobs.filter(type__in=job_types)[:JOBS_SHOWN],
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render_setup_page(request, project, "answers", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def preview(request: HttpRequest, access: Access, job_id: int) -> HttpResponse:
    project = access.project
    job = get_object_or_404(project.jobs, pk=job_id, type=previews.PREVIEW.name)
    if post_data(request, "discard"):
        uploads.discard_held(job)
        return redirect("setup-answers", project.slug)
    arguments = previews.PreviewArguments.from_job(job)
    if not arguments.held:
        messages.info(request, _("These files have been imported or discarded already."))
        return redirect("setup-answers", project.slug)
    questions = previews.questions_of(job)
    form = PreviewForm(post_data(request), questions, arguments.options, _get_members(project))
    if form.is_valid():
        with errors_on_form(form):
            # What is imported is always what was previewed.
            if "confirm" in request.POST and not form.changes_the_preview():
                jobs.send(previews.confirm(job, access.user))
                return redirect("setup-answers", project.slug)
            new_job = previews.preview_again(job, form.options(), access.user)
            jobs.send(new_job)
            if "confirm" in request.POST:
                messages.info(request, _("You made changes, so here is the preview again."))
            return redirect("preview-answers", project.slug, new_job.pk)
    report = jobs.report_of(job)
    context = {
        "job": job,
        "is_gold": arguments.is_gold,
        "form": form,
        "questions": questions,
        "labels": listed(questions.labels),
        "unmarked": listed(questions.unmarked),
        "report": report,
        "summary": translated(report.summary).splitlines(),
        "can_confirm": previews.can_confirm(job),
    }
    return render_setup_page(request, project, "preview", context)


def _get_members(project: Project) -> QuerySet[User]:
    return User.objects.filter(pk__in=project.memberships.values("user"))
