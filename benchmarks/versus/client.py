"""A light HTTP client, since it shares the cores with what it measures."""

import json
import time
from collections.abc import Mapping
from http.client import HTTPConnection
from typing import Any

from benchmarks.versus.machine import HOST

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

    def send(self, method: str, path: str, body: bytes | None) -> bytes:
        if time.monotonic() - self._used > _IDLE_SECONDS:
            self._connection.close()
        self._used = 0.0
        self._connection.request(method, path, body, self._headers)
        response = self._connection.getresponse()
        content = response.read()
        self._used = time.monotonic()
        if response.status not in (200, 201):
            raise RefusedError(f"{method} {path}: {response.status} {content[:300]!r}")
        return content


def with_token(port: int, token: str) -> Client:
    return Client(port, {"Authorization": f"Token {token}"})
