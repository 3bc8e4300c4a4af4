"""Adding, changing, inviting and removing a project's members. Their answers always stay."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet

from accounts import audit, invitations
from accounts.models import AuditEntry, Invitation, Token, User
from accounts.sign_on import Identity
from annotation.models import Answer, Membership, Project, ProjectInvitation, Role, TaskTerms
from annotation.queue.eligibility import has_role
from annotation.queue.leases import held, lapse
from annotation.stages.base import STAGES
from twinread.errors import InputError, Message, Problem
from twinread.languages import UNDETERMINED, base_language, language_tag
from twinread.text import fold_name


@transaction.atomic
def add_member(
    project: Project,
    user: User,
    roles: Iterable[str],
    languages: Iterable[str] = (),
    *,
    by: User | None = None,
) -> Membership:
    """Add to a person's roles and languages. A member who has all languages keeps them all."""
    memberships = Membership.objects.select_for_update()
    member, is_new = memberships.get_or_create(project=project, user=user)
    spoken = _languages([*member.languages, *languages])
    _save(member, [*member.roles, *roles], spoken if is_new or member.languages else [], by)
    return member


@transaction.atomic
def change_member(
    member: Membership, roles: Iterable[str], languages: Iterable[str], *, by: User | None = None
) -> None:
    """Set a person's roles and languages."""
    _lock_as_lead(member.project, by, member.user)
    if Role.LEAD not in (roles := _roles(roles)) and must_stay_lead(member, by):
        raise InputError(Message("Only another lead can take your own role of lead away."))
    _save(member, roles, languages, by)


def set_terms(row: TaskTerms, **terms: Any) -> None:
    """Set the cap, completion code or completion URL of a membership or a shared link."""
    for name, value in terms.items():
        setattr(row, name, value)
    try:
        row.clean_fields({field.name for field in row._meta.fields} - set(TaskTerms.TERMS))
    except ValidationError as error:
        name, [cause, *_] = next(iter(error.message_dict.items()))
        raise InputError(Problem(name.replace("_", " "), cause)) from None
    row.save(update_fields=list(terms))


@transaction.atomic
def remove_member(member: Membership, *, by: User | None = None) -> None:
    change_member(member, [], [], by=by)
    member.delete()


def must_stay_lead(member: Membership, by: User | None) -> bool:
    """Return whether `by` would lock themselves out. So a project with a lead always keeps one."""
    return member.user == by and not member.user.is_admin


def invite_member(
    project: Project, roles: Iterable[str], languages: Iterable[str] = (), *, by: User | None = None
) -> str:
    """Return the secret of a link that lets one person join."""
    return create_invitation(project, roles, languages, by=by)[1]


@transaction.atomic
def create_invitation(
    project: Project,
    roles: Iterable[str],
    languages: Iterable[str],
    *,
    by: User | None,
    expires_at: datetime | None = None,
) -> tuple[ProjectInvitation, str]:
    """Create an invitation to a project, and return it with the secret of its link."""
    _lock_as_lead(project, by)
    invitation, secret = invitations.invite(by=by, expires_at=expires_at)
    offer = ProjectInvitation.objects.create(
        invitation=invitation, project=project, roles=_roles(roles), languages=_languages(languages)
    )
    audit.record(audit.Event.INVITED, by, project.slug, after=offer.roles)
    return offer, secret


def open_invitations(project: Project) -> QuerySet[ProjectInvitation]:
    unused = project.projectinvitations.filter(invitation__in=Invitation.objects.open())
    counted = unused.annotate(joined=Count("recruits"))
    return counted.select_related("invitation__created_by").order_by("pk")


@transaction.atomic
def revoke_invitation(offer: ProjectInvitation, *, by: User | None = None) -> bool:
    """Revoke an invitation, and return whether it was still open."""
    deleted, _ = Invitation.objects.open().filter(pk=offer.invitation_id).delete()
    if deleted:
        audit.record(audit.Event.INVITATION_REVOKED, by, offer.project.slug, before=offer.roles)
    return bool(deleted)


