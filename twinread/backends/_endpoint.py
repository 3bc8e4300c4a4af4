"""A model behind an OpenAI-compatible server's non-streaming chat completions."""

import os
import re
import threading
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from typing import Any, TypeVar

import httpx2
import openai

from twinread.backends import _responses
from twinread.backends._base import (
    Backend,
    ModelUnavailableError,
    Reply,
    shorten_for_message,
    timeout_error,
)
from twinread.backends._failures import ContextExceededError, RequestRejectedError, TemporaryError
from twinread.backends._pictures import Picture
from twinread.backends._settings import ModelSettings
from twinread.errors import Message

_Result = TypeVar("_Result")

_CONNECT_TIMEOUT = 10
_MAX_DELAY = 120
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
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


class _UnreachableError(ModelUnavailableError):
    """No connection. It is retried first, because the server may be restarting."""


class Endpoint(Backend):
    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._slots = threading.BoundedSemaphore(settings.concurrency)
        # What the user chose is always sent. A default gives way if the server refuses it.
        self._chosen = dict(settings.extra_body)
        if settings.temperature is not None:
            self._chosen["temperature"] = settings.temperature
        defaults = {"temperature": 0, "max_tokens": settings.max_tokens}
        self._fields = {name: defaults[name] for name in defaults if name not in self._chosen}
        timeout = httpx2.Timeout(settings.timeout, connect=min(settings.timeout, _CONNECT_TIMEOUT))
        try:
            self._client = openai.OpenAI(
                base_url=settings.url.rstrip("/").removesuffix(_ROUTE),
                api_key="set by _own_headers",
                max_retries=0,  # It would miss the failures that come with status 200.
                timeout=timeout,
                http_client=openai.DefaultHttpxClient(
                    follow_redirects=False,  # The key and the images go to one address only.
                    event_hooks={
                        "request": [self._own_headers, _start_clock],
                        "response": [self._limit_time],
                    },
                ),
            )
        except (httpx2.InvalidURL, ImportError, ValueError) as error:  # Such as a SOCKS proxy.
            raise self._unreachable_error(error) from None

    def close(self) -> None:
        self._client.close()

    def _generate(self, prompt: str, picture: Picture | None) -> Reply:
        key, settings = self._key(), self.settings
        messages = [{"role": "user", "content": _content(prompt, picture)}]
        fields, is_limited = self._fields, True
        while True:
            body = {"model": settings.model, "messages": messages, **fields, **self._chosen}
            body = {
                name: value
                for name, value in body.items()
                if value is not None and (is_limited or name not in _TOKEN_LIMITS)
            }
            try:
                reply = self._post(body, lambda response: _responses.read(response, settings, key))
            except ContextExceededError:
                if not is_limited:
                    raise
                # The reply may then fill the rest of the context, which is less than its limit.
                is_limited = False
            except RequestRejectedError as error:
                fields = self._without_rejected(fields, error)
            else:
                self._fields = fields
                return reply

    def _without_rejected(
        self, fields: dict[str, int], error: RequestRejectedError
    ) -> dict[str, int]:
        """Return the default fields to try next. Raise an error if the server named none."""
        for name, value in fields.items():
            if name in error.text:
                rest = {other: fields[other] for other in fields if other != name}
                return {**rest, fallback: value} if (fallback := _FALLBACKS[name]) else rest
        for name, chosen in self._chosen.items():
            if chosen is not None and re.search(rf"\b{re.escape(name)}\b", error.cause):
                raise ModelUnavailableError(
                    Message(
                        "The server refused “%(name)s”. Change --temperature or --extra-body. "
                        "%(cause)s",
                        name=name,
                        cause=error.cause,
                    )
                ) from None
        raise error

    def _post(
        self,
        body: Mapping[str, object],
        read: Callable[[httpx2.Response], _Result],
        route: str = _ROUTE,
        **options: Any,
    ) -> _Result:
        """Send a request and `read` its response, retrying failures that may pass."""
        with self._slots:  # A call keeps its slot while it waits, so that a rate limit can clear.
            attempt = 0
            while True:
                try:
                    return read(self._send(body, route, options))
                except (TemporaryError, _UnreachableError) as error:
                    delay = _choose_delay(error, attempt)
                    if attempt == self.settings.retries or delay > _MAX_DELAY:
                        raise
                time.sleep(delay)
                attempt += 1

    def _send(
        self, body: Mapping[str, object], route: str, options: Mapping[str, Any]
    ) -> httpx2.Response:
        try:
            response: httpx2.Response = self._client.post(
                route, body=body, cast_to=httpx2.Response, **options
            )
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            cause = error.__cause__
        else:
            return response
        # Raised out here so that no traceback shows the cause, which may quote the server.
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            raise self._unreachable_error(cause)
        if isinstance(cause, httpx2.TimeoutException):
            raise TemporaryError(timeout_error(self.settings).cause)
        raise TemporaryError(Message("The connection broke before the reply was complete."))

    def _unreachable_error(self, error: Exception) -> ModelUnavailableError:
        return _UnreachableError(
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


def _choose_delay(error: Exception, attempt: int) -> float:
    """Return the seconds to wait: what the server asked for, or else more with each attempt."""
    if isinstance(error, TemporaryError) and error.delay is not None:
        return error.delay
    if isinstance(error, TemporaryError) and error.is_rate_limit:
        return min(5.0 * 4.0**attempt, 40)  # Three waits outlast a limit that counts by the minute.
    return min(0.5 * 2.0**attempt, 8)
