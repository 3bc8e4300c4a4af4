import json
import logging
import traceback
from urllib.parse import quote_plus

import pytest

from tests.support.endpoint import Response, completion, failure
from twinread.backends import ModelError, ModelSettings, ModelUnavailableError, open_backend

KEY = "made-up/for+these=tests"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)


def test_the_key_is_read_at_each_call(endpoint, monkeypatch):
    with open_backend(ModelSettings(url=endpoint.url, model="m", key_env="MODEL_KEY")) as backend:
        backend.ask("?")
        monkeypatch.setenv("MODEL_KEY", "another-key\r\n")
        backend.ask("?")

    sent = [request.headers["authorization"] for request in endpoint.requests]
    assert sent == [f"Bearer {KEY}", "Bearer another-key"]


@pytest.mark.parametrize("value", ["", "two\nlines", "“quoted”"])
def test_an_unusable_key_stops_the_job_before_any_request(ask, endpoint, monkeypatch, value):
    monkeypatch.setenv("MODEL_KEY", value)

    with pytest.raises(ModelUnavailableError, match="MODEL_KEY") as raised:
        ask("OPEN", key_env="MODEL_KEY")

    assert not endpoint.requests
    assert not value or value not in str(raised.value)


@pytest.mark.parametrize(("key_env", "sent"), [("", None), ("MODEL_KEY", f"Bearer {KEY}")])
def test_settings_meant_for_openai_reach_no_endpoint(ask, endpoint, monkeypatch, key_env, sent):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "authorization: ambient\nX-Team: ambient")

    ask("OPEN", key_env=key_env)

    assert "ambient" not in repr(endpoint.requests)
    assert endpoint.requests[0].headers.get("authorization") == sent


@pytest.mark.parametrize(
    "response",
    [
        failure(401, f"Incorrect API key provided: {KEY[:12]}***"),
        failure(403, f"{KEY} may not"),
        failure(429, KEY, code="insufficient_quota"),
        failure(400, KEY, code="content_filter"),
        Response(f"{'x' * 290} {KEY}", 500),
        Response(f"see /login?key={quote_plus(KEY)}", 404),
        Response(json.dumps({"headers": [KEY]}).replace("/", r"\/")),
        completion(None, refusal=KEY, reasoning=KEY),
    ],
)
def test_an_echoed_key_reaches_no_error_or_log(ask, caplog, response):
    caplog.set_level(logging.DEBUG)

    with pytest.raises(ModelError) as raised:
        ask(response, key_env="MODEL_KEY", retries=0)

    error = raised.value
    shown = [*traceback.format_exception(error), vars(error), error.cause.values, caplog.text]
    assert KEY[:7] not in repr(shown)


def test_an_echoed_key_reaches_no_reply(ask):
    reply = ask(lambda request: request.headers["authorization"], key_env="MODEL_KEY")

    assert reply.raw == "Bearer [key]"


def test_a_short_dummy_key_is_not_redacted_from_the_reply_text(ask, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "EMPTY")

    assert ask("EMPTY, Bearer EMPTY", key_env="MODEL_KEY").raw == "EMPTY, Bearer [key]"
