"""The API's routes for runs."""

from collections.abc import Sequence
from typing import Any

from django.http import StreamingHttpResponse
from django.urls import path
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

import api.releases  # noqa: F401 (registers the converter for versions)
from annotation.access import RELEASE_READERS, get_project_access
from annotation.messages import translated
from annotation.models import Job
from api.base import View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.jobs import JobReply, accepted
from api.paging import PAGE_PARAMETERS, list_or_page_of, paged_on_request
from api.parsing import CompleteFormParser
from evaluation import runs, uploads
from evaluation.models import Run
from evaluation.scores import current_report
from evaluation.status import State, status_of, statuses_of
from exports.models import Release
from questions.registry import model_named
from twinread.backends import BoxConvention

JSON_LINES = "application/jsonl"
_ACCEPT_MISSING = "Rank the run although calls failed, and count those as missing."


class StartBody(serializers.Serializer[Any]):
    model = serializers.CharField(help_text="A registered model's name.")
    strategy = serializers.CharField(default="", max_length=40)
    reader = serializers.CharField(default="", help_text="The model that reads for ocr-llm.")
    fresh = serializers.BooleanField(default=False, help_text="Ask for every reply anew.")
    accept_missing = serializers.BooleanField(default=False, help_text=_ACCEPT_MISSING)


class UploadBody(serializers.Serializer[Any]):
    title = serializers.CharField(max_length=uploads.MAX_TITLE)
    strategy = serializers.CharField(default="", max_length=uploads.MAX_STRATEGY)
    file = serializers.FileField()
    box_convention = serializers.ChoiceField(list(BoxConvention), default=BoxConvention.XY_1000)
    accept_missing = serializers.BooleanField(default=False, help_text=_ACCEPT_MISSING)
    background = serializers.BooleanField(
        default=False, help_text="If the release or the file is large, reply 202 with a job."
    )


class ProgressSerializer(serializers.Serializer[Any]):
    state = serializers.ChoiceField(State.values)
    done = serializers.IntegerField()
    total = serializers.IntegerField()
    failed = serializers.IntegerField()
    seconds_left = serializers.FloatField(allow_null=True)
    causes = serializers.ListField(child=serializers.CharField())


class RunSerializer(serializers.ModelSerializer[Run]):
    version = serializers.CharField(source="release.version")
    progress = serializers.SerializerMethodField()
    left_out = serializers.ListField(
        child=serializers.CharField(), help_text="The images that its hosted model was not sent."
    )
    ranked = serializers.BooleanField(source="is_ranked", help_text="It is on the leaderboard.")
    score = serializers.SerializerMethodField()

    class Meta:
        model = Run
        fields = [
            *("id", "version", "title", "source", "model_id", "strategy", "prompts", "settings"),
            *("set_aside", "left_out", "created_at", "finished_at", "progress", "score"),
            *("failed", "fresh", "ranked", "job"),
        ]

    def get_score(self, run: Run) -> dict[str, Any] | None:
        return current_report(run) if run.score else None

    def get_progress(self, run: Run) -> ProgressSerializer:
        progress = self.context["statuses"][run.pk] if self.context else status_of(run)
        causes = tuple(map(translated, progress.causes))
        return ProgressSerializer(progress._replace(causes=causes)).data  # type: ignore[return-value]


class RunView(View):
    def release(self, slug: str, version: str) -> Release:
        project = get_project_access(self.user, slug, *RELEASE_READERS).project
        return project.releases.get_frozen(version=version)

    def run(self, slug: str, run_id: int) -> Run:
        project = get_project_access(self.user, slug, *RELEASE_READERS).project
        return runs.run_in(project, run_id)


class Runs(RunView):
    @extend_schema(
        operation_id="projects_releases_runs_list",
        parameters=PAGE_PARAMETERS,
        responses=list_or_page_of(RunSerializer, "RunPage"),
    )
    def get(self, request: Request, slug: str, version: str) -> Response:
        """List the release's runs, newest first."""

        def present(page: Sequence[Run]) -> Any:
            return RunSerializer(page, many=True, context={"statuses": statuses_of(page)}).data

        listed = self.release(slug, version).runs.exclude(uploads.BEING_SAVED)
        return paged_on_request(request, listed.select_related("job"), present)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY],
        request=StartBody,
        responses={200: RunSerializer, 202: RunSerializer},
    )
    def post(self, request: Request, slug: str, version: str) -> Response:
        """Start a run, or resume the unfinished one. A finished one is only returned."""
        release, body = self.release(slug, version), self.body(StartBody)
        if not body["fresh"]:  # Repeating this is safe, and it may be too slow for a transaction.
            return self._start(release, body)
        return Attempt(request).run(lambda: self._start(release, body))

    def _start(self, release: Release, body: dict[str, Any]) -> Response:
        run = runs.start_run(
            release,
            model_named(body["model"]),
            self.user,
            strategy=body["strategy"],
            reader=model_named(body["reader"]) if body["reader"] else None,
            fresh=body["fresh"],
            accept_missing=body["accept_missing"],
        )
        code = status.HTTP_200_OK if run.finished_at else status.HTTP_202_ACCEPTED
        return Response(RunSerializer(runs.send(run)).data, code)


class Upload(RunView):
    parser_classes = [CompleteFormParser]

    @extend_schema(request=UploadBody, responses={201: RunSerializer, 202: JobReply})
    def post(self, request: Request, slug: str, version: str) -> Response:
        """Score a file of predictions, and keep it as a run. Sending it again makes no second."""
        release, body = self.release(slug, version), self.body(UploadBody)
        upload = uploads.start_upload if body.pop("background") else uploads.upload
        if isinstance(run := upload(release, author=self.user, **body), Job):
            return accepted(run)
        return Response(RunSerializer(run).data, status.HTTP_201_CREATED)


class OneRun(RunView):
    @extend_schema(responses=RunSerializer)
    def get(self, request: Request, slug: str, run_id: int) -> Response:
        """Its progress and, once it is finished, its score."""
        return Response(RunSerializer(self.run(slug, run_id)).data)


class Cancel(RunView):
    @extend_schema(request=None, responses=RunSerializer)
    def post(self, request: Request, slug: str, run_id: int) -> Response:
        """Stop asking. The replies so far stay."""
        runs.cancel(self.run(slug, run_id))
        return Response(RunSerializer(self.run(slug, run_id)).data)


class Predictions(RunView):
    @extend_schema(responses={(200, JSON_LINES): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str, run_id: int) -> StreamingHttpResponse:
        """As `twinread score` reads them, each with its latency and token use."""
        run = self.run(slug, run_id)
        disposition = content_disposition_header(True, f"{run.release}-run-{run.pk}.jsonl")
        return StreamingHttpResponse(
            uploads.as_lines(run),
            content_type=JSON_LINES,
            headers={"Content-Disposition": disposition},
        )


urlpatterns = [
    path("projects/<slug:slug>/releases/<version:version>/runs", Runs.as_view()),
    path("projects/<slug:slug>/releases/<version:version>/predictions", Upload.as_view()),
    path("projects/<slug:slug>/runs/<int:run_id>", OneRun.as_view()),
    path("projects/<slug:slug>/runs/<int:run_id>/cancel", Cancel.as_view()),
    path(
        "projects/<slug:slug>/runs/<int:run_id>/predictions",
        Predictions.as_view(),
        name="api-run-predictions",
    ),
]
