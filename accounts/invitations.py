from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts.models import Invitation, User
from accounts.secrets import digest, new_secret
from accounts.users import grant_admin, new_user
from twinread.errors import InputError, Message

LIFETIME = timedelta(days=14)


@transaction.atomic
def invite(user: User | None = None, *, makes_admin: bool = False) -> tuple[Invitation, str]:
    """An invitation and the secret for its link. One for `user` replaces their earlier ones."""
    if user:
        Invitation.objects.open().filter(user=user).delete()
    secret = new_secret()
    invitation = Invitation.objects.create(
        digest=digest(secret),
        user=user,
        makes_admin=makes_admin,
        expires_at=timezone.now() + LIFETIME,
    )
    return invitation, secret


@transaction.atomic
def invite_first_admin() -> str | None:
    """The secret of a link that makes an admin, unless there is one already."""
    if User.objects.filter(is_admin=True).exists():
        return None
    Invitation.objects.open().filter(makes_admin=True).delete()
    return invite(makes_admin=True)[1]


def find_invitation(secret: str) -> Invitation | None:
    return Invitation.objects.open().filter(digest=digest(secret)).select_related("user").first()


def use_up(invitation: Invitation) -> None:
    """Of two people who open one link together, this lets one through."""
    if not Invitation.objects.open().filter(pk=invitation.pk).update(used_at=timezone.now()):
        raise InputError(Message("This link has been used or has expired."))


@transaction.atomic
def accept(invitation: Invitation, name: str, password: str) -> User:
    """Give the invited account its password, or make an account called `name`."""
    use_up(invitation)
    if invitation.user is None:
        user = new_user(name, password)
        if invitation.makes_admin:
            grant_admin(user, by=user)
        return user
    invitation.user.set_password(password)
    invitation.user.save(update_fields=["password"])
    return invitation.user
