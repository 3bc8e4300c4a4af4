"""Shared links: one invitation for many people, with their participant ids and terms.

A participant id is not a secret, so it never signs anybody in. It only keeps a second account from
joining the project with the same id.
"""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta

from django.db import transaction
from django.utils import timezone

from accounts import invitations
from accounts.models import Invitation, User
from accounts.secrets import digest
from accounts.sign_on import Identity, connected_name, get_or_create_user
from accounts.users import new_user
from annotation.models import Membership, Project, ProjectInvitation, Recruit, Role
from annotation.projects import members
from annotation.queue.caps import count_finished
from twinread.errors import InputError, Message

MAX_PEOPLE = 10_000
MAX_DAYS = 366
PROLIFIC_PARAMETER = "PROLIFIC_PID"
PARTICIPANT_ID = re.compile(r"\A[\w.:@+-]{1,100}\Z", re.ASCII)
_PARAMETER = re.compile(r"[\w.-]{1,50}", re.ASCII)


@transaction.atomic
def create_link(
    project: Project,
    roles: Iterable[str],
    languages: Iterable[str] = (),
    *,
    people: int,
    until: date | None = None,
    max_tasks: int | None = None,
    completion_code: str = "",
    completion_url: str = "",
    id_parameter: str = PROLIFIC_PARAMETER,
    requires_id: bool = False,
    by: User | None = None,
) -> str:
    """Return the secret of a link that lets `people` join, up to the end of the day `until`."""
    if Role.LEAD in (roles := list(roles)):
        raise InputError(Message("A shared link cannot make leads. Invite each lead singly."))
    if not 1 <= people <= MAX_PEOPLE:
        raise InputError(Message("A shared link is for 1 to %(most)s people.", most=MAX_PEOPLE))
    if not _PARAMETER.fullmatch(id_parameter):
        raise InputError(Message("Give only the parameter’s name, such as PROLIFIC_PID."))
    expires_at = _end_of(until) if until else None
    link, secret = members.create_invitation(
        project, roles, languages, by=by, expires_at=expires_at
    )
    link.max_people, link.id_parameter, link.requires_id = people, id_parameter, requires_id
    link.save()
    members.set_terms(
        link, max_tasks=max_tasks, completion_code=completion_code, completion_url=completion_url
    )
    return secret


def find_link(secret: str) -> ProjectInvitation | None:
    """Return a shared link, even if it is full or has expired, since its people come back to it."""
    links = ProjectInvitation.objects.filter(invitation__digest=digest(secret))
    return links.exclude(max_people=None).select_related("project", "invitation").first()


def is_open(link: ProjectInvitation) -> bool:
    return Invitation.objects.open().filter(pk=link.invitation_id).exists()


def has_joined(link: ProjectInvitation, user: User) -> bool:
    """Return whether a person joined through this link, and is still a member."""
    return link.recruits.filter(user=user, user__memberships__project=link.project).exists()


def find_participant(project: Project, participant_id: str) -> User | None:
    """Return the account that joined a project with this id."""
    recruits = project.recruits.exclude(participant_id="").select_related("user")
    recruit = recruits.filter(participant_id__iexact=participant_id).first()
    return recruit.user if recruit else None


def participant_ids(project: Project) -> dict[int, str]:
    """Return the recorded participant ids, by user id."""
    return dict(project.recruits.exclude(participant_id="").values_list("user", "participant_id"))


def named_themselves(user: User) -> bool:
    """Return whether an account may have been named by somebody whom nobody invited in person."""
    is_participant = hasattr(user, "participant")  # Signed up to submit to a public benchmark.
    is_recruit = Recruit.objects.filter(user=user).exists()
    return is_participant or is_recruit or connected_name(user) is not None


@transaction.atomic
def sign_up(link: ProjectInvitation, name: str, password: str, participant_id: str = "") -> User:
    """Create an account and join. Unlike a personal invitation, this claims no imported name."""
    link.project.lock()
    user = new_user(name, password)
    join(link, user, participant_id)
    return user


@transaction.atomic
def sign_on(link: ProjectInvitation, identity: Identity, participant_id: str = "") -> User:
    """Join with the account of a single sign-on."""
    link.project.lock()
    user = get_or_create_user(identity)
    join(link, user, participant_id)
    return user


@transaction.atomic
def join(link: ProjectInvitation, user: User, participant_id: str = "") -> None:
    """Give a person the link's roles and terms. Repeating it changes nothing."""
    project = link.project.lock()  # People join in turn, so that places and ids are counted once.
    _check_participant(project, user, participant_id)
    if has_joined(link, user):
        return
    if link.requires_id and not participant_id:
        raise InputError(Message("This link needs your participant id."))
    was_recruited = project.recruits.filter(user=user).exists()
    if was_recruited and not project.memberships.filter(user=user).exists():
        raise InputError(Message("A lead has removed you from this project."))
    if not Invitation.objects.open().filter(pk=link.invitation_id).select_for_update().first():
        raise InputError(Message("This link is full or has expired."))
    Recruit.objects.create(project=project, user=user, link=link, participant_id=participant_id)
    if link.recruits.count() == link.max_people:
        invitations.mark_used(link.invitation)
    member = members.add_member(project, user, link.roles, link.languages, by=user)
    if not (user.is_admin or Role.LEAD in member.roles):  # A lead who tries the link gets no cap.
        _apply_terms(link, member)


def _check_participant(project: Project, user: User, participant_id: str) -> None:
    """Refuse to give one id to two accounts, or two ids to one account."""
    if not participant_id or (owner := find_participant(project, participant_id)) == user:
        return
    if not PARTICIPANT_ID.match(participant_id):
        raise InputError(Message("That is not a participant id."))
    if owner:
        raise InputError(
            Message("This participant id has joined with another account. Sign in to that account.")
        )
    if project.recruits.filter(user=user).exclude(participant_id="").exists():
        raise InputError(Message("This account has joined with another participant id."))


def _apply_terms(link: ProjectInvitation, member: Membership) -> None:
    """Replace a member's terms. The link's cap is in addition to what they have finished."""
    finished = count_finished(member.project_id, [member.user_id])[member.user_id]
    member.max_tasks = link.max_tasks and finished + link.max_tasks
    member.completion_code, member.completion_url = link.completion_code, link.completion_url
    member.save(update_fields=Membership.TERMS)


def _end_of(day: date) -> datetime:
    today = timezone.localdate()
    if not today <= day <= today + timedelta(days=MAX_DAYS):
        raise InputError(Message("The last day must be between today and a year from now."))
    return timezone.make_aware(datetime.combine(day, time.max))
