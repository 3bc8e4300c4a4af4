"""The API's routes for published benchmarks. Only submitting needs an account."""

from datetime import datetime

from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, Throttled
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

import api.releases  # noqa: F401 (registers the converter for versions)
from accounts.models import User
from annotation import jobs
from annotation.messages import translated
from api.base import Serializer, View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.jobs import JobReply, accepted
from api.parsing import CompleteFormParser
from evaluation import uploads
from evaluation.models import Run
from evaluation.public import boards
from evaluation.public.errors import RateLimitError
from evaluation.public.submissions import count_left, enter, receive
from exports.delivery import DEFAULT
from exports.models import Publication
from exports.public_downloads import BusyError, public_download, public_refusal
from twinread.backends import BoxConvention
from twinread.converters import FORMATS


class SubmissionBody(Serializer):
    title = serializers.CharField(max_length=uploads.MAX_TITLE)
    file = serializers.FileField()
    box_convention = serializers.ChoiceField(list(BoxConvention), default=BoxConvention.XY_1000)


class PublicDownload(View):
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
                **present_origin(entry.source, entry.author, entry.created_at),
                **_totals(row),
            }
            for board in boards.list_boards(publication)
            for row in board.rows
        ]
        about = {"name": slug, "version": version, "hidden_splits": publication.hidden_splits}
        return Response(about | {"entries": entries})


class Submissions(View):
    parser_classes = [CompleteFormParser]

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, slug: str, version: str) -> Response:
        """List your latest submissions, each with its totals or with why it was refused."""
        publication = Publication.objects.get_live(slug, version)
        own = [
            {
                "id": entry.pk,
                "title": entry.title,
                "sent_at": entry.created_at,
                "job": job.pk,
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

    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=SubmissionBody, responses={202: JobReply})
    def post(self, request: Request, slug: str, version: str) -> Response:
        """Submit a file of predictions, which a job scores."""
        publication, attempt = Publication.objects.get_live(slug, version), Attempt(request)
        if earlier := attempt.earlier_reply():
            return earlier
        try:
            entry = receive(publication, author=self.user, **self.body(SubmissionBody))
            return attempt.run(lambda: accepted(enter(publication, entry)))
        except RateLimitError as error:
            raise Throttled(error.seconds_left, translated(error.problems[0].cause)) from None


def present_origin(source: str, author: User | None, sent_at: datetime) -> dict[str, object]:
    """Return the fields with which every leaderboard says who produced an entry."""
    return {
        "origin": Run.ORIGINS[Run.Source(source)],
        "self_reported": source == Run.Source.UPLOAD,
        "sent_by": author and str(author),
        "sent_at": sent_at,
    }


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
