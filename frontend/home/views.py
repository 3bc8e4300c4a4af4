"""The home page, and creating a project."""

from typing import NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_safe

from annotation.access import Access, accesses, may_create_projects
from annotation.models import Role
from annotation.projects.configuration import create_project
from annotation.queue.availability import (
    EmptyReason,
    count_available,
    describe_empty,
    get_completion,
    why_empty,
)
from annotation.queue.caps import finished_by
from annotation.stages.base import Stage, open_stages
from frontend.common.repeated_posts import acts_once
from frontend.common.views import current_user, errors_on_form, post_data, project_view
from frontend.home.forms import NewProjectForm
from twinread.taxonomy import preset

MAX_TASKS_COUNTED = 1000


class Work(NamedTuple):
    """A stage's button on the home page."""

    stage: Stage
    waiting: int
    empty_reason: str


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    context = {
        "projects": [
            (
                access,
                work,
                finished_by(access) if access.max_tasks else None,
                get_completion(access),
            )
            for access, work in _list_work(accesses(user))
        ],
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


def _list_work(projects: list[Access]) -> list[tuple[Access, list[Work]]]:
    """Return each project with its buttons, in a fixed number of queries."""
    stages = sorted(open_stages(), key=lambda stage: list(Role).index(stage.role))
    requests = [(a, s) for a in projects for s in stages if not a.roles.isdisjoint(s.roles)]
    counts = dict(zip(requests, count_available(requests, limit=MAX_TASKS_COUNTED), strict=True))
    empty = [request for request, count in counts.items() if not (count or request[1].occasional)]
    reasons = {
        # Only the entry test has more to say, about the person's result.
        request: describe_empty(*request)["reason"]
        if why == EmptyReason.ENTRY_TEST
        else str(why.label)
        for request, why in zip(empty, why_empty(empty), strict=True)
    }
    work: dict[Access, list[Work]] = {access: [] for access in projects}
    for (access, stage), count in counts.items():
        if count or not stage.occasional:
            work[access].append(Work(stage, count, reasons.get((access, stage), "")))
    return list(work.items())
