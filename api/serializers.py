"""The bodies and replies of the queue's routes."""

from typing import Any

from rest_framework import serializers

from annotation.models import Assignment, Item
from annotation.queue.availability import EmptyReason
from annotation.queue.suggestions import suggestion_for
from annotation.stages.base import STAGES, get_displayed_stage, open_stages
from api.base import Serializer

MAX_ACTIVE_SECONDS = 24 * 60 * 60


def _note() -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, max_length=2000)


def _draft_version() -> serializers.IntegerField:
    return serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=0,
        max_value=2**30,
        help_text="The one that you last saw. If a newer draft has been saved, the reply is 409.",
    )


class AnswerField(serializers.DictField):
    """An object in the shape of the project's kind."""

    def __init__(self, **options: Any) -> None:
        super().__init__(child=serializers.JSONField(allow_null=True), **options)


class HoldingBody(Serializer):
    ahead = serializers.BooleanField(default=False, help_text="Also hold the seat after the next.")
    count = serializers.IntegerField(
        required=False, min_value=1, help_text="Hold so many, as far as the stage allows."
    )


class NextBody(HoldingBody):
    stage = serializers.ChoiceField([stage.name for stage in open_stages()])


class LeavingBody(HoldingBody):
    next = serializers.BooleanField(default=False, help_text="Reply with the next seat.")


class DraftBody(Serializer):
    answer = AnswerField(help_text="It may be unfinished.")
    draft_version = _draft_version()


class SubmitBody(LeavingBody):
    answer = AnswerField()
    note = _note()
    draft_version = _draft_version()
    seconds = serializers.FloatField(
        default=None, allow_null=True, min_value=0, max_value=MAX_ACTIVE_SECONDS
    )


class SkipBody(LeavingBody):
    reason = _note()


class FlagBody(SkipBody):
    """`reason` is personal, unreadable, solvable or other. Any other text is taken as a note."""

    note = _note()


class ItemSerializer(serializers.ModelSerializer[Item]):
    id = serializers.CharField(source="key")
    image_url = serializers.CharField()
    width = serializers.IntegerField(source="image.width")
    height = serializers.IntegerField(source="image.height")

    class Meta:
        model = Item
        fields = ["id", "name", "image_url", "width", "height", "language"]


class AssignmentSerializer(Serializer):
    id = serializers.IntegerField()
    stage = serializers.CharField()
    expires_at = serializers.DateTimeField(allow_null=True)
    draft = AnswerField(allow_null=True)
    draft_version = serializers.IntegerField()
    guideline_version = serializers.IntegerField()
    item = ItemSerializer()
    suggestion = AnswerField(required=False, help_text="A model's answer, for you to check.")
    answers = serializers.ListField(child=AnswerField(), required=False)
    comparison = serializers.DictField(required=False)
    question = serializers.DictField(required=False)
    gold = AnswerField(required=False)
    thumbnail_url = serializers.CharField(required=False)
    lookalike = serializers.DictField(required=False, allow_null=True)
    transcript = serializers.DictField(required=False)


class NextReply(Serializer):
    assignment = AssignmentSerializer(allow_null=True)
    ahead = AssignmentSerializer(allow_null=True, required=False)
    assignments = AssignmentSerializer(many=True, required=False, help_text="With `count`.")
    reason = serializers.CharField(required=False)
    code = serializers.ChoiceField(EmptyReason.values, required=False)
    result = serializers.DictField(required=False, help_text="Of the entry test.")
    completion = serializers.DictField(
        required=False, help_text="A recruited person's `code` and `url`, once they have finished."
    )


class UnskipReply(Serializer):
    assignment = AssignmentSerializer()


class SavedReply(NextReply):
    saved = serializers.BooleanField()
    feedback = serializers.DictField(required=False, help_text="In the entry test.")
    assignment = AssignmentSerializer(allow_null=True, required=False)


class LeaseReply(Serializer):
    expires_at = serializers.DateTimeField()


class DraftReply(LeaseReply):
    draft_version = serializers.IntegerField()


class AnsweredAssignmentSerializer(AssignmentSerializer):
    answer = AnswerField()
    note = serializers.CharField()
    revisable_until = serializers.DateTimeField()


class RecentReply(Serializer):
    assignments = AnsweredAssignmentSerializer(many=True)


def present(assignment: Assignment) -> dict[str, Any]:
    """Return an assignment as `AssignmentSerializer` describes it, with its stage's fields."""
    item = assignment.item
    item.project = assignment.project
    suggestion = suggestion_for(assignment)
    return {
        "id": assignment.pk,
        "stage": get_displayed_stage(assignment.stage).name,
        "expires_at": assignment.expires_at,
        "draft": assignment.draft,
        "draft_version": assignment.draft_version,
        "guideline_version": assignment.project.guideline_version,
        "item": {
            "id": item.key,
            "name": item.name if STAGES[assignment.stage].shows_name else item.key,
            "image_url": item.image_url,
            "width": item.image.width,
            "height": item.image.height,
            "language": item.language,
        },
        **({"suggestion": suggestion} if suggestion else {}),
        **STAGES[assignment.stage].present(assignment),
    }
