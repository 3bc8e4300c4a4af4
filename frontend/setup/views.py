"""The Set-up pages for images, taxonomy and settings."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from annotation import jobs
from annotation.access import Access
from annotation.models import Role
from annotation.projects.configuration import change_settings
from annotation.projects.taxonomies import change_taxonomy
from frontend.common.views import errors_on_form, post_data, project_view
from frontend.setup.checklist import render_setup_page
from frontend.setup.forms import SettingsForm
from frontend.setup.import_forms import ImagesForm, get_uploaded_files
from frontend.setup.taxonomy_forms import ReplacementForm, TaxonomyForm, get_revision
from imports import images as image_imports

IMPORTS = (image_imports.IMPORT_IMAGES, image_imports.IMPORT_UPLOAD)
JOBS_SHOWN = 10


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def images(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    form = ImagesForm(post_data(request, "images"))
    if form.is_valid():
        with errors_on_form(form):
            files, values = get_uploaded_files(request), form.cleaned_data
            jobs.send(image_imports.import_upload(project, files, author=access.user, **values))
            return redirect("setup", project.slug)
    context = {
        "form": form,
        "jobs": project.jobs.filter(type__in=[job_type.name for job_type in IMPORTS])[:JOBS_SHOWN],
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render_setup_page(request, project, "images", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def taxonomy(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    current, search = project.taxonomy, request.GET.get("search", "").strip()
    form = TaxonomyForm(post_data(request, "edit"), current, request.GET.get("page", ""), search)
    replacement = ReplacementForm(post_data(request, "replace"), request.FILES, current)
    for candidate in (form, replacement):
        if candidate.is_valid():
            with errors_on_form(candidate):
                change_taxonomy(project, candidate.apply_to)
                messages.success(request, _("The taxonomy is saved."))
                return redirect(request.get_full_path() if candidate is form else request.path)
    context = {
        "form": form,
        "replacement": replacement,
        "search": search,
        "revision": get_revision(current),
    }
    return render_setup_page(request, project, "taxonomy", context)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def project_settings(request: HttpRequest, access: Access) -> HttpResponse:
    form = SettingsForm(post_data(request), project=access.project)
    for field in form.fields.values():
        field.show_hidden_initial = True
    if form.is_valid():
        # Only what this page changed is saved, so an old page does not revert newer settings.
        changed = {
            field.name: form.cleaned_data[field.name]
            for field in form
            if field.name in form.changed_data or field.html_initial_name not in request.POST
        }
        with errors_on_form(form):
            change_settings(access.project, **changed)
            messages.success(request, _("The settings are saved."))
            return redirect("setup-settings", access.project.slug)
    return render_setup_page(request, access.project, "settings", {"form": form})
