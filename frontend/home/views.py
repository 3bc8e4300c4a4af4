"""The home page, and creating a project."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_safe

from annotation.access import Access, accesses, may_create_projects
from annotation.projects.configuration import create_project
from frontend.common.repeated_posts import acts_once
from frontend.common.views import current_user, errors_on_form, post_data, project_view
from frontend.home.cards import MAX_TASKS_COUNTED, list_cards
from frontend.home.forms import NewProjectForm
from twinread.taxonomy import preset


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    cards = list_cards(accesses(user))
    context = {
        "projects": [card for card in cards if not card.access.project.is_archived],
        "archived": [card for card in cards if card.access.project.is_archived],
        "may_create": may_create_projects(user),
        "max_counted": MAX_TASKS_COUNTED,
    }
    return TemplateResponse(request, "frontend/home/home.html", context)


@require_http_methods(["GET", "POST"])
@acts_once
def new_project(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    if not may_create_projects(user):
        raise PermissionDenied
    form = NewProjectForm(post_data(request))
    if form.is_valid():
        values = form.cleaned_data
        with errors_on_form(form):
            project = create_project(
                values["slug"],
                values["kind"],
                name=values["name"],
                taxonomy=preset(values["taxonomy"]) if values["taxonomy"] else None,
                on_disagreement=values["on_disagreement"],
                screens=values["screens"],
                unit=values["unit"],
                lead=user,
            )
            return redirect("setup", project.slug)
    return TemplateResponse(request, "frontend/home/new_project.html", {"form": form})


@require_safe
@project_view()
def project(request: HttpRequest, access: Access) -> HttpResponse:
    """Redirect to the project page that suits the user's role."""
    if access.is_lead:
        return redirect(
            "dashboard" if access.project.items.exists() else "setup", access.project.slug
        )
    if access.may_read_releases:
        return redirect("releases", access.project.slug)
    return redirect("home")
