"""What the pages of a project share."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import content_disposition_header

from accounts.models import User
from annotation.access import Access, get_project_access
from annotation.blindness import end_revisions
from annotation.errors import GoneError
from annotation.messages import translated_problems
from annotation.models import Role
from exports.models import Release
from exports.releases import VERSION
from frontend.common.repeated_posts import View, acts_once, set_acted
from twinread.errors import MAX_PROBLEMS_SHOWN, InputError


def signed_in(request: HttpRequest) -> User:
    """`LoginRequiredMiddleware` has turned away everybody else."""
    return cast(User, request.user)


def admin_view(view: View) -> View:
    """Allow only admins, and ignore a repeated post."""
    view = acts_once(view)

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not signed_in(request).is_admin:
            raise PermissionDenied
        return view(request, **arguments)

    return checked


def project_view(*roles: Role) -> Callable[[View], View]:
    """Allow only members with one of the roles, and ignore a repeated post.

    The view gets the `Access` for the slug in its address. Its template gets that and `project`.
    """

    def decorate(view: View) -> View:
        view = acts_once(view)

        @wraps(view)
        def entered(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            access = get_project_access(signed_in(request), slug, *roles)
            try:
                response = view(request, access, **arguments)
            except GoneError as error:
                context = {"cause": translated_problems(error)[0]}
                response = TemplateResponse(request, "frontend/withdrawn.html", context, status=410)
            if isinstance(response, TemplateResponse):
                shared = {"access": access, "project": access.project}
                response.context_data = shared | (response.context_data or {})
            return response

        return entered

    return decorate


def posted(request: HttpRequest, button: str = "") -> QueryDict | None:
    """The data to bind a form to. On a page with several forms, `button` names this one's."""
    sent = request.method == "POST" and (not button or button in request.POST)
    return request.POST if sent else None


@contextmanager
def errors_shown_on(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        for problem in translated_problems(error)[:MAX_PROBLEMS_SHOWN]:
            form.add_error(None, str(problem))


@contextmanager
def errors_shown_above(request: HttpRequest) -> Iterator[None]:
    """For a button that has no form to show them on."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(translated_problems(error)[0]))
        set_acted(request, False)


def lead_view(view: View) -> View:
    """For a page that tells how answers compared. The view must read before it returns."""

    @wraps(view)
    def telling(request: HttpRequest, access: Access, **arguments: Any) -> HttpResponseBase:
        response = view(request, access, **arguments)
        end_revisions(access)
        return response

    return project_view(Role.LEAD)(telling)


def release_in(access: Access, version: str) -> Release:
    """`version` may be any text from an address."""
    if not re.fullmatch(VERSION, version):
        raise Http404
    return access.project.releases.get_frozen(version=version)


def link_to(request: HttpRequest, secret: str) -> str:
    return request.build_absolute_uri(reverse("invitation", args=[secret]))


def download(content: bytes, content_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})
