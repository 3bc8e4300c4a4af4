"""The API's routes for releases."""

import mimetypes
from pathlib import Path

from django.http import StreamingHttpResponse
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
from api.base import FileView, View
from exports.delivery import DEFAULT, as_download, file_name
from exports.hidden_images import download_refusal
from exports.models import Release
from exports.releases import VERSION
from twinread.converters import FORMATS


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    counts = serializers.DictField(source="facts.counts")

    class Meta:
        model = Release
        fields = ["version", "frozen_at", "checksum", "counts"]


class Releases(View):
    @extend_schema(responses=ReleaseSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """List the project's releases, newest first."""
        project = get_project_access(self.user, slug, *RELEASE_READERS).project
        return Response(ReleaseSerializer(project.releases.frozen(), many=True).data)


class Download(FileView):
    # The framework takes `format` for a renderer's name, and `FileView` keeps it from a 404.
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
    path(
        "projects/<slug:slug>/releases/<version:version>/download",
        Download.as_view(),
        name="api-release-download",
    ),
]
