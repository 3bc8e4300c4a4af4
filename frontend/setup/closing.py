"""Archiving, reopening and deleting a project."""

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_http_methods, require_POST

from annotation.access import Access
from annotation.models import Project, Role
from annotation.projects.archiving import set_archived
from evaluation.models import Run
from evaluation.project_deletion import start_deletion
from exports.models import Publication
from frontend.common.views import errors_on_form, post_data, project_view


class DeletionForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Type the project’s name to confirm"),
        widget=forms.TextInput({"autocomplete": "off"}),
    )

    def __init__(self, data: QueryDict | None, project: Project) -> None:
        super().__init__(data)
        self._project = project
        self.fields["name"].help_text = project.name

    def clean_name(self) -> None:
        if self.cleaned_data["name"].split() != self._project.name.split():
            raise ValidationError(gettext("That is not this project’s name. Nothing was deleted."))


@require_POST
@project_view(Role.LEAD)
def archive(request: HttpRequest, access: Access) -> HttpResponse:
    if "reopen" in request.POST:
        set_archived(access.project, False, access.user)
        messages.success(request, gettext("The project is open again."))
    else:
        set_archived(access.project, True, access.user)
    return redirect("setup-settings", access.project.slug)


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def delete(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    form = DeletionForm(post_data(request), project)
    if form.is_valid():
        with errors_on_form(form):
            start_deletion(project, access.user)
            done = gettext("“%(name)s” is deleted. Its files are being removed in the background.")
            messages.success(request, done % {"name": project.name})
            return redirect("home")
    context = {
        "form": form,
        "images": project.items.count(),
        "answers": project.seats.filter(answer__isnull=False).count(),
        "releases": project.releases.frozen().count(),
        "published": Publication.objects.live().filter(release__project=project).count(),
        "runs": Run.objects.filter(release__project=project).count(),
    }
    return TemplateResponse(request, "frontend/setup/delete.html", context)
