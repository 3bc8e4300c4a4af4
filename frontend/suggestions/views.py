"""The page that makes, imports and withdraws a project's suggestions."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from annotation import jobs
from annotation.access import Access
from annotation.models import Job, Project, Role
from annotation.models.suggestions import MAX_MODEL_NAME
from frontend.common.views import errors_as_message, post_data, project_view
from frontend.setup.checklist import render_setup_page
from frontend.setup.import_forms import get_uploaded_files
from inference.models import VisionModel
from suggestions import from_files, from_model, saving, withdrawal

JOBS_SHOWN = 5
_JOB_TYPES = (from_model.SUGGEST, from_files.IMPORT_SUGGESTIONS, withdrawal.WITHDRAW)


class ModelForm(forms.Form):
    model = forms.ModelChoiceField(VisionModel.objects.all(), label=_("Model"), empty_label=None)

    def __init__(self, data: Any, project: Project) -> None:
        super().__init__(data, label_suffix="")
        models = VisionModel.objects
        self.models = models.all() if project.kind.has_units else models.promptable()
        self.fields["model"].queryset = self.models  # type: ignore[attr-defined]


class FileForm(forms.Form):
    name = forms.CharField(
        label=_("The model that made them"),
        max_length=MAX_MODEL_NAME,
        help_text=_("The datasheet names it, and the leaderboard marks runs with this name."),
    )


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def suggestions(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    model_form = ModelForm(post_data(request, "model"), project)
    file_form = FileForm(post_data(request, "name"), label_suffix="")
    job: Job | None = None
    with errors_as_message(request):
        if model_form.is_valid():
            job = from_model.start_suggesting(
                project, model_form.cleaned_data["model"], access.user
            )
        elif file_form.is_valid():
            files, name = get_uploaded_files(request), file_form.cleaned_data["name"]
            job = from_files.import_upload(project, files, name, access.user)
        elif post_data(request, "withdraw"):
            job = withdrawal.start_withdrawing(project, access.user)
    if job:
        jobs.send(job)
        return redirect("suggestions", project.slug)
    context = {
        "is_possible": saving.takes_suggestions(project),
        "model_form": model_form,
        "file_form": file_form,
        "counts": saving.summarise(project),
        "can_withdraw": project.items.filter(suggestion__body__isnull=False).exists(),
        "jobs": project.jobs.filter(type__in=[each.name for each in _JOB_TYPES])[:JOBS_SHOWN],
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render_setup_page(request, project, "suggestions", context)
