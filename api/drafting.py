"""The API's routes that list a project's models and draft its questions."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import RELEASE_READERS, get_project_access
from annotation.models import Role
from api.base import Serializer, StrictBody, View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.jobs import JobReply, send_and_accept
from api.paging import PAGE_PARAMETERS, page_of, paged
from inference.models import VisionModel
from questions.drafting import start_drafting
from questions.registry import model_named


class RegisteredModel(Serializer):
    name = serializers.CharField()
    model_id = serializers.CharField(source="public_id")


class DraftingBody(StrictBody):
    model = serializers.CharField(help_text="A registered model's name.")
    model_checks = serializers.BooleanField(
        default=False, help_text="Have the model check each draft, in two more calls."
    )


class Models(View):
    @extend_schema(parameters=PAGE_PARAMETERS, responses=page_of(RegisteredModel, "ModelPage"))
    def get(self, request: Request, slug: str) -> Response:
        """List the models that an admin has registered for drafting and runs."""
        get_project_access(self.user, slug, *RELEASE_READERS)
        listed = VisionModel.objects.all()
        return paged(request, listed, lambda page: RegisteredModel(page, many=True).data)


class Drafts(View):
    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=DraftingBody, responses={202: JobReply})
    def post(self, request: Request, slug: str) -> Response:
        """Draft a question for each gold region that has none."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        body = self.body(DraftingBody)

        def start() -> Response:
            model, checks = model_named(body["model"]), body["model_checks"]
            return send_and_accept(start_drafting(project, model, self.user, model_checks=checks))

        return Attempt(request).run(start)


urlpatterns = [
    path("projects/<slug:slug>/models", Models.as_view()),
    path("projects/<slug:slug>/drafts", Drafts.as_view()),
]
