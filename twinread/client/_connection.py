"""Sending requests: authentication, retries, errors and pages."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.message import Message
from functools import partial
from pathlib import PurePath
from typing import IO, Any, TypeVar
from urllib.parse import quote
from uuid import uuid4

import httpx2

from twinread.client._errors import ApiError, ClientError, UnreachableError
from twinread.client._types import Json
from twinread.errors import Problem

logger = logging.getLogger("twinread.client")

RETRIED_STATUSES = (408, 502, 503, 504)
FIRST_CONTACT_SECONDS = 5
"""How long to retry a server that has never replied, since its address may be mistyped."""
FIRST_DELAY, MAX_DELAY = 0.25, 5.0
PAGE_SIZE = 500

_Result = TypeVar("_Result")


def route(*segments: object) -> str:
    """Return a path under /api/v1/, with each segment escaped."""
    return "/".join(quote(str(segment), safe="") for segment in segments)


class Connection:
    def __init__(self, url: str, token: str, timeout: float, retry_for: float) -> None:
        self.url = url.strip().rstrip("/").removesuffix("/api/v1")
        if not self.url.lower().startswith(("http://", "https://")):
            raise ClientError(f"Give an address such as https://labels.example.org, not {url!r}.")
        if not ((token := token.strip()).isascii() and token.isprintable()):
            raise ClientError("The token has characters that no token has. Copy it again.")
        try:
            self._http = httpx2.Client(
                base_url=f"{self.url}/api/v1/",
                headers={"Authorization": f"Token {token}"} if token else {},
                timeout=httpx2.Timeout(timeout, connect=min(timeout, 10)),
            )
        except httpx2.InvalidURL as error:
            raise ClientError(f"{url!r} is not an address: {error}") from None
        self._retry_for, self._has_replied = retry_for, False

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: Any) -> Any:
        return self.request("GET", path, params=query)

    def post(self, path: str, /, **body: Any) -> Any:
        return self.request("POST", path, json=body)

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Send a request and return its JSON. All attempts share one key, so only one can act."""
        headers = {} if method == "GET" else {"Idempotency-Key": uuid4().hex}
        send = partial(self._http.request, method, path, headers=headers, **options)
        response = self._retry(lambda: self._check(send()))
        try:
            return None if response.status_code == 204 else response.json()
        except ValueError:
            raise ClientError(f"{self.url} did not reply as a Twinread server does.") from None

    def pages(self, path: str, **query: Any) -> Iterator[Any]:
        """Yield a list's results, fetching each page when it is needed."""
        page = self.get(path, limit=PAGE_SIZE, **query)
        yield from page["results"]
        while page["next"]:
            # Only the query is used: behind a proxy, the link may name another scheme or host.
            page = self.request("GET", path, params=httpx2.URL(page["next"]).params)
            yield from page["results"]

    def download(
        self, path: str, file: IO[bytes], on_progress: Callable[[int], None], **query: Any
    ) -> str:
        """Write a reply to a file, starting again if it is cut off, and return its file name."""

        def attempt() -> str:
            file.seek(0)
            file.truncate()
            with self._http.stream("GET", path, params=query) as response:
                for chunk in self._check(response).iter_bytes():
                    file.write(chunk)
                    on_progress(file.tell())
                header = Message()
                header["Content-Disposition"] = response.headers.get("Content-Disposition", "")
                return PurePath(header.get_filename("")).name

        return self._retry(attempt)

    def _retry(self, attempt: Callable[[], _Result]) -> _Result:
        first_failure, delay = None, FIRST_DELAY
        while True:
            failure: ClientError
            try:
                return attempt()
            except httpx2.RequestError as error:
                cause = str(error) or type(error).__name__
                failure = UnreachableError(f"{self.url} cannot be reached: {cause}")
            except ApiError as error:
                if error.status not in RETRIED_STATUSES:
                    raise
                failure = error
            first_failure = first_failure or time.monotonic()
            limit = (
                self._retry_for
                if self._has_replied
                else min(self._retry_for, FIRST_CONTACT_SECONDS)
            )
            if time.monotonic() + delay > first_failure + limit:
                raise failure
            logger.info("Retrying in %s s. %s", delay, failure)
            time.sleep(delay)
            delay = min(2 * delay, MAX_DELAY)

    def _check(self, response: httpx2.Response) -> httpx2.Response:
        self._has_replied = True
        if response.is_success:
            return response
        response.read()
        status, body = response.status_code, Json()
        with suppress(ValueError, TypeError):  # A proxy's own error pages are not JSON.
            body = dict(response.json())
        message = body.get("detail") or f"{self.url} replied {status} {response.reason_phrase}."
        if status == 404:
            message += f" ({response.request.url.path})"
        if location := response.headers.get("Location"):
            message += f" It redirects to {location}. Use that server's address."
        problems = [Problem(**problem) for problem in body.get("problems", ())]
        raise ApiError(message, status, problems, body.get("code", ""))
