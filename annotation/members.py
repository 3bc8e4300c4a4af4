"""Who is in a project. Answers belong to accounts, so nothing here can lose one."""

from collections.abc import Iterable

from django.db import transaction

from accounts import audit, invitations
from accounts.models import Invitation, User
from annotation.models import Membership, Project, ProjectInvitation, Role
from annotation.queue.leases import held, lapse
from annotation.stages import STAGES
from twinread.languages import UNDETERMINED, base_language, language_tag


@transaction.atomic
def add_member(
    project: Project,
    user: User,
    roles: Iterable[str],
    languages: Iterable[str] = (),
    *,
    by: User | None = None,
) -> None:
    """Add to a person's roles and languages."""
    member, _ = Membership.objects.select_for_update().get_or_create(project=project, user=user)
    change_member(member, [*member.roles, *roles], [*member.languages, *languages], by=by)


@transaction.atomic
def change_member(
    member: Membership, roles: Iterable[str], languages: Iterable[str], *, by: User | None = None
) -> None:
    """Set a person's roles and languages, and free the seats of any role that they lose."""
    before = Membership.objects.select_for_update().get(pk=member.pk).roles
    member.roles, member.languages = _roles(roles), _languages(languages)
    member.save(update_fields=["roles", "languages"])
    if member.roles != before:
        slug = member.project.slug
        audit.record(audit.Event.ROLES, by, slug, member.user, before=before, after=member.roles)
    lost = [stage.name for stage in STAGES.values() if set(stage.roles).isdisjoint(member.roles)]
    lapse(held(member.project).filter(holder=member.user, stage__in=lost))


@transaction.atomic
def remove_member(member: Membership, *, by: User | None = None) -> None:
    change_member(member, [], [], by=by)
    member.delete()


@transaction.atomic
def invite_member(
    project: Project, roles: Iterable[str], languages: Iterable[str] = (), *, by: User | None = None
) -> str:
    """The secret of a link that lets one person join."""
    invitation, secret = invitations.invite()
    place = ProjectInvitation.objects.create(
        invitation=invitation, project=project, roles=_roles(roles), languages=_languages(languages)
    )
    audit.record(audit.Event.INVITED, by, project.slug, after=place.roles)
    return secret


def revoke_invitation(place: ProjectInvitation) -> None:
    place.invitation.delete()


def place_offered(invitation: Invitation) -> ProjectInvitation | None:
    return ProjectInvitation.objects.filter(invitation=invitation).select_related("project").first()


@transaction.atomic
def sign_up(invitation: Invitation, name: str, password: str) -> User:
    """Accept an invitation by choosing a password."""
    user = invitations.accept(invitation, name, password)
    if place := place_offered(invitation):
        add_member(place.project, user, place.roles, place.languages, by=user)
    return user


@transaction.atomic
def join(place: ProjectInvitation, user: User) -> None:
    """Accept an invitation with an account that exists."""
    invitations.use_up(place.invitation)
    add_member(place.project, user, place.roles, place.languages, by=user)


def _roles(roles: Iterable[str]) -> list[str]:
    chosen = {Role(role) for role in roles}
    return [role.value for role in Role if role in chosen]


def _languages(typed: Iterable[str]) -> list[str]:
    return sorted({base_language(language_tag(language)) for language in typed} - {UNDETERMINED})
