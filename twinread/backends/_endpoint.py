"""A model behind an OpenAI-compatible server's non-streaming chat completions."""

import os
import re
import threading
import time
from base64 import b64encode
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import httpx2
import openai

from twinread.backends import _responses
from twinread.backends._base import (
    Backend,
    CallFailedError,
    ModelUnavailableError,
    Reply,
    shorten_for_message,
    timeout_error,
)
from twinread.backends._pictures import Picture
from twinread.backends._settings import ModelSettings
from twinread.errors import Message

_CONNECT_TIMEOUT = 10
_ROUTE = "/chat/completions"
_ALLOWED_HEADERS = frozenset(
    ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
)
# The replacement for each field that a server may reject. `max_tokens` is tried first, because
# servers that lack `max_completion_tokens` may silently ignore it.
_FALLBACKS = {
    "temperature": None,
    "max_tokens": "max_completion_tokens",
    "max_completion_tokens": None,
}


class Endpoint(Backend):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        self._fields = {"temperature": 0, "max_tokens": settings.max_tokens}
        timeout = httpx2.Timeout(settings.timeout, connect=min(settings.timeout, _CONNECT_TIMEOUT))
        try:
            self._client = openai.OpenAI(
                base_url=settings.url.rstrip("/").removesuffix(_ROUTE),
                api_key="set by _own_headers",
                max_retries=settings.retries,
                timeout=timeout,
                http_client=openai.DefaultHttpxClient(
                    follow_redirects=False,  # The key and the images go to one address only.
                    event_hooks={
                        "request": [self._own_headers, _start_clock],
                        "response": [self._limit_time, self._stop_useless_retry],
                    },
                ),
            )
        except (httpx2.InvalidURL, ImportError, ValueError) as error:  # Such as a SOCKS proxy.
            raise self._unreachable_error(error) from None

    def close(self) -> None:
        self._client.close()

    def _generate(self, prompt: str, picture: Picture | None) -> Reply:
        key = self._key()
        message = {"role": "user", "content": _content(prompt, picture)}
        fields = self._fields
        while True:
            response = self._post({"model": self.settings.model, "messages": [message], **fields})
            if (reduced := _without_rejected(fields, response)) is None:
                break
            fields = reduced
        if response.is_success:
            self._fields = fields
        return _responses.read(response, self.settings, key)

    def _post(
        self, body: dict[str, object], route: str = _ROUTE, **options: Any
    ) -> httpx2.Response:
        """Return the last response. The client retries 408, 409, 429 and 5xx after Retry-After."""
        try:
            with self._slots:
                response: httpx2.Response = self._client.post(
                    route, body=body, cast_to=httpx2.Response, **options
                )
                return response
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            cause = error.__cause__
        # Raised out here so that no traceback shows the cause, which may quote the server.
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            raise self._unreachable_error(cause)
        if isinstance(cause, httpx2.TimeoutException):
            raise timeout_error(self.settings)
        raise CallFailedError(Message("The connection broke before the reply was complete."))

    def _unreachable_error(self, error: Exception) -> ModelUnavailableError:
        return ModelUnavailableError(
            Message(
                "Twinread cannot connect to %(url)s: %(detail)s",
                url=self.settings.url,
                detail=shorten_for_message(str(error)),
            )
        )

    def _key(self) -> str:
        if not (name := self.settings.key_env):
            return ""
        if not (key := os.environ.get(name, "").strip()):
            raise ModelUnavailableError(
                Message(
                    "The environment variable %(name)s is not set. "
                    "Set it to the model's key, then start Twinread again.",
                    name=name,
                )
            )
        if not re.fullmatch("[!-~]+", key):
            raise ModelUnavailableError(
                Message(
                    "The key in %(name)s holds a space or a character that is not ASCII.", name=name
                )
            )
        return key

    def _own_headers(self, request: httpx2.Request) -> None:
        """Remove the headers that the client takes from OPENAI_* variables, and add our key."""
        for name in set(request.headers) - _ALLOWED_HEADERS:
            del request.headers[name]
        if key := self._key():
            request.headers["Authorization"] = f"Bearer {key}"

    def _limit_time(self, response: httpx2.Response) -> None:
        response.stream = _TimedBody(response, self.settings.timeout)

    def _stop_useless_retry(self, response: httpx2.Response) -> None:
        if response.is_error:
            response.read()
            if _responses.is_permanent_failure(response, self.settings):
                response.headers["x-should-retry"] = "false"


def _start_clock(request: httpx2.Request) -> None:
    request.extensions["started"] = time.monotonic()


class _TimedBody(httpx2.SyncByteStream):
    """Limits a reply's total time. The client's time-out is reset by keep-alive spaces."""

    def __init__(self, response: httpx2.Response, seconds: float) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        self._stream, self._seconds = response.stream, seconds
        self._started = response.request.extensions["started"]

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._stream:
            if time.monotonic() - self._started > self._seconds:
                raise httpx2.ReadTimeout("The reply took too long.")
            yield chunk

    def close(self) -> None:
        self.elapsed = timedelta(seconds=time.monotonic() - self._started)  # As Response reads it.
        self._stream.close()


def _content(prompt: str, picture: Picture | None) -> object:
    if picture is None:
        return prompt
    url = f"data:{picture.media_type};base64,{b64encode(picture.content).decode()}"
    return [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": prompt}]


def _without_rejected(fields: dict[str, int], response: httpx2.Response) -> dict[str, int] | None:
    """Return the fields to try next, or None if the server rejected none of these."""
    if response.status_code in (400, 422):
        for name, value in fields.items():
            if name in response.text:
                rest = {other: fields[other] for other in fields if other != name}
                return {**rest, fallback: value} if (fallback := _FALLBACKS[name]) else rest
    return None
