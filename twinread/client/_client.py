"""The client's entry point."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self, Unpack

from twinread.client._connection import Connection, route
from twinread.client._errors import ClientError
from twinread.client._project import Project, settings_body
from twinread.client._types import Job, Json, Settings, StrPath
from twinread.client._waiting import wait_for_job


class Client:
    """A connection to a Twinread server. Close it, or use it in a `with` block.

    `url` and `token` default to the variables TWINREAD_URL and TWINREAD_TOKEN. A request that gets
    no reply within `timeout` seconds, or meets an outage, is retried for `retry_for` seconds.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        progress: bool = True,
        timeout: float = 600,
        retry_for: float = 300,
    ) -> None:
        url = url or os.environ.get("TWINREAD_URL")
        token = token or os.environ.get("TWINREAD_TOKEN")
        if not url:
            raise ClientError("Give the server's address, or set TWINREAD_URL.")
        if not token:
            raise ClientError("Give a token from your Account page, or set TWINREAD_TOKEN.")
        self._connection, self._progress = Connection(url, token, timeout, retry_for), progress

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"

    def close(self) -> None:
        self._connection.close()

    def create_project(self, slug: str, kind: str, **settings: Unpack[Settings]) -> Project:
        """Create a project that you lead. `kind` is regions, corrections or labels."""
        body = settings_body(settings)
        return self._open(self._connection.post("projects", slug=slug, kind=kind, **body))

    def project(self, slug: str) -> Project:
        return self._open(self._connection.get(route("projects", slug)))

    def projects(self) -> Iterator[Project]:
        """Yield the projects of which you are a member."""
        return map(self._open, self._connection.pages("projects"))

    def submit(
        self, slug: str, version: str, path: StrPath, *, title: str, box_convention: str = ""
    ) -> Json:
        """Submit predictions to a published benchmark, and return the scored submission."""
        path, submissions = (
            Path(path).expanduser(),
            route("benchmarks", slug, version, "submissions"),
        )
        form = {"title": title} | ({"box_convention": box_convention} if box_convention else {})
        with path.open("rb") as file:
            files = {"file": (path.name, file)}
            sent = self._connection.request("POST", submissions, data=form, files=files)
        job = self.wait(sent["job"]["id"])
        own: list[Json] = self._connection.get(submissions)["submissions"]
        return next(submission for submission in own if submission["job"] == job["id"])

    def job(self, job_id: int) -> Job:
        job: Job = self._connection.get(route("jobs", job_id))
        return job

    def wait(self, job_id: int) -> Job:
        """Return a job once it is done. Raise `JobFailedError` if it fails or is cancelled."""
        return wait_for_job(self._connection, job_id, progress=self._progress)

    def cancel(self, job_id: int) -> Job:
        job: Job = self._connection.post(route("jobs", job_id, "cancel"))
        return job

    def request(self, method: str, path: str, json: Json | None = None, **query: Any) -> Any:
        """Call any route under /api/v1/, with the same retries and errors, and return its JSON."""
        if "://" in path:
            raise ClientError("Give a path under /api/v1/, so that the token goes nowhere else.")
        path = path.removeprefix("/api/v1/")
        return self._connection.request(method.upper(), path, json=json, params=query or None)

    def _open(self, project: Json) -> Project:
        return Project(self._connection, project["slug"], progress=self._progress)
