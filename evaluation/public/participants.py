"""Sign-up for outsiders, which an admin opens or closes."""

from contextlib import suppress
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network

from django.contrib.auth.hashers import make_password
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts import audit
from accounts.models import User
from accounts.sign_on import is_uninvited
from accounts.users import new_user
from evaluation.models import Participant, PublicEntry, SignUpPolicy
from evaluation.public.errors import RateLimitError
from twinread.errors import InputError, Message

PERIOD = timedelta(hours=1)
MAX_PER_ADDRESS, MAX_PER_SITE = 5, 200


def is_sign_up_open() -> bool:
    return SignUpPolicy.objects.filter(is_open=True).exists()


def require_may_submit(user: User) -> None:
    """Refuse a newcomer who came through single sign-on while sign-up is closed.

    The provider may admit anybody, so that account is a sign-up like any other.
    """
    submitted = PublicEntry.objects.filter(author=user, run=None)
    if is_uninvited(user) and not (is_sign_up_open() or submitted.exists()):
        raise InputError(
            Message("Sign-up is closed, so this account cannot submit. Ask the site’s admin.")
        )


@transaction.atomic
def set_sign_up_open(is_open: bool, by: User | None = None) -> None:
    SignUpPolicy.objects.get_or_create(pk=1)
    if SignUpPolicy.objects.exclude(is_open=is_open).update(is_open=is_open):
        audit.record(audit.Event.SIGN_UP_OPENED if is_open else audit.Event.SIGN_UP_CLOSED, by)


def sign_up(name: str, password: str, address: str) -> User:
    """Create a participant's account. Raises `RateLimitError` after too many from `address`."""
    digest = _digest(address)
    _require_below_limits(digest)
    hashed = make_password(password)  # It is slow, so it is done outside the transaction.
    with transaction.atomic():
        if not SignUpPolicy.objects.select_for_update().filter(is_open=True).first():
            raise PermissionDenied
        _require_below_limits(digest)
        user = new_user(name)
        user.password = hashed
        user.save(update_fields=["password"])
        Participant.objects.create(user=user, address_digest=digest)
    return user


def _require_below_limits(digest: str) -> None:
    now = timezone.now()
    recent = Participant.objects.filter(created_at__gt=now - PERIOD)
    if (
        recent.filter(address_digest=digest).count() >= MAX_PER_ADDRESS
        or recent.count() >= MAX_PER_SITE
    ):
        raise RateLimitError(
            Message("Too many accounts have been made lately. Try again in an hour."), now + PERIOD
        )


def _digest(address: str) -> str:
    """Hash a client's address. One IPv6 client has a whole /64 network."""
    with suppress(ValueError):
        parsed = IPv6Address(address)
        address = str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return salted_hmac(__name__, address, algorithm="sha256").hexdigest()
