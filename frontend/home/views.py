from typing import NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_http_methods, require_safe

from annotation.access import Access, accesses, may_create_projects
from annotation.models import Role
from annotation.projects.configuration import create_project
from annotation.queue.taking import count_available, describe_empty
from annotation.stages.base import Stage, open_stages
from frontend.common.repeated_posts import acts_once
from frontend.common.views import errors_shown_on, posted, project_view, signed_in
from frontend.home.forms import NewProjectForm
from twinread.taxonomy import preset

MOST_COUNTED = 1000


class Work(NamedTuple):
    stage: Stage
    waiting: int
    why_none: str


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    context = {
        "projects": [(access, _work(access)) for access in accesses(user)],
        "may_create": may_create_projects(user),
        "most_counted": MOST_COUNTED,
    }
    return TemplateResponse(request, "frontend/home/home.html", context)


@require_http_methods(["GET", "POST"])
@acts_once
def new_project(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    if not may_create_projects(user):
        raise PermissionDenied
    form = NewProjectForm(posted(request))
    if form.is_valid():
        chosen = form.cleaned_data
        with errors_shown_on(form):
            project = create_project(
                chosen["slug"],
                chosen["kind"],
                name=chosen["name"],
                taxonomy=preset(chosen["taxonomy"]) if chosen["taxonomy"] else None,
                on_disagreement=chosen["on_disagreement"],
                screens=chosen["screens"],
                unit=chosen["unit"],
                lead=user,
            )
            return redirect("setup", project.slug)
    return TemplateResponse(request, "frontend/home/new_project.html", {"form": form})


@require_safe
@project_view()
def project(request: HttpRequest, access: Access) -> HttpResponse:
    """A project's own address leads to the page that the viewer's role starts from."""
    if access.is_lead:
        return redirect(
            "dashboard" if access.project.items.exists() else "setup", access.project.slug
        )
    if access.may_read_releases:
        return redirect("releases", access.project.slug)
    return redirect("home")


def _work(access: Access) -> list[Work]:
    work = []
    for stage in open_stages():
        if not access.roles.isdisjoint(stage.roles):
            waiting = count_available(access, stage, most=MOST_COUNTED)
            if stage.occasional and not waiting:
                continue
            reason = "" if waiting else describe_empty(access, stage)["reason"]
            work.append(Work(stage, waiting, reason))
    return sorted(work, key=lambda one: list(Role).index(one.stage.role))
