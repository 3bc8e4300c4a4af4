"""The API's routes for a project's members and invitations."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import User
from accounts.users import user_named
from annotation.access import get_project_access
from annotation.models import Membership, Project, Role
from annotation.projects import members, recruiting
from api.base import Serializer, StrictBody, View
from api.idempotency import IDEMPOTENCY_KEY, Attempt
from api.paging import PAGE_PARAMETERS, page_of, paged
from twinread.text import is_storable


class RoleField(serializers.ChoiceField):
    """A role in any letter case, as the commands take it."""

    def to_internal_value(self, data: Any) -> str:
        if (role := str(data).strip().lower()) not in Role.values:
            raise serializers.ValidationError(_("The roles are: %s.") % ", ".join(Role.values))
        return role


def _roles(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=RoleField(Role.values), allow_empty=False, **options)


def _languages(**options: Any) -> serializers.ListField:
    return serializers.ListField(
        child=serializers.CharField(), max_length=1000, help_text="None means all.", **options
    )


class Terms(StrictBody):
    max_tasks = serializers.IntegerField(required=False, allow_null=True)
    completion_code = serializers.CharField(required=False, allow_blank=True)
    completion_url = serializers.CharField(required=False, allow_blank=True)


class SharedLinkBody(Terms):
    roles = _roles()
    languages = _languages(default=list)
    people = serializers.IntegerField(help_text="How many may join.")
    until = serializers.DateField(required=False, help_text="The last day to join.")
    id_parameter = serializers.CharField(default=recruiting.PROLIFIC_PARAMETER)
    require_id = serializers.BooleanField(source="requires_id", default=False)


class InvitationBody(StrictBody):
    roles = _roles()
    languages = _languages(default=list)


class NewMemberBody(StrictBody):
    name = serializers.CharField(help_text="An existing account's username.")
    roles = _roles()
    languages = _languages(default=list)


class MemberBody(Terms):
    roles = _roles(required=False)
    languages = _languages(required=False)


class MemberSerializer(Terms):
    name = serializers.CharField(source="user.username")
    roles = _roles()
    languages = _languages()


class InvitationSerializer(Terms):
    id = serializers.IntegerField()
    roles = _roles()
    languages = _languages()
    people = serializers.IntegerField(source="max_people", allow_null=True, help_text="If shared.")
    joined = serializers.IntegerField()
    expires_at = serializers.DateTimeField(source="invitation.expires_at")


class InvitationReply(Serializer):
    url = serializers.URLField(help_text="It is not stored, and cannot be shown again.")


class LeadView(View):
    def project(self, slug: str) -> Project:
        return get_project_access(self.user, slug, Role.LEAD).project


class Members(LeadView):
    @extend_schema(parameters=PAGE_PARAMETERS, responses=page_of(MemberSerializer, "MemberPage"))
    def get(self, request: Request, slug: str) -> Response:
        """List the project's members."""
        listed = self.project(slug).memberships.select_related("user")
        return paged(request, listed, lambda page: MemberSerializer(page, many=True).data)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=NewMemberBody, responses={201: MemberSerializer}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Add a member, or give an existing member more roles and languages."""
        project, body = self.project(slug), self.body(NewMemberBody)

        def add() -> Response:
            user = user_named(body.pop("name"))
            member = members.add_member(project, user, **body, by=self.user)
            return Response(MemberSerializer(member).data, status.HTTP_201_CREATED)

        return Attempt(request).run(add)


class OneMember(LeadView):
    @extend_schema(parameters=[IDEMPOTENCY_KEY], request=MemberBody, responses=MemberSerializer)
    def patch(self, request: Request, slug: str, name: str) -> Response:
        """Replace a member's roles, languages, cap or completion details."""
        project, body = self.project(slug), self.body(MemberBody)

        def change() -> Response:
            member = _find_member(project, name)
            roles, languages = (
                body.get("roles", member.roles),
                body.get("languages", member.languages),
            )
            members.change_member(member, roles, languages, by=self.user)
            members.set_terms(member, **{name: body[name] for name in member.TERMS if name in body})
            return Response(MemberSerializer(member).data)

        return Attempt(request).run(change)

    @extend_schema(parameters=[IDEMPOTENCY_KEY], responses={204: None})
    def delete(self, request: Request, slug: str, name: str) -> Response:
        """Remove a member. Their answers stay."""
        project = self.project(slug)

        def remove() -> Response:
            members.remove_member(_find_member(project, name), by=self.user)
            return Response(status=status.HTTP_204_NO_CONTENT)

        return Attempt(request).run(remove)


class Invitations(LeadView):
    @extend_schema(
        parameters=PAGE_PARAMETERS, responses=page_of(InvitationSerializer, "InvitationPage")
    )
    def get(self, request: Request, slug: str) -> Response:
        """List the invitations that can still be used."""
        listed = members.open_invitations(self.project(slug))
        return paged(request, listed, lambda page: InvitationSerializer(page, many=True).data)

    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=InvitationBody, responses={201: InvitationReply}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Create a link that lets one person join."""
        project, body = self.project(slug), self.body(InvitationBody)

        def invite() -> Response:
            return _link_reply(request, members.invite_member(project, **body, by=self.user))

        return Attempt(request).run(invite, is_secret=True)


class SharedLinks(LeadView):
    @extend_schema(
        parameters=[IDEMPOTENCY_KEY], request=SharedLinkBody, responses={201: InvitationReply}
    )
    def post(self, request: Request, slug: str) -> Response:
        """Create a link that lets many people join. It is listed and revoked as an invitation."""
        project, body = self.project(slug), self.body(SharedLinkBody)

        def recruit() -> Response:
            return _link_reply(request, recruiting.create_link(project, **body, by=self.user))

        return Attempt(request).run(recruit, is_secret=True)


class OneInvitation(LeadView):
    @extend_schema(parameters=[IDEMPOTENCY_KEY], responses={204: None})
    def delete(self, request: Request, slug: str, invitation_id: int) -> Response:
        """Revoke an invitation that can still be used."""
        project = self.project(slug)

        def revoke() -> Response:
            invitation = get_object_or_404(members.open_invitations(project), pk=invitation_id)
            members.revoke_invitation(invitation, by=self.user)
            return Response(status=status.HTTP_204_NO_CONTENT)

        return Attempt(request).run(revoke)


def _link_reply(request: Request, secret: str) -> Response:
    url = request.build_absolute_uri(reverse("invitation", args=[secret]))
    return Response({"url": url}, status.HTTP_201_CREATED)


def _find_member(project: Project, name: str) -> Membership:
    users = User.objects.named(name) if is_storable(name) else User.objects.none()
    return get_object_or_404(project.memberships.select_related("user"), user__in=users)


urlpatterns = [
    path("projects/<slug:slug>/members", Members.as_view()),
    path("projects/<slug:slug>/members/<path:name>", OneMember.as_view()),
    path("projects/<slug:slug>/invitations", Invitations.as_view()),
    path("projects/<slug:slug>/invitations/<int:invitation_id>", OneInvitation.as_view()),
    path("projects/<slug:slug>/shared-links", SharedLinks.as_view()),
]
