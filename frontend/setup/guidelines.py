"""The pages on which a lead writes the guidelines and any member reads them."""

from django.contrib import messages
from django.core.files.storage import default_storage
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_safe

from annotation.access import Access
from annotation.models import Role
from annotation.projects.guidelines import add_picture, revise_guidelines
from frontend.common.views import errors_on_form, post_data, project_view
from frontend.setup.checklist import render_setup_page
from frontend.setup.forms import GuidelinesForm


@require_http_methods(["GET", "POST"])
@project_view(Role.LEAD)
def edit(request: HttpRequest, access: Access) -> HttpResponse:
    project = access.project
    versions = list(project.guidelines.select_related("author"))
    initial = {"text": versions[0].text if versions else ""}
    form = GuidelinesForm(post_data(request), request.FILES or None, initial=initial)
    # After a refusal the page shows the newer version, so publishing again may replace it.
    context = {"form": form, "versions": versions, "based_on": project.guideline_version}
    if form.is_valid():
        seen = request.POST.get("based_on", "")
        based_on = int(seen) if seen.isdecimal() and len(seen) < 10 else None
        with errors_on_form(form):
            text = form.cleaned_data["text"]
            if content := form.cleaned_data["picture"]:
                text += f"\n\n![{_('Example')}]({add_picture(project, content).url})"
            latest = revise_guidelines(project, text, access.user, based_on=based_on)
            messages.success(request, _("Annotators now see version %s.") % latest.version)
            return redirect("setup-guidelines", project.slug)
    return render_setup_page(request, project, "guidelines", context)


@require_safe
@project_view()
def read(request: HttpRequest, access: Access) -> HttpResponse:
    context = {"guideline": access.project.guidelines.first()}
    return TemplateResponse(request, "frontend/setup/read_guidelines.html", context)


@require_safe
@project_view()
def picture(request: HttpRequest, access: Access, sha256: str) -> FileResponse:
    pictures = access.project.guideline_pictures.select_related("image")
    file = default_storage.open(get_object_or_404(pictures, image=sha256).image.path)
    return FileResponse(file, headers={"Cache-Control": "private, max-age=3600"})
