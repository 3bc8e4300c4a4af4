"""What the lead's Dashboard and Images pages share."""

from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponseBase

from annotation.access import Access
from annotation.blindness import end_revisions
from annotation.models import Role
from frontend.common.views import View, project_view


def lead_view(view: View) -> View:
    """For a page that tells how answers compared. The view must read before it returns."""

    @wraps(view)
    def telling(request: HttpRequest, access: Access, **arguments: Any) -> HttpResponseBase:
        response = view(request, access, **arguments)
        end_revisions(access)
        return response

    return project_view(Role.LEAD)(telling)
