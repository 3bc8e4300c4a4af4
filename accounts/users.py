"""Creating and finding accounts, and changing their rights."""

from collections.abc import Mapping

from allauth.socialaccount.models import SocialAccount
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest

from accounts import audit
from accounts.models import Invitation, User
from twinread.errors import InputError, Message, Problem
from twinread.text import fold_name, tidy


@transaction.atomic
def ensure_user(name: str, *, admin: bool = False) -> User:
    """Return the account with this name. A new one cannot sign in until it has a password."""
    user = User.objects.named(name).first() or new_user(name)
    if admin:
        grant_admin(user, None)
    return user


@transaction.atomic
def grant_admin(user: User, by: User | None) -> None:
    user.is_admin = True
    if User.objects.filter(pk=user.pk, is_admin=False).update(is_admin=True):
        audit.record(audit.Event.ADMIN_GRANTED, by, target=user)


@transaction.atomic
def revoke_admin(user: User, by: User) -> None:
    """Take away an admin's rights, and revoke the links that they made.

    Only another admin can, so one always remains, even if two do it to each other at once.
    """
    admins = set(User.objects.filter(is_admin=True).select_for_update(no_key=True))
    if by not in admins - {user}:
        raise InputError(Message("Only another admin can take an admin’s rights away."))
    if user in admins:
        User.objects.filter(pk=user.pk).update(is_admin=False)
        Invitation.objects.open().filter(created_by=user).delete()
        audit.record(audit.Event.ADMIN_WITHDRAWN, by, target=user)


@transaction.atomic
def revoke_access(user: User, by: User) -> None:
    """Revoke a person's password, sign-on, sessions, tokens and links. Their answers stay."""
    if user == by:
        raise InputError(Message("Only another admin can revoke your access."))
    user.set_unusable_password()  # A session holds a hash of the password, so it ends too.
    # Their link to the provider stays, or they could come back at once with a new account.
    user.is_revoked = True
    user.save(update_fields=["password", "is_revoked"])
    user.tokens.all().delete()
    Invitation.objects.open().filter(Q(user=user) | Q(created_by=user)).delete()
    audit.record(audit.Event.SHUT_OUT, by, target=user)


def reset_credentials(user: User, password: str | None) -> None:
    """Replace the password, and end the account's sessions, tokens, sign-on and any revocation.

    Whoever had access before, rightly or not, then has none.
    """
    user.tokens.all().delete()
    SocialAccount.objects.filter(user=user).delete()
    user.set_password(password)
    user.is_revoked = False
    user.save(update_fields=["password", "is_revoked"])


def clean_name(name: str) -> str:
    """Return a name as a new account would store it. Raises `InputError` if none can have it."""
    user = User(username=tidy(name), folded_name=fold_name(name))
    try:
        user.clean_fields(exclude=["password"])
    except ValidationError as error:
        raise InputError(Problem(f"“{name[:60]}”", error.messages[0])) from None
    return user.username


@transaction.atomic
def new_user(name: str, password: str | None = None, *, admin: bool = False) -> User:
    user = User(username=clean_name(name), folded_name=fold_name(name))
    user.set_password(password)
    if User.objects.named(name).exists():
        raise InputError(Message("The name “%(name)s” is taken.", name=name))
    user.save()
    if admin:
        grant_admin(user, None)
    return user


def user_named(name: str) -> User:
    if user := User.objects.named(name).first():
        return user
    raise InputError(Message("There is no account named “%(name)s”.", name=name))


def attempted_name(request: HttpRequest, credentials: Mapping[str, str] | None) -> str:
    """Return the name that a failed sign-in counts against, ignoring letter case."""
    return fold_name((credentials or request.POST).get("username") or "")
