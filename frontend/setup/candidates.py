"""The page on which any member adds candidates."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods

from annotation import jobs
from annotation.access import Access
from frontend.common.views import errors_shown_on, posted, project_view
from frontend.setup.import_forms import CandidatesForm, uploaded_files
from imports.images import IMPORT_UPLOAD, import_upload

JOBS_SHOWN = 5


@require_http_methods(["GET", "POST"])
@project_view()
def collect(request: HttpRequest, access: Access) -> HttpResponse:
    project, form = access.project, CandidatesForm(posted(request))
    if not project.screens:
        raise Http404
    if form.is_valid():
        found = dict(form.cleaned_data)
        with errors_shown_on(form):
            language, files = found.pop("language"), uploaded_files(request)
            jobs.send(import_upload(project, files, language, access.user, found=found))
            return redirect("collect", project.slug)
    context = {
        "form": form,
        "jobs": project.jobs.filter(type=IMPORT_UPLOAD.name, author=access.user)[:JOBS_SHOWN],
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return TemplateResponse(request, "frontend/setup/candidates.html", context)
