from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from adjudication.stats.agreement import agreement_of
from annotation.access import get_project_access
from annotation.blindness import end_revisions
from annotation.models import Role
from api.base import View


class Agreement(View):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str) -> Response:
        """The same figures as `twinread agreement --json`."""
        access = get_project_access(self.user, slug, Role.LEAD)
        report = agreement_of(access.project)
        end_revisions(access)
        return Response(report)


urlpatterns = [path("projects/<slug:slug>/agreement", Agreement.as_view())]
