"""The lead's Set-up pages, but for members and answers."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from annotation import image_imports, jobs
from annotation.access import Access
from annotation.guidelines import revise_guidelines
from annotation.models import Role
from annotation.projects import change_settings
from annotation.taxonomies import set_taxonomy
from frontend.forms.imports import ImagesForm
from frontend.forms.projects import GuidelinesForm, SettingsForm
from frontend.forms.taxonomy import ReplacementForm, TaxonomyForm
from frontend.views.base import errors_shown_on, posted, project_view
from frontend.views.checklist import setup_page
from frontend.views.collecting import uploaded_files

IMPORTS = (image_imports.IMPORT_IMAGES, image_imports.IMPORT_UPLOAD)
JOBS_SHOWN = 10


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def images(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    form = ImagesForm(posted(request, "images"))
    if form.is_valid():
        with errors_shown_on(form):
            files, chosen = uploaded_files(request), form.cleaned_data
            jobs.send(image_imports.import_upload(project, files, author=access.user, **chosen))
            return redirect("setup", project.slug)
    context = {
        "form": form,
        "jobs": project.jobs.filter(type__in=[job_type.name for job_type in IMPORTS])[:JOBS_SHOWN],
        "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return setup_page(request, project, "images", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def taxonomy(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    form = TaxonomyForm(posted(request, "edit"), project.taxonomy)
    sent = posted(request, "replace")
    replacement = ReplacementForm(sent, request.FILES if sent else None)
    for candidate in (form, replacement):
        if candidate.is_valid():
            with errors_shown_on(candidate):
                set_taxonomy(project, candidate.taxonomy())
                messages.success(request, _("The taxonomy is saved."))
                return redirect("setup-taxonomy", project.slug)
    return setup_page(request, project, "taxonomy", {"form": form, "replacement": replacement})


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def guidelines(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    versions = list(project.guidelines.select_related("author"))
    form = GuidelinesForm(posted(request), initial={"text": versions[0].text if versions else ""})
    if form.is_valid():
        with errors_shown_on(form):
            latest = revise_guidelines(project, form.cleaned_data["text"], access.user)
            messages.success(request, _("Annotators now see version %s.") % latest.version)
            return redirect("setup-guidelines", project.slug)
    return setup_page(request, project, "guidelines", {"form": form, "versions": versions})


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def project_settings(request: HttpRequest, access: Access) -> HttpResponse:
    form = SettingsForm(posted(request), project=access.project)
    if form.is_valid():
        with errors_shown_on(form):
            change_settings(access.project, **form.cleaned_data)
            messages.success(request, _("The settings are saved."))
            return redirect("setup-settings", access.project.slug)
    return setup_page(request, access.project, "settings", {"form": form})
