"""Finding a request's session and user with compiled statements, since every request needs both.

Only a valid session takes the shortcut. Django itself handles every other case.
"""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.auth import middleware
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.utils.functional import SimpleLazyObject

from accounts.models import User
from annotation.db import compiled


class SessionStore(db.SessionStore):
    """Django's database sessions. The class's name is part of their signatures."""

    def load(self) -> dict[str, Any]:
        for data in _session_data(self.session_key or "", timezone.now()):
            return self.decode(data)
        return super().load()


class AuthenticationMiddleware(middleware.AuthenticationMiddleware):
    def process_request(self, request: HttpRequest) -> None:
        super().process_request(request)
        user: Any = SimpleLazyObject(lambda: _verified_user(request) or auth.get_user(request))
        request.user = user


def _verified_user(request: HttpRequest) -> User | None:
    """Return the session's user, unless their password has changed since they signed in."""
    session = request.session
    if session.get(auth.BACKEND_SESSION_KEY) in settings.AUTHENTICATION_BACKENDS:
        for user in _user(int(session[auth.SESSION_KEY])):
            password_hash = session.get(auth.HASH_SESSION_KEY, "")
            if constant_time_compare(password_hash, user.get_session_auth_hash()):
                return user
    return None


@compiled
def _session_data(key: str, now: datetime) -> QuerySet[Session, str]:
    sessions = Session.objects.filter(session_key=key, expire_date__gt=now)
    return sessions.values_list("session_data", flat=True)


@compiled
def _user(pk: int) -> QuerySet[User]:
    return User.objects.filter(pk=pk)
