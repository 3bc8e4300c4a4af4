"""Creating and revoking API tokens."""

from datetime import timedelta

from django.utils import timezone

from accounts.models import Token, User
from accounts.secrets import digest, new_secret

DEFAULT_DAYS = 90
LAST_USED_PRECISION = timedelta(hours=1)


def issue_token(user: User, days: int = DEFAULT_DAYS) -> str:
    """Create an API token and return its secret, which cannot be read again."""
    secret = f"twr_{new_secret()}"
    expires_at = timezone.now() + timedelta(days=days)
    Token.objects.create(user=user, digest=digest(secret), hint=secret[:10], expires_at=expires_at)
    return secret


def revoke_token(user: User, token_id: int) -> None:
    user.tokens.filter(pk=token_id).delete()


def record_use(token: Token) -> None:
    """Update the token's "last used" time, at most once an hour, so that requests do not write."""
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at >= LAST_USED_PRECISION:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
