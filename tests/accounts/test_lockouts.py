from datetime import timedelta

from axes.models import AccessAttempt
from django.db.models import F
from django.test import Client

from accounts.lockouts import MAX_FAILURES_PER_ADDRESS
from accounts.users import new_user

PASSWORD = "quiet-lantern-42"


def sign_in(name, password, address="127.0.0.1"):
    sent = {"username": name, "password": password}
    return Client(REMOTE_ADDR=address).post("/sign-in", sent).status_code


def wait(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def test_wrong_passwords_for_different_names_add_up_and_a_right_one_resets_nothing():
    new_user("a1", PASSWORD)

    for number in range(MAX_FAILURES_PER_ADDRESS - 1):
        assert sign_in(f"name {number}", "wrong") == 200
    assert sign_in("a1", PASSWORD) == 302
    sign_in("last", "wrong")

    assert (sign_in("a1", PASSWORD), sign_in("a1", PASSWORD, "127.0.0.2")) == (429, 302)


def test_trying_again_does_not_prolong_a_lockout():
    new_user("a1", PASSWORD)
    for number in range(MAX_FAILURES_PER_ADDRESS):
        sign_in(f"name {number}", "wrong")

    wait(10)
    assert {sign_in("a1", PASSWORD) for _ in range(10)} == {429}
    wait(5)

    assert sign_in("a1", PASSWORD) == 302
