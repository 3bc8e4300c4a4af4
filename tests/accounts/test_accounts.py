from contextlib import suppress
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client
from django.utils import timezone

from accounts.invitations import accept, find_invitation, invite, invite_first_admin
from accounts.models import Invitation, Token, User
from accounts.tokens import issue_token, revoke_token
from accounts.users import ensure_user, new_user, revoke_admin
from tests.support.factories import Api, make_project, member, signed_in, together
from twinread.errors import InputError

PASSWORD = "quiet-lantern-42"


def signs_in(name, password, **headers):
    sent = {"username": name, "password": password}
    return Client(headers=headers).post("/sign-in", sent).status_code


def test_a_token_is_stored_as_a_hash_and_works_until_it_is_revoked():
    user = ensure_user("a1")
    secret = issue_token(user)
    client = Client(headers={"Authorization": f"Token {secret}"})
    assert secret not in str(list(Token.objects.values()))
    assert client.get("/api/v1/projects/nope/items").status_code == 404

    revoke_token(user, Token.objects.get().pk)

    assert client.get("/api/v1/projects/nope/items").status_code == 401


def test_a_name_is_the_same_in_any_letter_case_or_width():
    user = new_user("Émile 1", PASSWORD)

    assert ensure_user(" éMILE  １ ") == user
    assert signs_in("ÉMILE 1", PASSWORD) == 302


@pytest.mark.parametrize("name", ["", " ", "a\0b", "x" * 151])
def test_a_name_is_one_short_line(name):
    with pytest.raises(InputError):
        new_user(name)


def test_an_account_cannot_sign_in_until_its_link_is_used():
    invitation, secret = invite(ensure_user("a1"))
    assert signs_in("a1", "") == signs_in("a1", User.objects.get().password) == 200

    accept(invitation, "", PASSWORD)

    assert signs_in("a1", PASSWORD) == 302
    assert find_invitation(secret) is None


def test_a_link_expires_and_a_new_one_replaces_it():
    user = ensure_user("a1")
    first, second = invite(user)[1], invite(user)[1]
    assert (find_invitation(first), find_invitation(second).user) == (None, user)

    Invitation.objects.update(expires_at=timezone.now())

    assert find_invitation(second) is None


@pytest.mark.django_db(transaction=True)
def test_of_two_people_with_one_link_one_gets_in():
    invitation = invite()[0]

    def try_as(name):
        try:
            return accept(invitation, name, PASSWORD)
        except InputError:
            return None

    assert together(lambda: try_as("a1"), lambda: try_as("a2")).count(None) == 1


def test_there_is_a_link_for_the_first_admin_only():
    assert accept(find_invitation(invite_first_admin()), "boss", PASSWORD).is_admin
    assert invite_first_admin() is None


def test_ten_wrong_passwords_lock_that_name_and_no_other_for_a_quarter_of_an_hour():
    new_user("a1", PASSWORD)
    new_user("a2", PASSWORD)

    for attempt in range(10):
        disguise = {"X-Forwarded-For": f"127.0.1.{attempt}", "User-Agent": f"agent {attempt}"}
        signs_in(["a1", "A1"][attempt % 2], "wrong", **disguise)

    assert (signs_in("a1", PASSWORD), signs_in("a2", PASSWORD)) == (429, 302)
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=15))
    assert signs_in("a1", PASSWORD) == 302


def test_nobody_revokes_another_persons_token():
    secret = issue_token(ensure_user("a1"))

    signed_in(ensure_user("a2")).post(f"/account/tokens/{Token.objects.get().pk}/revoke")

    assert secret.startswith(Token.objects.get().hint)


def test_a_revoked_invitation_lets_nobody_in():
    project = make_project()
    lead = signed_in(member(project, "lead", "lead").user)
    link = lead.post("/projects/signs/setup/members", {"roles": ["lead"]}).context["link"]
    assert Client().get(link).status_code == 200

    lead.post(f"/projects/signs/setup/invitations/{project.projectinvitations.get().pk}/revoke")

    assert Client().post(link, {"username": "late", "password": PASSWORD}).status_code == 410


def test_an_admin_ends_every_way_in_that_a_person_has():
    user = new_user("kim", PASSWORD)
    browser, script, link = signed_in(user), Api(user), f"/invitations/{invite(user)[1]}"

    def ways_in():
        replies = [browser.get("/"), script.get("projects/none/items"), Client().get(link)]
        return [*(reply.status_code for reply in replies), signs_in("kim", PASSWORD)]

    assert ways_in() == [200, 404, 200, 302]
    signed_in(ensure_user("boss", admin=True)).post(f"/people/{user.pk}", {"shut-out": ""})
    assert ways_in() == [302, 401, 410, 200]


def test_a_password_link_ends_sessions_and_tokens_only_once_it_is_used():
    user = new_user("kim", PASSWORD)
    browser, script, link = signed_in(user), Api(user), f"/invitations/{invite(user)[1]}"

    def ways_in():
        return browser.get("/").status_code, script.get("projects").status_code

    assert "revokes your API tokens" in Client().get(link).text
    assert ways_in() == (200, 200)
    Client().post(link, {"password": PASSWORD})
    assert ways_in() == (302, 401)


@pytest.mark.parametrize("button", ["withdraw-admin", "shut-out"])
def test_an_admin_cannot_lock_themselves_out(button):
    boss = new_user("boss", PASSWORD, admin=True)

    reply = signed_in(boss).post(f"/people/{boss.pk}", {button: ""}, follow=True)

    assert "Only another admin" in reply.text


@pytest.mark.django_db(transaction=True)
def test_of_two_admins_who_remove_each_other_one_remains():
    first, second = (ensure_user(name, admin=True) for name in ("first", "second"))

    def remove(user, by):
        with suppress(InputError):
            revoke_admin(user, by)

    together(lambda: remove(first, second), lambda: remove(second, first))

    assert User.objects.filter(is_admin=True).count() == 1
