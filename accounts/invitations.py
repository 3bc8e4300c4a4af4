"""Links that create an account or set its password."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from accounts import audit, sign_on
from accounts.models import Invitation, User
from accounts.secrets import digest, new_secret
from accounts.users import grant_admin, new_user, reset_credentials
from twinread.errors import InputError, Message

LIFETIME = timedelta(days=14)


@transaction.atomic
def invite(
    user: User | None = None,
    *,
    makes_admin: bool = False,
    by: User | None = None,
    expires_at: datetime | None = None,
) -> tuple[Invitation, str]:
    """Create an invitation, and return it with the secret for its link.

    With `user` it is a password link, which replaces that account's earlier ones.
    """
    if user:
        Invitation.objects.open().filter(user=user).delete()
        audit.record(audit.Event.PASSWORD_LINK, by, target=user)
    secret = new_secret()
    invitation = Invitation.objects.create(
        digest=digest(secret),
        user=user,
        makes_admin=makes_admin,
        created_by=by,
        expires_at=expires_at or timezone.now() + LIFETIME,
    )
    return invitation, secret


@transaction.atomic
def add_account(name: str, *, admin: bool, by: User) -> tuple[User, str]:
    """Create an account, and return it with the secret of its password link.

    A name that is taken is refused, so that a typo cannot promote or expose somebody else.
    """
    user = new_user(name)
    if admin:
        grant_admin(user, by)
    return user, invite(user, by=by)[1]


@transaction.atomic
def invite_first_admin() -> str | None:
    """Return the secret of a link that makes an admin, or None if there is an admin already."""
    if User.objects.filter(is_admin=True).exists():
        return None
    Invitation.objects.open().filter(makes_admin=True).delete()
    return invite(makes_admin=True)[1]


def find_invitation(secret: str) -> Invitation | None:
    return Invitation.objects.open().filter(digest=digest(secret)).select_related("user").first()


def mark_used(invitation: Invitation) -> None:
    """Mark a link as used. If two people use it at once, only one succeeds."""
    if not Invitation.objects.open().filter(pk=invitation.pk).update(used_at=timezone.now()):
        raise InputError(Message("This link has been used or has expired."))


@transaction.atomic
def accept(
    invitation: Invitation, name: str, password: str, *, claimed: User | None = None
) -> User:
    """Set the password of the invited or `claimed` account, or else create one called `name`."""
    mark_used(invitation)
    if user := invitation.user or claimed:
        reset_credentials(user, password)
    else:
        user = new_user(name, password)
    if invitation.makes_admin:
        grant_admin(user, by=user)
    return user


@transaction.atomic
def accept_with_sign_on(invitation: Invitation, identity: sign_on.Identity) -> User:
    """Connect the invited account to an identity, or else return the identity's own account."""
    mark_used(invitation)
    if user := invitation.user:
        reset_credentials(user, None)
        sign_on.connect(user, identity)
    else:
        user = sign_on.get_or_create_user(identity)
    if invitation.makes_admin:
        grant_admin(user, by=user)
    return user