def get_project_invitation(invitation: Invitation) -> ProjectInvitation | None:
    return ProjectInvitation.objects.filter(invitation=invitation).select_related("project").first()


def unclaimed_users() -> QuerySet[User]:
    """Return the accounts that are only a name from an import: nobody has had access to them."""
    user = OuterRef("pk")
    revoked = AuditEntry.objects.filter(event=audit.Event.SHUT_OUT, target=OuterRef("username"))
    return User.objects.filter(
        Exists(Answer.objects.filter(assignment__holder=user, imported=True)),
        ~Exists(Membership.objects.filter(user=user)),
        ~Exists(Token.objects.filter(user=user)),
        ~Exists(Invitation.objects.open().filter(user=user)),
        ~Exists(revoked),
        password__startswith=UNUSABLE_PASSWORD_PREFIX,
        last_login=None,
        is_admin=False,
    )


@transaction.atomic
def sign_up(invitation: Invitation, name: str, password: str) -> tuple[User, bool]:
    """Accept an invitation by choosing a password. Also return whether a name was claimed.

    Whoever chooses an imported name gets that account. With a second account they could
    adjudicate their own imported answers.
    """
    same_name = unclaimed_users().filter(folded_name=fold_name(name)).select_for_update(no_key=True)
    claimed = None if invitation.user else same_name.first()
    user = invitations.accept(invitation, name, password, claimed=claimed)
    offer = get_project_invitation(invitation)
    if claimed:
        audit.record(audit.Event.NAME_CLAIMED, user, offer.project.slug if offer else "", user)
    if offer:
        add_member(offer.project, user, offer.roles, offer.languages, by=user)
    return user, claimed is not None


@transaction.atomic
def sign_on(invitation: Invitation, identity: Identity) -> User:
    """Accept an invitation with single sign-on. This never claims an imported name."""
    user = invitations.accept_with_sign_on(invitation, identity)
    if offer := get_project_invitation(invitation):
        add_member(offer.project, user, offer.roles, offer.languages, by=user)
    return user


@transaction.atomic
def join(offer: ProjectInvitation, user: User) -> None:
    """Accept an invitation with an account that exists."""
    invitations.mark_used(offer.invitation)
    add_member(offer.project, user, offer.roles, offer.languages, by=user)


def _save(
    member: Membership, roles: Iterable[str], languages: Iterable[str], by: User | None
) -> None:
    """Store roles and languages, and end the seats and invitations of any role that is lost."""
    project, before = member.project, Membership.objects.get(pk=member.pk).roles
    member.roles, member.languages = _roles(roles), _languages(languages)
    member.save(update_fields=["roles", "languages"])
    if member.roles != before:
        detail = {"before": before, "after": member.roles}
        audit.record(audit.Event.ROLES, by, project.slug, member.user, **detail)
    if Role.LEAD in before and Role.LEAD not in member.roles and not member.user.is_admin:
        for offer in open_invitations(project).filter(invitation__created_by=member.user):
            revoke_invitation(offer, by=by)
    lost = [stage.name for stage in STAGES.values() if not has_role(member.roles, stage)]
    lapse(held(project).filter(holder=member.user, stage__in=lost))


def _lock_as_lead(project: Project, by: User | None, changed: User | None = None) -> None:
    """Lock both memberships, and refuse `by` if another request has just ended their lead."""
    rows = project.memberships.filter(user__in=[user for user in (by, changed) if user])
    roles = dict(rows.order_by("pk").select_for_update().values_list("user", "roles"))
    if by and not by.is_admin and Role.LEAD not in roles.get(by.pk, ()):
        raise InputError(Message("You are no longer a lead of this project."))
    if changed and changed.pk not in roles:
        raise InputError(Message("%(name)s is no longer a member.", name=changed.username))


def _roles(roles: Iterable[str]) -> list[str]:
    chosen = {Role(role) for role in roles}
    return [role.value for role in Role if role in chosen]


def _languages(typed: Iterable[str]) -> list[str]:
    return sorted({base_language(language_tag(language)) for language in typed} - {UNDETERMINED})
