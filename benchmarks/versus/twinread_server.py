"""Seed and run Twinread, as `twinread web` serves it."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from benchmarks.versus.answers import annotator, five_boxes
from benchmarks.versus.client import Client, with_token
from benchmarks.versus.machine import (
    HOST,
    ROOT,
    THREADS,
    WORKERS,
    Machine,
    environment,
    free_port,
    listening,
    running,
)

SLUG = "signs"
_PROJECT = f"/api/v1/projects/{SLUG}"
_NEXT = f"{_PROJECT}/next"


class Seed(NamedTuple):
    """A project to seed. `finished` images have two answers, and `ahead` only annotator 0's."""

    images: int
    finished: int = 0
    ahead: int = 0
    people: int = 16
    labelled: bool = False
    disputes: bool = True

    @property
    def database(self) -> str:
        return "twinread_" + "_".join(str(int(value)) for value in self)


class Usage(NamedTuple):
    """A command's resource use. `seconds` and `cpu` exclude Django's start-up, as in a worker."""

    seconds: float
    cpu: float
    megabytes: float
    with_start: float


@dataclass
class Site:
    machine: Machine
    database: str
    port: int
    process: psutil.Process
    tokens: dict[str, str]
    sessions: dict[str, str]

    def browser(self, name: str) -> Client:
        secret = "x" * 32
        cookies = f"sessionid={self.sessions[name]}; csrftoken={secret}"
        return Client(self.port, {"Cookie": cookies, "X-CSRFToken": secret})

    def stepper(self, person: int, labels: Sequence[str] = ()) -> Callable[[], None]:
        """Return a function that does one step as a script does: two requests with a token."""
        client, rng = with_token(self.port, self.tokens[annotator(person)]), random.Random(person)

        def step() -> None:
            seat = client.post(_NEXT, {"stage": "annotate"})["assignment"]
            client.post(_submit(seat), {"answer": five_boxes(rng, labels), "seconds": 30})

        return step

    def workspace_stepper(self, person: int) -> Callable[[], None]:
        """Return a function that does one step as the workspace does: one request."""
        client, rng = self.browser(annotator(person)), random.Random(person)
        seat = client.post(_NEXT, {"stage": "annotate", "ahead": True})["assignment"]

        def step() -> None:
            nonlocal seat
            body = {"answer": five_boxes(rng), "seconds": 30, "next": True, "ahead": True}
            seat = client.post(_submit(seat), body)["assignment"]

        return step

    def import_answers(self, file: Path) -> None:
        """Upload answers as the lead, and wait until they are imported."""
        self._wait(self._lead().upload(f"{_PROJECT}/answers", file))

    def export(self, version: str) -> bytes:
        """Freeze a release as the lead, and download it as JSON."""
        self._wait(self._lead().post(f"{_PROJECT}/releases", {"version": version}))
        return self._lead().get(f"{_PROJECT}/releases/{version}/download?format=gold-json")

    def _lead(self) -> Client:
        return with_token(self.port, self.tokens["lead"])

    def _wait(self, reply: dict[str, Any]) -> None:
        lead, path = self._lead(), f"/api/v1/jobs/{reply['job']['id']}"
        while (job := json.loads(lead.get(path)))["state"] in ("waiting", "running"):
            time.sleep(0.1)
        if job["state"] != "done":
            raise RuntimeError(f"A job failed: {job}")

    def answers(self) -> int:
        return self._count("annotation_answer")

    def finished(self) -> int:
        return self._count("adjudication_comparison")

    def _count(self, table: str) -> int:
        return int(self.machine.sql(f"SELECT count(*) FROM {table}", self.database)[0])


@dataclass
class Twinread:
    machine: Machine
    data: Path
    _logins: dict[Seed, Any] = field(default_factory=dict)

    @contextmanager
    def serving(self, seed: Seed, *, with_worker: bool = False) -> Iterator[Site]:
        with self.machine.copy_of(self.seeded(seed)) as database, ExitStack() as stack:
            port, log = free_port(), self.machine.folder / f"{database}.log"
            variables = self._environment(database)
            if with_worker:
                variables = stack.enter_context(self._worker(database))
            command = [sys.executable, "-m", "twinread_site", "web", f"--port={port}"]
            command += [f"--processes={WORKERS}", f"--threads={THREADS}"]
            with listening(command, port, log, variables) as process:
                site = Site(self.machine, database, port, process, **self._logins[seed])
                # The port opens before Django has started, so wait for a reply.
                with_token(port, site.tokens["lead"]).get(_PROJECT)
                yield site

    @contextmanager
    def _worker(self, database: str) -> Iterator[dict[str, str]]:
        """Run Redis and a worker, and yield the environment in which a web server uses them."""
        port, folder = free_port(), self.machine.folder
        variables = self._environment(database) | {"REDIS_URL": f"redis://{HOST}:{port}"}
        redis = ["redis-server", "--bind", HOST, "--port", port, "--save", ""]
        worker = [sys.executable, "-m", "twinread_site", "worker"]

        def is_ready() -> bool:
            return bool(self.machine.sql("SELECT name FROM annotation_worker", database))

        with (
            listening(redis, port, folder / "redis.log", variables),
            running(worker, is_ready, folder / "worker.log", env=variables, cwd=ROOT),
        ):
            time.sleep(3)  # It registers itself just before it starts its processes.
            yield variables

    def seeded(self, seed: Seed) -> str:
        """Return the name of a cached database, seeding or migrating it if necessary."""
        if seed not in self._logins and seed.database in self.machine.databases():
            self._logins[seed] = self._run_subprocess(seed.database, "sign-in", json.dumps(seed))
        elif seed not in self._logins:
            with self.machine.seeding(seed.database) as new:
                self._logins[seed] = self._run_subprocess(new, "fill", json.dumps(seed))
        return seed.database

    def command(self, database: str, *arguments: object) -> Usage:
        started = time.perf_counter()
        measured = self._run_subprocess(database, "command", *arguments)
        return Usage(**measured, with_start=time.perf_counter() - started)

    def _run_subprocess(self, database: str, *arguments: object) -> Any:
        command = [sys.executable, "-m", "benchmarks.versus.subprocess_main", *map(str, arguments)]
        variables = self._environment(database)
        done = subprocess.run(command, env=variables, cwd=ROOT, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr[-3000:]}")
        return json.loads(done.stdout.splitlines()[-1])

    def _environment(self, database: str) -> dict[str, str]:
        return environment(
            TWINREAD_DATA=self.data / database,
            TWINREAD_SECRET_KEY="benchmark" * 8,
            DATABASE_URL=self.machine.url(database),
        )


def _submit(seat: dict[str, Any]) -> str:
    return f"/api/v1/assignments/{seat['id']}/submit"
