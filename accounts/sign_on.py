"""Which account belongs to a person whom the OpenID Connect provider has identified.

Only the provider's issuer and subject find an account. A name or an email address never does.
"""

from dataclasses import dataclass
from itertools import count

from allauth.socialaccount.models import SocialAccount
from django.db import IntegrityError, transaction
from django.db.models import ForeignObjectRel

from accounts import audit
from accounts.models import Invitation, Token, User
from accounts.users import clean_name, new_user
from twinread.errors import InputError, Message

MAX_NAME_LENGTH = 140


@dataclass(frozen=True)
class Identity:
    issuer: str
    subject: str
    name: str
    """What the provider calls the person. It is only a suggestion for a new account's name."""


def get_or_create_user(identity: Identity) -> User:
    """Return an identity's account. A new one has no password and no project."""
    if user := _find_user(identity):
        return user
    try:
        with transaction.atomic():
            user = new_user(_free_name(identity.name))
            _link(user, identity)
    except (IntegrityError, InputError):  # Another request has just taken the name or the identity.
        if (user := _find_user(identity)) is None:
            raise InputError(Message("Single sign-on did not finish. Try again.")) from None
    return user


@transaction.atomic
def connect(user: User, identity: Identity) -> None:
    """Let an identity sign in to an account, in place of any earlier one.

    People often sign on before they learn that they have an account. The empty account that this
    created gives up the identity.
    """
    if (owner := _find_user(identity)) == user:
        return
    if owner:
        if owner.is_admin or owner.has_usable_password() or _has_history(owner):
            raise InputError(
                Message("That sign-on belongs to another account, “%(name)s”.", name=owner.username)
            )
        owner.set_unusable_password()  # This ends its sessions.
        owner.save(update_fields=["password"])
        owner.tokens.all().delete()
        _unlink(owner, by=user)
    _unlink(user, by=user)
    _link(user, identity)
    audit.record(audit.Event.SIGN_ON_CONNECTED, user, target=user)


@transaction.atomic
def disconnect(user: User) -> None:
    if not user.has_usable_password():
        raise InputError(Message("You have no password, so you could not sign in again."))
    _unlink(user, by=user)


def _has_history(user: User) -> bool:
    """Return whether a membership, an answer, a submission or any other row names the account."""
    for field in User._meta.get_fields(include_hidden=True):
        if isinstance(field, ForeignObjectRel) and field.related_model not in (
            SocialAccount,
            Token,
        ):
            rows = field.field.model._default_manager.filter(**{field.field.name: user})
            if rows.exists():
                return True
    return False


def is_uninvited(user: User) -> bool:
    """Return whether signing on made this account, and no admin or lead has accepted it since."""
    return (
        not (user.is_admin or user.has_usable_password())
        and SocialAccount.objects.filter(user=user).exists()
        and not user.memberships.exists()
        and not Invitation.objects.filter(user=user, used_at__isnull=False).exists()
    )


def connected_name(user: User) -> str | None:
    """Return the name of the identity that is connected to an account, if there is one."""
    link = SocialAccount.objects.filter(user=user).first()
    return str(link.extra_data["name"]) if link else None


def connected_user_ids() -> set[int]:
    return set(SocialAccount.objects.values_list("user", flat=True))


def _find_user(identity: Identity) -> User | None:
    links = SocialAccount.objects.filter(provider=identity.issuer, uid=identity.subject)
    user = User.objects.filter(pk__in=links.values("user")).first()
    if user and user.is_revoked:
        raise InputError(Message("Your access has been revoked. Ask an admin for a password link."))
    return user


def _link(user: User, identity: Identity) -> None:
    details = {"name": _printable(identity.name)}
    SocialAccount.objects.create(
        user=user, provider=identity.issuer, uid=identity.subject, extra_data=details
    )


def _unlink(user: User, by: User) -> None:
    if SocialAccount.objects.filter(user=user).delete()[0]:
        audit.record(audit.Event.SIGN_ON_DISCONNECTED, by, target=user)


def _printable(name: str) -> str:
    return "".join(filter(str.isprintable, " ".join(name.split())))[:MAX_NAME_LENGTH]


def _free_name(suggested: str) -> str:
    """Return the suggested name, with a number after it if it is taken."""
    try:
        name = base = clean_name(_printable(suggested))
    except InputError:
        name = base = "user"
    numbers = count(2)
    while User.objects.named(name).exists():
        name = f"{base}-{next(numbers)}"
    return name
