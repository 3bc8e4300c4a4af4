"""The admin's People page."""

import pytest
from django.test import Client

from accounts.models import AuditEntry, Invitation, User
from accounts.users import ensure_user
from tests.support.factories import signed_in
from tests.support.forms import rendered_form

PASSWORD = "quiet-lantern-42"


@pytest.fixture
def boss():
    return signed_in(ensure_user("boss", admin=True))


def test_adding_a_name_that_is_taken_neither_promotes_nor_gives_a_link(boss):
    ensure_user("kim")

    page = boss.post("/people", {"username": " KIM", "admin": "on"})

    assert "has an account already" in page.text
    assert (User.objects.get(username="kim").is_admin, Invitation.objects.count()) == (False, 0)


def test_a_promotion_and_a_password_link_are_audited(boss):
    kim = ensure_user("kim")

    boss.post(f"/people/{kim.pk}", {"grant-admin": ""})
    link = boss.post("/people", {"password-link": "kim"}).context["link"]

    assert Client().post(link, {"password": PASSWORD}).status_code == 302
    entries = AuditEntry.objects.filter(actor="boss", target="kim")
    assert {entry.event for entry in entries} == {"admin-granted", "password-link"}


def test_a_reload_does_not_replace_the_link_that_was_just_sent(boss):
    ensure_user("kim")
    form = rendered_form(boss, "/people", "password-link") | {"password-link": "kim"}
    link = boss.post("/people", form).context["link"]

    boss.post("/people", form)

    assert Client().get(link).status_code == 200


@pytest.mark.parametrize("button", ["withdraw-admin", "shut-out"])
def test_a_former_admin_keeps_no_link_to_another_account(boss, button):
    leaver = ensure_user("leaver", admin=True)
    link = signed_in(leaver).post("/people", {"password-link": "boss"}).context["link"]

    boss.post(f"/people/{leaver.pk}", {button: ""})

    assert Client().post(link, {"password": PASSWORD}).status_code == 410


def test_a_stored_name_with_a_curly_apostrophe_still_signs_in():
    user = User(username="O’Brien", folded_name="o’brien")
    user.set_password(PASSWORD)
    user.save()

    reply = Client().post("/sign-in", {"username": "O’Brien", "password": PASSWORD})

    assert reply.status_code == 302
