"""Faults that a real server does not show on demand, with a scripted transport."""

from types import SimpleNamespace

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.client import ApiError, Client, ClientError, UnreachableError, _connection
from twinread.client._uploads import PART_BYTES, PART_FILES, split_into_parts


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(_connection, "time", clock)
    return clock


def scripted(*replies):
    """Return a client that gets these replies, the last one repeatedly, and its requests."""
    requests = []

    def reply(request):
        requests.append(request)
        outcome = replies[min(len(requests), len(replies)) - 1]
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    client = Client("https://labels.test/lab/", "secret")
    client._connection._http._transport = httpx2.MockTransport(reply)
    client._connection._http._mounts = {}
    return client, requests


def test_an_outage_is_retried_with_one_key(clock):
    client, requests = scripted(
        httpx2.Response(502, text="<h1>Bad gateway</h1>"),
        httpx2.ReadTimeout(""),
        httpx2.Response(201, json={"slug": "a"}),
    )

    assert client.create_project("a", "regions").slug == "a"
    assert [str(r.url) for r in requests] == ["https://labels.test/lab/api/v1/projects"] * 3
    assert len({r.headers["Idempotency-Key"] for r in requests}) == 1


@pytest.mark.parametrize("status", [400, 401, 404, 429, 500])
def test_a_refusal_is_not_retried(clock, status):
    client, requests = scripted(httpx2.Response(status, json={"detail": "No."}))

    with pytest.raises(ApiError, match=r"^No\."):
        client.project("a")
    assert len(requests) == 1


def test_a_wrong_address_is_given_up_sooner_than_a_server_that_has_replied(clock):
    down = httpx2.ConnectError("Connection refused")
    waited = []
    for client, _ in (scripted(down), scripted(httpx2.Response(503), down)):
        start = clock.now
        with pytest.raises(UnreachableError, match="Connection refused"):
            client.project("a")
        waited.append(clock.now - start)

    assert waited[0] <= 5 < 290 < waited[1] <= 300


def test_a_redirect_is_reported_and_not_followed():
    client, requests = scripted(httpx2.Response(301, headers={"Location": "https://other.test/"}))

    with pytest.raises(ApiError, match=r"redirects to https://other\.test/"):
        client.project("a")
    assert len(requests) == 1


def test_a_download_that_is_cut_off_starts_again(clock, tmp_path):
    def cut_off():
        yield b"a first and longer attempt"
        raise httpx2.ReadError("Connection reset")

    client, _ = scripted(
        httpx2.Response(200, json={"slug": "a"}),
        httpx2.Response(200, content=cut_off()),
        httpx2.Response(200, content=b"whole"),
    )

    assert client.project("a").download_image("1", tmp_path / "1.png").read_bytes() == b"whole"
    assert [path.name for path in tmp_path.iterdir()] == ["1.png"]


@pytest.mark.parametrize(("url", "token"), [("labels.test", "t"), ("https://labels.test", "t\nt")])
def test_a_mistyped_address_or_token_is_refused_at_once(url, token):
    with pytest.raises(ClientError):
        Client(url, token)


@given(st.lists(st.tuples(st.integers(0, 2 * PART_BYTES), st.integers(1, 300)), max_size=5))
def test_parts_hold_every_file_in_order_within_the_limits(runs):
    sizes = [size for size, count in runs for _ in range(count)]
    files = [SimpleNamespace(number=n, size=size) for n, size in enumerate(sizes)]

    parts = list(split_into_parts(files))

    assert [file for part in parts for file in part] == files
    assert all(0 < len(part) <= PART_FILES for part in parts)
    assert all(len(part) == 1 or sum(f.size for f in part) <= PART_BYTES for part in parts)
