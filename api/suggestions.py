"""The API's route that makes and withdraws a project's model suggestions."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import get_project_access
from annotation.models import Role
from api.base import StrictBody, View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.jobs import JobReply, send_and_accept
from questions.registry import model_named
from suggestions.from_model import start_suggesting
from suggestions.withdrawal import start_withdrawing


class SuggestingBody(StrictBody):
    model = serializers.CharField(help_text="A registered model's name.")


class Suggestions(View):
    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=SuggestingBody, responses={202: JobReply})
    def post(self, request: Request, slug: str) -> Response:
        """Give one of each image's two annotators a model's answer to check."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        name = self.body(SuggestingBody)["model"]
        return Attempt(request).run(
            lambda: send_and_accept(start_suggesting(project, model_named(name), self.user))
        )

    @extend_schema(responses={202: JobReply})
    def delete(self, request: Request, slug: str) -> Response:
        """Withdraw every suggestion."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        return send_and_accept(start_withdrawing(project, self.user))


urlpatterns = [path("projects/<slug:slug>/suggestions", Suggestions.as_view())]
