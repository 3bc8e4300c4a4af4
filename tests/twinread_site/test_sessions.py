"""The compiled lookup of a session's user accepts exactly the sessions that Django does."""

from datetime import timedelta

import pytest
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.users import ensure_user

pytestmark = pytest.mark.django_db


def store_session(user, **changes):
    """Store a session with Django's own class, as earlier releases did."""
    session = SessionStore()
    session[auth.SESSION_KEY] = str(user.pk)
    session[auth.BACKEND_SESSION_KEY] = "django.contrib.auth.backends.ModelBackend"
    session[auth.HASH_SESSION_KEY] = user.get_session_auth_hash()
    session.update(changes)
    session.save()
    return session.session_key


def is_signed_in(client, key):
    client.cookies["sessionid"] = key
    return {200: True, 302: False}[client.get("/").status_code]


def test_a_session_that_django_stored_is_still_valid(client):
    assert is_signed_in(client, store_session(ensure_user("a1")))


@pytest.mark.parametrize("field", [auth.BACKEND_SESSION_KEY, auth.HASH_SESSION_KEY])
def test_a_session_with_another_backend_or_password_is_refused(client, field):
    assert not is_signed_in(client, store_session(ensure_user("a1"), **{field: "other"}))


def test_a_session_ends_with_its_time_or_its_user(client):
    key = store_session(user := ensure_user("a1"))
    Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))
    assert not is_signed_in(client, key)

    key = store_session(user)
    user.delete()
    assert not is_signed_in(client, key)
    assert not is_signed_in(client, "x" * 32)
