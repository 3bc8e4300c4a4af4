import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.endpoint import HANG_UP, SILENCE, Response, completion, failure
from twinread.backends import (
    CallFailedError,
    ModelSettings,
    ModelUnavailableError,
    NoAnswerError,
    open_backend,
)


@pytest.fixture
def waits(monkeypatch):
    """Record the seconds that the client would have slept, without sleeping."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def test_a_request_holds_only_what_every_server_takes(ask, endpoint):
    reply = ask("OPEN", max_tokens=99)

    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("OPEN", 120, 15)
    assert endpoint.requests[0].body == {
        "model": "m",
        "messages": [{"role": "user", "content": "What does it say?"}],
        "temperature": 0,
        "max_tokens": 99,
    }


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_address_may_be_pasted_whole(ask, endpoint, ending):
    ask("OPEN", url=endpoint.url + ending)

    assert endpoint.requests[0].path == "/v1/chat/completions"


@pytest.mark.parametrize(
    "usage", [None, "lots", {"prompt_tokens": -1, "completion_tokens": 10**20}, {"other": 1}]
)
def test_token_use_may_be_absent(ask, usage):
    reply = ask(completion("OPEN", usage=usage))

    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("OPEN", None, None)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_reasoning_is_separate_from_the_text(ask, field):
    reply = ask(completion("OPEN", **{field: "It is red."}))

    assert (reply.text, reply.reasoning) == ("OPEN", "It is red.")


def test_reasoning_in_the_content_stays_in_the_raw_reply_only(ask):
    reply = ask("<think>It is red.</think>\nOPEN")

    assert (reply.text, reply.raw) == ("OPEN", "<think>It is red.</think>\nOPEN")


def test_content_may_come_in_parts(ask):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "OPEN"}]

    assert ask(completion(parts)).text == "OPEN"


def test_a_reply_can_always_be_stored(ask):
    reply = ask(completion("A\x00B\ud83d 😀", reasoning="\udc00"))

    assert (reply.raw, reply.reasoning) == ("A\ufffdB\ufffd 😀", "\ufffd")


def test_invalid_utf_8_replaces_only_the_bad_bytes(ask):
    assert ask(Response(b'{"choices": [{"message": {"content": "A\xe5B"}}]}')).raw == "A\ufffdB"


def test_a_reply_that_was_cut_off_says_so(ask):
    assert ask(completion("It says OP", finish_reason="length")).cut_off


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (completion(None), "empty"),
        (completion(" \n"), "empty"),
        (completion(7), "empty"),
        (completion(None, reasoning="Hmm", finish_reason="length"), "cut off.*4096 tokens"),
        (completion("<think>Hmm", finish_reason="length"), "cut off"),
        (completion(None, refusal="I cannot help."), "refused: I cannot help."),
        (completion("It sa", finish_reason="content_filter"), "content filter"),
        (failure(400, "The prompt was filtered.", code="content_filter"), "content filter"),
    ],
)
def test_a_refusal_or_an_empty_reply_is_no_answer(ask, endpoint, response, cause):
    with pytest.raises(NoAnswerError, match=cause):
        ask(response)

    assert len(endpoint.requests) == 1


def test_no_answer_error_includes_the_token_counts(ask):
    with pytest.raises(NoAnswerError) as raised:
        ask(completion(None, refusal="No."))

    assert (raised.value.reply.raw, raised.value.reply.input_tokens) == ("No.", 120)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (failure(401), "needs a key"),
        (Response([{"error": {"message": "Please pass a valid API key"}}], 400), "needs a key"),
        (failure(403, "Not in this region."), "denied access: Not in this region."),
        (failure(429, "Pay up.", code="insufficient_quota"), "no quota or credit left: Pay up."),
        (failure(402), "no quota"),
        (Response({"error": {"code": 402, "message": "Pay up."}}), "no quota"),
        (failure(404, "The model `m` does not exist."), "no model “m”"),
        (failure(404, "model 'm' not found"), "no model “m”"),
        (failure(400, "m is not a valid model ID"), "no model “m”"),
        (failure(400, "m is not a multimodal model"), "does not take images"),
        (failure(500, "image input is not supported"), "does not take images"),
        (Response("404 page not found", 404), "usually ends in /v1"),
        (Response("", 307, {"Location": "/elsewhere"}), "status 307"),
    ],
)
def test_a_permanent_error_is_not_retried(ask, endpoint, response, cause):
    with pytest.raises(ModelUnavailableError, match=cause):
        ask(response)

    assert len(endpoint.requests) == 1


def test_an_address_where_nothing_listens_stops_the_job(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        with pytest.raises(ModelUnavailableError, match=f"cannot connect to {url}"):
            ask(url=url, retries=0, timeout=1)


def test_a_proxy_that_the_client_cannot_use_stops_the_job(ask, endpoint, monkeypatch):
    monkeypatch.setenv("all_proxy", endpoint.url.replace("http", "gopher"))
    monkeypatch.setenv("no_proxy", "")

    with pytest.raises(ModelUnavailableError, match="proxy"):
        ask("OPEN")


def test_a_rate_limit_is_retried_after_its_delay(ask, waits):
    assert ask(failure(429, retry_after="7"), "OPEN").text == "OPEN"
    assert waits == [pytest.approx(7, abs=2)]


def test_a_retry_delay_of_hours_fails_the_call(ask, waits):
    with pytest.raises(CallFailedError, match="429: Tomorrow"):
        ask(failure(429, "Tomorrow.", retry_after="86400"), "OPEN")

    assert not waits


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Response("Internal Server Error", 500), "status 500: Internal Server Error"),
        (Response(b"\xff\x00\x1b[2J", 502), "status 502: ��\\[2J$"),
        (Response("", 503), "status 503: Service Unavailable"),
        (failure(429, "Slow down.", retry_after="soon"), "status 429: Slow down."),
        (HANG_UP, "connection broke"),
    ],
)
@pytest.mark.usefixtures("waits")
def test_a_temporary_error_is_retried_a_limited_number_of_times(ask, endpoint, response, cause):
    with pytest.raises(CallFailedError, match=cause):
        ask(response, retries=2)

    assert len(endpoint.requests) == 3
    assert ask(response, response, "OPEN", retries=2).text == "OPEN"


def test_a_silent_server_times_out(ask):
    with pytest.raises(CallFailedError, match=r"within 0\.2 s"):
        ask(SILENCE, timeout=0.2, retries=0)


def test_a_server_that_never_ends_its_reply_times_out():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            with suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
                while True:
                    self.wfile.write(b" ")
                    time.sleep(0.01)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        with (
            open_backend(ModelSettings(url=url, model="m", timeout=0.3, retries=0)) as backend,
            pytest.raises(CallFailedError, match=r"within 0\.3 s"),
        ):
            backend.ask("What does it say?")


@pytest.mark.parametrize(
    "response",
    [
        Response("<html>Sign in</html>" * 1000),
        Response(""),
        Response("[" * 100_000),
        Response([]),
        Response({"choices": []}),
        Response({"choices": None}),
        Response({"choices": [{"message": "OPEN"}]}),
        Response({"error": {"code": 502, "message": "The provider is down."}}),
        completion("It sa", finish_reason="error"),
        completion("x" * 4_000_000),
        failure(400, "The image is too large."),
    ],
)
def test_anything_else_fails_one_call_with_a_short_cause(ask, response):
    with pytest.raises(CallFailedError) as raised:
        ask(response)

    assert len(raised.value.cause) < 400


@pytest.mark.parametrize(
    ("status", "rejected", "left"),
    [
        (400, ["max_tokens", "temperature"], {"max_completion_tokens": 4096}),
        (422, ["temperature"], {"max_tokens": 4096}),
        (422, ["max_tokens", "max_completion_tokens"], {"temperature": 0}),
    ],
)
def test_a_rejected_field_is_replaced_or_left_out_from_then_on(endpoint, status, rejected, left):
    def server(request):
        present = [name for name in rejected if name in request.body]
        return failure(status, f"Unsupported parameter: '{present[0]}'") if present else "OPEN"

    endpoint.script(server)
    with open_backend(ModelSettings(url=endpoint.url, model="m")) as backend:
        assert [backend.ask("?").text, backend.ask("?").text] == ["OPEN", "OPEN"]

    assert len(endpoint.requests) == len(rejected) + 2
    body = endpoint.requests[-1].body
    assert {name: body[name] for name in body.keys() - {"model", "messages"}} == left


def test_an_error_that_only_mentions_the_fields_changes_nothing(endpoint):
    endpoint.script(lambda request: failure(400, f"Bad image in {request.body}"))
    with open_backend(ModelSettings(url=endpoint.url, model="m")) as backend:
        with pytest.raises(CallFailedError):
            backend.ask("?")
        endpoint.script("OPEN")
        backend.ask("?")

    assert endpoint.requests[-1].body == endpoint.requests[0].body


def test_threads_reach_the_concurrency_limit_but_never_exceed_it(endpoint):
    three, slots, overflows = threading.Barrier(3, timeout=60), threading.Semaphore(3), []

    def server(request):
        overflows.append(not slots.acquire(blocking=False))
        three.wait()
        slots.release()
        return request.prompt

    endpoint.script(server)
    prompts = [str(number) for number in range(12)]
    settings = ModelSettings(url=endpoint.url, model="m", concurrency=3)
    with open_backend(settings) as backend, ThreadPoolExecutor(12) as pool:
        assert [reply.text for reply in pool.map(backend.ask, prompts)] == prompts

    assert not any(overflows)
