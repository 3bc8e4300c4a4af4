"""The API's route for a release's leaderboard, as the project's own members see it."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

import api.releases  # noqa: F401 (registers the converter for versions)
from annotation.access import RELEASE_READERS, get_project_access
from api.base import Serializer, View
from api.benchmarks import present_origin
from api.jobs import JobReply, accepted
from evaluation.leaderboard import Board, Leaderboard, Standings
from evaluation.preparation import prepare_page
from twinread.errors import InputError, Message
from twinread.figures import score_figures
from twinread.scoring import headline_of


class RankedRun(Serializer):
    id = serializers.IntegerField(help_text="The run's.")
    title = serializers.CharField()
    origin = serializers.CharField()
    self_reported = serializers.BooleanField()
    sent_by = serializers.CharField(allow_null=True)
    sent_at = serializers.DateTimeField()
    rank = serializers.IntegerField(help_text="Counting only significant differences.")
    worst_rank = serializers.IntegerField(help_text="Above `rank` if it is tied with other runs.")
    score = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True, help_text="Of the 95% interval.")
    high = serializers.FloatField(allow_null=True)
    report = serializers.DictField(help_text="Every figure, on the cases that all runs share.")


class LeaderboardReply(Serializer):
    scorer = serializers.CharField()
    scorers = serializers.ListField(child=serializers.CharField(), help_text="Those with runs.")
    metric = serializers.CharField(help_text="The figure that `score` is.")
    entries = RankedRun(many=True, help_text="Best first.")
    runs_left_out = serializers.IntegerField(help_text="Earlier runs that are not compared.")
    baselines = serializers.ListField(
        child=RankedRun(many=True), help_text="For each human baseline, the ranking on its sample."
    )


class ReleaseLeaderboard(View):
    @extend_schema(
        parameters=[OpenApiParameter("scorer")], responses={200: LeaderboardReply, 202: JobReply}
    )
    def get(self, request: Request, slug: str, version: str) -> Response:
        """Rank a release's finished runs. After a 202, wait for the job and ask again."""
        project = get_project_access(self.user, slug, *RELEASE_READERS).project
        release = project.releases.get_frozen(version=version)
        scorer, known = (
            request.query_params.get("scorer", ""),
            [s.name for s in project.kind.scorers],
        )
        if scorer and scorer not in known:
            raise InputError(Message("The scorers are: %(names)s.", names=", ".join(known)))
        if job := prepare_page(release, "leaderboard", scorer=scorer):
            return accepted(job)
        leaderboard = Leaderboard(release, scorer)
        if scorer and scorer != leaderboard.scorer.name:
            raise InputError(Message("No finished run has the scorer %(name)s.", name=scorer))
        rankings = list(map(_list_entries, leaderboard.boards, leaderboard.standings()))
        entries = rankings.pop(0) if leaderboard.board else []
        return Response(
            {
                "scorer": leaderboard.scorer.name,
                "scorers": list(leaderboard.titles),
                "metric": headline_of(leaderboard.scorer).key,
                "entries": entries,
                "runs_left_out": leaderboard.left_out,
                "baselines": rankings,
            }
        )


def _list_entries(board: Board, standings: Standings) -> list[dict[str, Any]]:
    reports, ranking, _ = standings
    entries = []
    for index in ranking.order:
        entry, rank = board.entries[index], ranking.rank_of(index)
        [figure] = score_figures([headline_of(board.scorer)], reports[index])
        entries.append(
            {
                "id": entry.run.pk,
                "title": str(entry),
                **present_origin(entry.run.source, entry.run.author, entry.run.created_at),
                "rank": rank.best,
                "worst_rank": rank.worst,
                "score": figure.value,
                "low": figure.low,
                "high": figure.high,
                "report": reports[index],
            }
        )
    return entries


urlpatterns = [
    path(
        "projects/<slug:slug>/releases/<version:version>/leaderboard", ReleaseLeaderboard.as_view()
    )
]
