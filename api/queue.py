"""The API's routes for taking, saving, submitting, skipping and flagging tasks."""

from contextlib import suppress
from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.access import Access, get_project_access, own_assignment
from annotation.images import flags
from annotation.models import Answer, Assignment, Flag
from annotation.queue import answering, leases, taking
from annotation.queue.availability import describe_empty
from annotation.queue.conflicts import ChangedError
from annotation.stages.base import STAGES, Stage, get_displayed_stage, open_stages
from api import serializers
from api.base import View


class Next(View):
    @extend_schema(request=serializers.NextBody, responses=serializers.NextReply)
    def post(self, request: Request, slug: str) -> Response:
        """Get the assignment that you hold, or take the next one."""
        access = get_project_access(self.user, slug)
        body = self.body(serializers.NextBody)
        return Response(_next(access, STAGES[body["stage"]], body))


class Recent(View):
    @extend_schema(
        parameters=[OpenApiParameter("stage", enum=[s.name for s in open_stages()], required=True)],
        responses=serializers.RecentReply,
    )
    def get(self, request: Request, slug: str) -> Response:
        """List your answers that can still be revised, newest first."""
        access = get_project_access(self.user, slug)
        query = serializers.NextBody(data=request.query_params)
        query.is_valid(raise_exception=True)
        stage = STAGES[query.validated_data["stage"]]
        access.require(*stage.roles)
        recent = []
        for assignment in answering.revisable(access, stage):
            with suppress(ChangedError):
                recent.append(_answered(assignment))
        return Response({"assignments": recent})


class Draft(View):
    @extend_schema(request=serializers.DraftBody, responses=serializers.DraftReply)
    def put(self, request: Request, assignment_id: int) -> Response:
        """Save unfinished work, and renew the lease."""
        _, assignment = own_assignment(self.user, assignment_id)
        body = self.body(serializers.DraftBody)
        until = leases.renew(assignment, body["answer"], body["draft_version"])
        return Response({"expires_at": until, "draft_version": assignment.draft_version})


class Renew(View):
    @extend_schema(request=None, responses=serializers.LeaseReply)
    def post(self, request: Request, assignment_id: int) -> Response:
        """Renew the lease."""
        _, assignment = own_assignment(self.user, assignment_id)
        return Response({"expires_at": leases.renew(assignment)})


class Submit(View):
    @extend_schema(request=serializers.SubmitBody, responses=serializers.SavedReply)
    def post(self, request: Request, assignment_id: int) -> Response:
        """Submit an answer. A repeat counts once, and a change within ten minutes is a revision."""
        access, assignment = own_assignment(self.user, assignment_id)
        body = self.body(serializers.SubmitBody)
        options = {name: body[name] for name in ("note", "seconds", "draft_version")}
        answering.submit(
            assignment, body["answer"], has_cap=access.max_tasks is not None, **options
        )
        return _saved(access, assignment, body, **STAGES[assignment.stage].feedback(assignment))


class Skip(View):
    @extend_schema(request=serializers.SkipBody, responses=serializers.SavedReply)
    def post(self, request: Request, assignment_id: int) -> Response:
        """Free the seat, and never be offered it again."""
        access, assignment = own_assignment(self.user, assignment_id)
        body = self.body(serializers.SkipBody)
        leases.skip(assignment, body["reason"])
        return _saved(access, assignment, body)


class Unskip(View):
    @extend_schema(request=None, responses=serializers.UnskipReply)
    def post(self, request: Request, assignment_id: int) -> Response:
        """Undo your skip, if a seat is still free."""
        _, assignment = own_assignment(self.user, assignment_id)
        leases.unskip(assignment)
        return Response({"assignment": serializers.present(assignment)})


class RaiseFlag(View):
    @extend_schema(request=serializers.FlagBody, responses=serializers.SavedReply)
    def post(self, request: Request, assignment_id: int) -> Response:
        """Free the seat, and ask a lead to look at the image."""
        access, assignment = own_assignment(self.user, assignment_id)
        body = self.body(serializers.FlagBody)
        if body["reason"] in Flag.Reason.values:
            flags.flag(assignment, Flag.Reason(body["reason"]), body["note"])
        else:
            flags.flag(assignment, Flag.Reason.OTHER, f"{body['reason']} {body['note']}".strip())
        return _saved(access, assignment, body)


def _saved(
    access: Access, assignment: Assignment, body: dict[str, Any], **feedback: Any
) -> Response:
    following = _next(access, get_displayed_stage(assignment.stage), body) if body["next"] else {}
    return Response({"saved": True, **feedback, **following})


def _next(access: Access, stage: Stage, body: dict[str, Any]) -> dict[str, Any]:
    count = body.get("count", 2 if body["ahead"] else 1)
    try:
        held = [serializers.present(a) for a in taking.take_next(access, stage, count)]
    except ChangedError:  # A revision has ended one since it was taken.
        held = [serializers.present(a) for a in taking.take_next(access, stage, count)]
    if not held:
        return {"assignment": None, **describe_empty(access, stage)}
    if "count" in body:
        return {"assignment": held[0], "assignments": held}
    if body["ahead"]:
        return {"assignment": held[0], "ahead": held[1] if len(held) > 1 else None}
    return {"assignment": held[0]}


def _answered(assignment: Assignment) -> dict[str, Any]:
    sent = [one for one in assignment.answers.all() if one.outcome == Answer.Outcome.COUNTED]
    return serializers.present(assignment) | {
        "answer": sent[-1].body,
        "note": sent[-1].note,
        "revisable_until": assignment.revisable_until,
    }
