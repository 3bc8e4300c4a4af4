"""The page on which any member adds candidates."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods

from annotation import jobs
from annotation.access import Access
from frontend.common.views import errors_on_form, post_data, project_view
from frontend.setup.import_forms import CandidatesForm, get_uploaded_files
from imports.images import IMPORT_UPLOAD, import_upload

JOBS_SHOWN = 5


@require_http_methods(["GET", "POST"])
@project_view()
def collect(request: HttpRequest, access: Access) -> HttpResponse:
    project, form = access.project, CandidatesForm(post_data(request))
    if not project.screens or project.is_archived:
        raise Http404
    if form.is_valid():
        rights = dict(form.cleaned_data)
        with errors_on_form(form):
            language, files = rights.pop("language"), get_uploaded_files(request)
            encoding = rights.pop("encoding")
            jobs.send(
                import_upload(
                    project, files, language, access.user, encoding=encoding, found=rights
                )
            )
            return redirect("collect", project.slug)
    context = {
        "form": form,
        "jobs": project.jobs.filter(type=IMPORT_UPLOAD.name, author=access.user)[:JOBS_SHOWN],
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return TemplateResponse(request, "frontend/setup/candidates.html", context)
