"""Authentication with API tokens."""

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework import authentication
from rest_framework.exceptions import AuthenticationFailed

from accounts.models import Token, User
from accounts.secrets import digest
from accounts.tokens import record_use
from annotation.db import compiled


class TokenAuthentication(authentication.TokenAuthentication):
    """`Authorization: Token …`, looked up by hash."""

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        for token in _token(digest(key)):
            if token.has_expired:
                raise AuthenticationFailed(_("This token has expired. Make a new one."))
            record_use(token)
            return token.user, token
        raise AuthenticationFailed


@compiled
def _token(hashed: str) -> QuerySet[Token]:
    return Token.objects.filter(digest=hashed).select_related("user")
