"""The API's routes for one image, with its answers, gold and history."""

from collections.abc import Sequence
from typing import Any

from django.db.models import prefetch_related_objects
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import Access, get_project_access
from annotation.blindness import end_revisions, open_answers, would_lose_work
from annotation.models import Answer, Item, Role
from api.base import Serializer, View
from api.items import ListedItem
from api.serializers import AnswerField


def _username(source: str) -> serializers.CharField:
    return serializers.CharField(source=f"{source}.username", allow_null=True)


class PastAnswer(Serializer):
    id = serializers.IntegerField()
    stage = serializers.CharField(source="assignment.stage")
    round = serializers.IntegerField(source="assignment.subject.round", allow_null=True)
    author = _username("assignment.holder")
    answer = AnswerField(source="body")
    note = serializers.CharField()
    counts = serializers.SerializerMethodField(help_text="False if it was late or was replaced.")
    imported = serializers.BooleanField()
    assisted_by = serializers.SerializerMethodField(help_text="The model that made a suggestion.")
    seconds = serializers.FloatField(allow_null=True)
    guideline_version = serializers.IntegerField()
    created_at = serializers.DateTimeField()

    def get_counts(self, answer: Answer) -> bool:
        return hasattr(answer, "seat")

    def get_assisted_by(self, answer: Answer) -> str | None:
        assignment = answer.assignment
        return assignment.item.suggestion.model_name if assignment.has_suggestion else None


class PastComparison(Serializer):
    round = serializers.IntegerField()
    a = serializers.IntegerField(source="answer_a_id", help_text="The id of an answer.")
    b = serializers.IntegerField(source="answer_b_id")
    agreed = serializers.BooleanField()
    differences = serializers.JSONField(source="dispute.differences", allow_null=True)
    compared_at = serializers.DateTimeField()


class PastGold(Serializer):
    answer = AnswerField(source="body")
    decided_by = serializers.CharField()
    relabelled_by = _username("relabelled_by")
    corrected_by = _username("corrected_by")
    reason = serializers.CharField()
    created_at = serializers.DateTimeField()
    superseded_at = serializers.DateTimeField(allow_null=True)


class PastFlag(Serializer):
    reason = serializers.CharField()
    note = serializers.CharField()
    author = _username("author")
    outcome = serializers.CharField()
    created_at = serializers.DateTimeField()
    resolved_at = serializers.DateTimeField(allow_null=True)


class PastEvent(Serializer):
    kind = serializers.CharField()
    note = serializers.CharField()
    author = _username("author")
    created_at = serializers.DateTimeField()


class HistorySerializer(Serializer):
    answers = PastAnswer(many=True)
    comparisons = PastComparison(many=True)
    golds = PastGold(many=True)
    flags = PastFlag(many=True)
    events = PastEvent(many=True)


class ItemDetail(ListedItem):
    """Describes the reply in the schema."""

    gold = AnswerField(allow_null=True)
    history = HistorySerializer(allow_null=True, help_text="Null while its answers are hidden.")

    class Meta(ListedItem.Meta):
        fields = [*ListedItem.Meta.fields, "gold", "history"]


class OneItem(View):
    @extend_schema(operation_id="projects_items_get", responses=ItemDetail)
    def get(self, request: Request, slug: str, key: str) -> Response:
        """Get an image. Its gold and history are null if you could still work on it blind."""
        access = get_project_access(self.user, slug, Role.LEAD)
        item = access.get_item(key)
        answers = None if would_lose_work(access, item) else open_answers(access, item)
        return _reply(access, item, answers)


class OpenItem(View):
    @extend_schema(request=None, responses=ItemDetail)
    def post(self, request: Request, slug: str, key: str) -> Response:
        """Get an image with its history. You can then no longer annotate or adjudicate it."""
        access = get_project_access(self.user, slug, Role.LEAD)
        item = access.get_item(key)
        return _reply(access, item, open_answers(access, item))


def _reply(access: Access, item: Item, answers: Sequence[Answer] | None) -> Response:
    body: dict[str, Any] = {**ListedItem(item).data, "gold": None, "history": None}
    if answers is not None:
        prefetch_related_objects(answers, "assignment__subject")
        golds = list(item.golds.select_related("relabelled_by", "corrected_by").order_by("pk"))
        history = {
            "answers": answers,
            "comparisons": item.comparisons.select_related("dispute").order_by("pk"),
            "golds": golds,
            "flags": item.flags.select_related("author").order_by("pk"),
            "events": item.events.select_related("author").order_by("pk"),
        }
        body["gold"] = next((gold.body for gold in golds if gold.superseded_at is None), None)
        body["history"] = HistorySerializer(history).data
    end_revisions(access)
    return Response(body)


urlpatterns = [
    path("projects/<slug:slug>/items/<slug:key>", OneItem.as_view()),
    path("projects/<slug:slug>/items/<slug:key>/open", OpenItem.as_view()),
]
