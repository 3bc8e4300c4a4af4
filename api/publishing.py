"""The API's routes with which a lead makes splits and publishes a release."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

import api.releases  # noqa: F401 (registers the converter for versions)
from annotation.access import get_project_access
from annotation.messages import translated
from annotation.models import Role
from api.base import Serializer, StrictBody, View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.jobs import JobReply, send_and_accept
from exports import publishing, splits
from exports.models import Publication, Release
from study.balance import selection_named
from twinread.errors import InputError, Message


class SplitBody(StrictBody):
    random = serializers.CharField(
        default="", help_text="Divide the images that have no split, as in train=80,test=20."
    )
    seed = serializers.IntegerField(default=0, min_value=0, max_value=2**32 - 1)
    selection = serializers.CharField(default="", help_text="A saved selection to move.")
    to = serializers.CharField(default="", help_text="The split for `selection`.")


class SplitsReply(Serializer):
    counts = serializers.DictField(
        child=serializers.IntegerField(), help_text='Images without a split are under "".'
    )


class PublishBody(StrictBody):
    hide = serializers.ListField(
        child=serializers.CharField(),
        default=None,
        allow_null=True,
        help_text="Splits whose answers stay secret. Default: those that were hidden before.",
    )
    daily_limit = serializers.IntegerField(
        default=None, allow_null=True, min_value=0, max_value=publishing.MAX_DAILY_LIMIT
    )
    preview = serializers.BooleanField(default=False, help_text="Only prepare it.")


class PublicationSerializer(Serializer):
    url = serializers.URLField(source="release.public_url")
    published_at = serializers.DateTimeField(allow_null=True, help_text="Null for a preview.")
    hidden_splits = serializers.ListField(child=serializers.CharField())
    daily_limit = serializers.IntegerField()
    warnings = serializers.SerializerMethodField()

    def get_warnings(self, publication: Publication) -> list[str]:
        return list(map(translated, publishing.warnings_of(publication)))


class PublicationsReply(Serializer):
    published = PublicationSerializer(allow_null=True)
    preview = PublicationSerializer(allow_null=True)


class Splits(View):
    @extend_schema(responses=SplitsReply)
    def get(self, request: Request, slug: str) -> Response:
        """Count the images in each split."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        return Response({"counts": splits.count_by_split(project)})

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=SplitBody, responses={202: JobReply})
    def post(self, request: Request, slug: str) -> Response:
        """Put images in splits. Near-duplicates stay together."""
        project = get_project_access(self.user, slug, Role.LEAD).project
        body = self.body(SplitBody)
        if not bool(body["selection"]) == bool(body["to"]) != bool(body["random"]):
            raise InputError(Message("Give either “random”, or “selection” with “to”."))

        def start() -> Response:
            if body["random"]:
                return send_and_accept(
                    splits.start_draw(project, body["random"], body["seed"], self.user)
                )
            items = selection_named(project, body["selection"]).items.order_by("pk")
            ids = list(items.values_list("pk", flat=True))
            return send_and_accept(splits.start_move(project, ids, body["to"], self.user))

        return Attempt(request).run(start)


class OnePublication(View):
    def release(self, slug: str, version: str) -> Release:
        project = get_project_access(self.user, slug, Role.LEAD).project
        return project.releases.get_frozen(version=version)

    @extend_schema(responses=PublicationsReply)
    def get(self, request: Request, slug: str, version: str) -> Response:
        """Get a release's public copy and its preview, either of which may be null."""
        copies = list(self.release(slug, version).publications.with_files())
        reply = {
            "published": next((copy for copy in copies if copy.published_at), None),
            "preview": next((copy for copy in copies if not copy.published_at), None),
        }
        return Response(PublicationsReply(reply).data)

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=PublishBody, responses={202: JobReply})
    def post(self, request: Request, slug: str, version: str) -> Response:
        """Make a release public, in place of any earlier public copy of it."""
        release, body = self.release(slug, version), self.body(PublishBody)
        return Attempt(request).run(
            lambda: send_and_accept(publishing.start_publishing(release, by=self.user, **body).job)
        )

    @extend_schema(parameters=[IDEMPOTENCY_KEY], responses={204: None})
    def delete(self, request: Request, slug: str, version: str) -> Response:
        """Take the public page and downloads down, at once."""
        release = self.release(slug, version)

        def unpublish() -> Response:
            publishing.unpublish(release, self.user)
            return Response(status=status.HTTP_204_NO_CONTENT)

        return Attempt(request).run(unpublish)


urlpatterns = [
    path("projects/<slug:slug>/splits", Splits.as_view()),
    path("projects/<slug:slug>/releases/<version:version>/publication", OnePublication.as_view()),
]
