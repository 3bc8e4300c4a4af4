"""The API's routes for published benchmarks. Only submitting needs an account."""

from typing import Any

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.exceptions import PermissionDenied, Throttled
from rest_framework.parsers import MultiPartParser
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

import api.releases  # noqa: F401 (registers the converter for versions)
from annotation import jobs
from annotation.messages import translated
from api.base import FileView, View
from evaluation import uploads
from evaluation.models import Run
from evaluation.public import boards
from evaluation.public.errors import RateLimitError
from evaluation.public.submissions import count_left, submit
from exports.delivery import DEFAULT
from exports.models import Publication
from exports.public_downloads import BusyError, public_download, public_refusal
from twinread.backends import BoxConvention
from twinread.converters import FORMATS


class SubmissionForm(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=uploads.MAX_TITLE)
    file = serializers.FileField()
    box_convention = serializers.ChoiceField(list(BoxConvention), default=BoxConvention.XY_1000)


class PublicDownload(FileView):
    permission_classes = [AllowAny]

    @extend_schema(
        parameters=[OpenApiParameter("format", enum=list(FORMATS), default=DEFAULT)],
        responses={
            (200, "application/zip"): OpenApiTypes.BINARY,
            (200, "application/json"): OpenApiTypes.OBJECT,
        },
    )
    def get(self, request: Request, slug: str, version: str) -> HttpResponseBase:
        """Download a published benchmark. An item of a hidden split has no `answer`."""
        publication = Publication.objects.get_live(slug, version)
        if refusal := public_refusal(publication):
            raise PermissionDenied(translated(refusal))
        asked = request.query_params.get("format", "")
        try:
            return public_download(publication, DEFAULT if asked in ("", "json") else asked)
        except BusyError as error:
            raise Throttled(error.RETRY_SECONDS, translated(error.problems[0].cause)) from None


class PublicLeaderboard(View):
    permission_classes = [AllowAny]

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, version: str) -> Response:
        """List the entries, best first. Each scorer ranks its own."""
        publication = Publication.objects.get_live(slug, version)
        entries = [
            {
                "id": (entry := row.score.entry).pk,
                "title": entry.title,
                "origin": Run.ORIGINS[entry.source],
                "self_reported": entry.source == Run.Source.UPLOAD,
                "sent_by": entry.author and str(entry.author),
                "sent_at": entry.created_at,
                **_totals(row),
            }
            for board in boards.list_boards(publication)
            for row in board.rows
        ]
        about = {"name": slug, "version": version, "hidden_splits": publication.hidden_splits}
        return Response(about | {"entries": entries})


class Submissions(View):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, version: str) -> Response:
        """List your latest submissions, each with its totals or with why it was refused."""
        publication = Publication.objects.get_live(slug, version)
        own = [
            {
                "id": entry.pk,
                "title": entry.title,
                "sent_at": entry.created_at,
                "state": "removed" if entry.removed_at else job.state,
                "problems": [
                    {"where": translated(where), "cause": translated(cause)}
                    for where, cause in jobs.report_of(job).problems
                ],
                **(_totals(ranked) if ranked else {}),
            }
            for entry, job, ranked in boards.list_submissions(publication, self.user)
        ]
        return Response({"left_today": count_left(publication, self.user), "submissions": own})

    @extend_schema(request=SubmissionForm, responses={202: OpenApiTypes.OBJECT})
    def post(self, request: Request, slug: str, version: str) -> Response:
        """Submit a file of predictions, which a job scores."""
        publication = Publication.objects.get_live(slug, version)
        try:
            entry = submit(publication, author=self.user, **self.body(SubmissionForm))
        except RateLimitError as error:
            raise Throttled(error.seconds_left, translated(error.problems[0].cause)) from None
        body = {"id": entry.pk, "job": {"id": entry.job_id}}
        left = {"left_today": count_left(publication, self.user)}
        return Response(body | left, status.HTTP_202_ACCEPTED)


def _totals(row: boards.Ranked) -> dict[str, object]:
    score = row.score
    return {
        "rank": row.rank,
        "scorer": score.scorer,
        "score": score.value,
        "figures": score.figures,
        "n": score.cases,
        "missing": score.missing,
    }


_BENCHMARK = "benchmarks/<slug:slug>/<version:version>"

urlpatterns = [
    path(f"{_BENCHMARK}/download", PublicDownload.as_view(), name="api-benchmark-download"),
    path(f"{_BENCHMARK}/leaderboard", PublicLeaderboard.as_view(), name="api-benchmark-board"),
    path(f"{_BENCHMARK}/submissions", Submissions.as_view(), name="api-benchmark-submissions"),
]
