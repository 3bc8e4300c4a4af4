"""Decorators and helpers for the views of every feature."""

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


def current_user(request: HttpRequest) -> User:
    """Return the signed-in user. `LoginRequiredMiddleware` guarantees that there is one."""
    return cast(User, request.user)


def admin_view(view: View) -> View:
    """Allow only admins, and ignore a repeated post."""
    view = acts_once(view)

    @wraps(view)
    def wrapped(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not current_user(request).is_admin:
            raise PermissionDenied
        return view(request, **arguments)

    return wrapped


def project_view(*roles: Role) -> Callable[[View], View]:
    """Allow only members with one of the roles, and ignore a repeated post.

    The view gets the `Access` for the slug in its URL. Its template gets that and `project`.
    """

    def decorate(view: View) -> View:
        view = acts_once(view)

        @wraps(view)
        def wrapped(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            access = get_project_access(current_user(request), slug, *roles)
            try:
                response = view(request, access, **arguments)
            except GoneError as error:
                context = {"cause": translated_problems(error)[0]}
                response = TemplateResponse(request, "frontend/withdrawn.html", context, status=410)
            if isinstance(response, TemplateResponse):
                shared = {"access": access, "project": access.project}
                response.context_data = shared | (response.context_data or {})
            return response

        return wrapped

    return decorate


def post_data(request: HttpRequest, button: str = "") -> QueryDict | None:
    """Return the data to bind a form to, or None. `button` selects one of several forms."""
    sent = request.method == "POST" and (not button or button in request.POST)
    return request.POST if sent else None


@contextmanager
def errors_on_form(form: BaseForm) -> Iterator[None]:
    """Catch an `InputError`, and add its problems to the form."""
    try:
        yield
    except InputError as error:
        for problem in translated_problems(error)[:MAX_PROBLEMS_SHOWN]:
            form.add_error(None, str(problem))


@contextmanager
def errors_as_message(request: HttpRequest) -> Iterator[None]:
    """Catch an `InputError`, and show it at the top of the page. Use it where there is no form."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(translated_problems(error)[0]))
        set_acted(request, False)


def lead_results_view(view: View) -> View:
    """Allow only leads, and record that the lead has seen how answers compared.

    The lead can then no longer revise those answers. The view must read its data before it returns,
    and not lazily in its template.
    """

    @wraps(view)
    def wrapped(request: HttpRequest, access: Access, **arguments: Any) -> HttpResponseBase:
        response = view(request, access, **arguments)
        end_revisions(access)
        return response

    return project_view(Role.LEAD)(wrapped)


def get_release_or_404(access: Access, version: str) -> Release:
    """Return a frozen release. `version` may be any text from a URL."""
    if not re.fullmatch(VERSION, version):
        raise Http404
    return access.project.releases.get_frozen(version=version)


def invitation_url(request: HttpRequest, secret: str) -> str:
    return request.build_absolute_uri(reverse("invitation", args=[secret]))


def download_response(content: bytes, content_type: str, name: str) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=name)
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})
