"""A light HTTP client, since it shares the cores with what it measures."""

import json
import time
from collections.abc import Mapping
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from benchmarks.versus.machine import HOST

_BOUNDARY = "twinread-benchmark"
_IDLE_SECONDS = 1
"""Gunicorn closes a connection after two idle seconds."""


class RefusedError(Exception):
    pass


class Client:
    """One user's connection. It never retries a request."""

    def __init__(self, port: int, headers: Mapping[str, str]) -> None:
        self._connection = HTTPConnection(HOST, port, timeout=1800)
        self._headers = {"Content-Type": "application/json", **headers}
        self._used = 0.0

    def get(self, path: str) -> bytes:
        return self.send("GET", path, None)

    def post(self, path: str, body: object) -> Any:
        return json.loads(self.send("POST", path, json.dumps(body).encode()))

    def upload(self, path: str, file: Path) -> Any:
        """Post a form with one `file`."""
        disposition = f'Content-Disposition: form-data; name="file"; filename="{file.name}"'
        head, tail = f"--{_BOUNDARY}\r\n{disposition}\r\n\r\n", f"\r\n--{_BOUNDARY}--\r\n"
        body = head.encode() + file.read_bytes() + tail.encode()
        headers = {"Content-Type": f"multipart/form-data; boundary={_BOUNDARY}"}
        return json.loads(self.send("POST", path, body, **headers))

    def send(self, method: str, path: str, body: bytes | None, **headers: str) -> bytes:
        if time.monotonic() - self._used > _IDLE_SECONDS:
            self._connection.close()
        self._used = 0.0
        self._connection.request(method, path, body, self._headers | headers)
        response = self._connection.getresponse()
        content = response.read()
        self._used = time.monotonic()
        if response.status not in (200, 201, 202):
            raise RefusedError(f"{method} {path}: {response.status} {content[:300]!r}")
        return content


def with_token(port: int, token: str) -> Client:
    return Client(port, {"Authorization": f"Token {token}"})
