"""The API's routes for projects and their settings."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import Access, accesses, get_project_access, may_create_projects
from annotation.models import Project, Role
from annotation.projects.configuration import create_project
from api.base import Serializer, StrictBody, View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.paging import PAGE_PARAMETERS, page_of, paged
from study.project_settings import change_project
from twinread.errors import InputError, Message
from twinread.formats.taxonomies import parse_taxonomy
from twinread.kinds import KINDS
from twinread.taxonomy import PRESETS, Taxonomy


class SettingsBody(StrictBody):
    name = serializers.CharField(required=False, allow_blank=True)
    taxonomy = serializers.JSONField(
        required=False, help_text=f"{' or '.join(PRESETS)}, or what a taxonomy's JSON file holds."
    )
    multiple = serializers.BooleanField(
        required=False, help_text="With `taxonomy`: allow several labels, or one."
    )
    guidelines = serializers.CharField(required=False, allow_blank=True, help_text="Markdown.")
    on_disagreement = serializers.ChoiceField(Project.OnDisagreement.values, required=False)
    min_iou = serializers.FloatField(required=False)
    edge_tolerance = serializers.FloatField(required=False)
    text_tolerance = serializers.ChoiceField(Project.TextTolerance.values, required=False)
    unit = serializers.ChoiceField(Project.Unit.values, required=False)
    screen = serializers.BooleanField(required=False)
    oracle = serializers.BooleanField(required=False)
    send_restricted_images = serializers.BooleanField(required=False)


class NewProjectBody(SettingsBody):
    slug = serializers.CharField()
    kind = serializers.ChoiceField(list(KINDS))


class ProjectSerializer(Serializer):
    slug = serializers.CharField()
    name = serializers.CharField()
    kind = serializers.ChoiceField(list(KINDS))
    roles = serializers.ListField(child=serializers.CharField(), help_text="Your own.")
    taxonomy = serializers.DictField(allow_null=True)
    guideline_version = serializers.IntegerField()
    on_disagreement = serializers.ChoiceField(Project.OnDisagreement.values)
    min_iou = serializers.FloatField()
    edge_tolerance = serializers.FloatField()
    text_tolerance = serializers.ChoiceField(Project.TextTolerance.values)
    unit = serializers.ChoiceField(Project.Unit.values)
    screen = serializers.BooleanField()
    oracle = serializers.BooleanField()
    send_restricted_images = serializers.BooleanField()
    created_at = serializers.DateTimeField()


class Projects(View):
    @extend_schema(
        operation_id="projects_list",
        parameters=PAGE_PARAMETERS,
        responses=page_of(ProjectSerializer, "ProjectPage"),
    )
    def get(self, request: Request) -> Response:
        """List the projects of which you are a member."""
        own = {access.project.pk: access for access in accesses(self.user)}
        listed = Project.objects.filter(pk__in=own)
        return paged(request, listed, lambda page: [_present(own[p.pk]) for p in page])

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=NewProjectBody, responses={201: ProjectSerializer}
    )
    def post(self, request: Request) -> Response:
        """Create a project, with you as its lead."""
        if not may_create_projects(self.user):
            raise PermissionDenied(
                _("Only an admin, or a lead of another project, can create one.")
            )
        settings = _read_settings(self.body(NewProjectBody))

        def create() -> Response:
            slug, kind = settings.pop("slug"), settings.pop("kind")
            taxonomy = settings.pop("taxonomy", None)
            project = create_project(slug, kind, taxonomy=taxonomy, lead=self.user)
            change_project(project, by=self.user, **settings)
            return Response(_present(get_project_access(self.user, slug)), status.HTTP_201_CREATED)

        return Attempt(request).run(create)


class OneProject(View):
    @extend_schema(responses=ProjectSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """Get a project's settings."""
        return Response(_present(get_project_access(self.user, slug)))

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=SettingsBody, responses=ProjectSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        """Change the settings that are given. If any is invalid, none changes."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        settings = _read_settings(self.body(SettingsBody))

        def change() -> Response:
            change_project(project, by=self.user, **settings)
            return Response(_present(get_project_access(self.user, slug)))

        return Attempt(request).run(change)


def _read_settings(body: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of `change_project`."""
    multiple = body.pop("multiple", None)
    if "taxonomy" in body:
        body["taxonomy"] = _read_taxonomy(body["taxonomy"], multiple)
    elif multiple is not None:
        raise InputError(Message("Give “multiple” together with “taxonomy”."))
    return body


def _read_taxonomy(value: object, multiple: bool | None) -> Taxonomy:
    try:
        taxonomy = parse_taxonomy(value)
    except InputError as error:
        raise error.at("taxonomy") from None
    return taxonomy if multiple is None else taxonomy.model_copy(update={"multiple": multiple})


def _present(access: Access) -> dict[str, Any]:
    project = access.project
    return {
        "slug": project.slug,
        "name": project.name,
        "kind": project.kind_name,
        "roles": [role.value for role in Role if role in access.roles],
        "taxonomy": project.taxonomy.model_dump(mode="json") if project.taxonomy else None,
        "guideline_version": project.guideline_version,
        "on_disagreement": project.on_disagreement,
        "min_iou": project.min_iou,
        "edge_tolerance": project.edge_tolerance,
        "text_tolerance": project.text_tolerance,
        "unit": project.unit,
        "screen": project.screens,
        "oracle": project.has_oracle,
        "send_restricted_images": project.sends_restricted_images,
        "created_at": project.created_at,
    }


urlpatterns = [
    path("projects", Projects.as_view()),
    path("projects/<slug:slug>", OneProject.as_view()),
]
