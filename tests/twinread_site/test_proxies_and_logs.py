import json
import logging

import pytest
from axes.models import AccessAttempt
from django.db import OperationalError
from django.test import Client

from accounts.invitations import invite
from annotation.storage.local import StoreUnavailableError
from frontend.home import views as home
from tests.support.factories import make_project, member, signed_in
from twinread_site.logs import JsonFormatter


@pytest.mark.parametrize(
    ("proxies", "header", "address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.1", "192.0.2.1"),
        (1, "192.0.2.66, 2001:db8::1", "2001:db8::1"),
        (2, "192.0.2.66,192.0.2.1, 192.0.2.2", "192.0.2.1"),
        (2, "192.0.2.66", "127.0.0.1"),
        (1, "nonsense", "127.0.0.1"),
    ],
)
def test_a_wrong_password_counts_against_the_address_that_a_declared_proxy_saw(
    settings, proxies, header, address
):
    settings.PROXIES = proxies

    Client(headers={"X-Forwarded-For": header}).post("/sign-in", {"username": "a", "password": "b"})

    assert AccessAttempt.objects.get().ip_address == address


def test_a_request_is_one_line_of_json_without_its_secret(caplog):
    secret = invite()[1]

    with caplog.at_level(logging.INFO, "twinread_site.logs"):
        Client().get(f"/invitations/{secret}")

    [line] = map(JsonFormatter().format, caplog.records)
    expected = {"route": "invitations/<slug:secret>", "status": 200, "address": "127.0.0.1"}
    assert json.loads(line).items() >= expected.items()
    assert secret not in line


@pytest.mark.parametrize(
    ("error", "status"),
    [(OperationalError("gone"), 503), (StoreUnavailableError("full"), 503), (KeyError("a"), 500)],
)
def test_only_an_outage_says_to_try_again(monkeypatch, caplog, error, status):
    def fail(*_):
        raise error

    client = signed_in(member(make_project(), "a1").user)
    client.raise_request_exception = False
    monkeypatch.setattr(home, "TemplateResponse", fail)

    reply = client.get("/")

    assert (reply.status_code, "Retry-After" in reply) == (status, status == 503)
    assert "What you had submitted is safe." in reply.text
    line = JsonFormatter().format(caplog.records[-1])
    assert "\n" not in line
    assert type(error).__name__ in json.loads(line)["traceback"]
