"""The API's routes for releases."""

import mimetypes
from pathlib import Path

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path, register_converter
from django.urls.converters import StringConverter
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import RELEASE_READERS, get_project_access
from annotation.messages import translated
from annotation.models import Role
from api.base import StrictBody, View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.jobs import JobReply, send_and_accept
from api.paging import PAGE_PARAMETERS, list_or_page_of, paged_on_request
from exports.delivery import DEFAULT, as_download, file_name
from exports.hidden_images import download_refusal
from exports.models import Release
from exports.releases import VERSION, start_release
from exports.rights import warnings_about
from study.balance import selection_named
from twinread.converters import FORMATS


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    frozen_at = serializers.DateTimeField(allow_null=True, help_text="Null until its job is done.")
    counts = serializers.DictField(source="facts.counts", allow_null=True)
    selection = serializers.CharField(source="selection.name", allow_null=True)
    blind_answers = serializers.BooleanField(source="has_blind_answers")
    warnings = serializers.SerializerMethodField()
    format_warnings = serializers.SerializerMethodField(help_text="What each format loses.")

    class Meta:
        model = Release
        fields = [
            *("version", "frozen_at", "checksum", "counts"),
            *("selection", "blind_answers", "warnings", "format_warnings", "job"),
        ]

    def get_warnings(self, release: Release) -> list[str]:
        return list(map(translated, warnings_about(release.facts))) if release.frozen_at else []

    def get_format_warnings(self, release: Release) -> dict[str, str]:
        formats = FORMATS.values() if release.frozen_at else ()
        return {f.name: translated(text) for f in formats if (text := f.warning(release.facts))}


class NewReleaseBody(StrictBody):
    version = serializers.CharField()
    selection = serializers.CharField(default="", allow_blank=True, help_text="A saved selection.")
    blind_answers = serializers.BooleanField(default=False)


class Releases(View):
    @extend_schema(
        operation_id="projects_releases_list",
        parameters=PAGE_PARAMETERS,
        responses=list_or_page_of(ReleaseSerializer, "ReleasePage"),
    )
    def get(self, request: Request, slug: str) -> Response:
        """List the project's releases, newest first."""
        project = get_project_access(self.user, slug, *RELEASE_READERS).project
        listed = project.releases.frozen().select_related("job", "selection")
        return paged_on_request(
            request, listed, lambda page: ReleaseSerializer(page, many=True).data
        )

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=NewReleaseBody, responses={202: JobReply})
    def post(self, request: Request, slug: str) -> Response:
        """Freeze a new version."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        body = self.body(NewReleaseBody)

        def start() -> Response:
            selection = selection_named(project, body["selection"]) if body["selection"] else None
            release = start_release(
                project, body["version"], self.user, selection, blind_answers=body["blind_answers"]
            )
            return send_and_accept(release.job)

        return Attempt(request).run(start)


class OneRelease(View):
    @extend_schema(responses=ReleaseSerializer)
    def get(self, request: Request, slug: str, version: str) -> Response:
        """Get a release, which may still be being frozen."""
        project = get_project_access(self.user, slug, *RELEASE_READERS).project
        release = get_object_or_404(project.releases, version=version)
        release.require_not_withdrawn()
        return Response(ReleaseSerializer(release).data)


class Download(View):
    @extend_schema(
        parameters=[OpenApiParameter("format", enum=list(FORMATS), default=DEFAULT)],
        responses={
            (200, "application/zip"): OpenApiTypes.BINARY,
            (200, "application/json"): OpenApiTypes.OBJECT,
        },
    )
    def get(self, request: Request, slug: str, version: str) -> StreamingHttpResponse:
        """Download a release as a zip, or only benchmark.json with `gold-json`."""
        access = get_project_access(self.user, slug, *RELEASE_READERS)
        release = access.project.releases.get_frozen(version=version)
        asked = request.query_params.get("format", "")
        format_name = DEFAULT if asked in ("", "json") else asked  # Some clients add it everywhere.
        name = file_name(release, format_name)
        if name.endswith(".zip") and (refusal := download_refusal(release, access)):
            raise PermissionDenied(translated(refusal))
        return StreamingHttpResponse(
            as_download(release, format_name),
            content_type=mimetypes.types_map[Path(name).suffix],
            headers={"Content-Disposition": content_disposition_header(True, name)},
        )


class VersionConverter(StringConverter):
    regex = VERSION


register_converter(VersionConverter, "version")

urlpatterns = [
    path("projects/<slug:slug>/releases", Releases.as_view()),
    path("projects/<slug:slug>/releases/<version:version>", OneRelease.as_view()),
    path(
        "projects/<slug:slug>/releases/<version:version>/download",
        Download.as_view(),
        name="api-release-download",
    ),
]
