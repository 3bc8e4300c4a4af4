"""Start and drive the floor: the bare Django REST framework app in floor_site.py."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil

from benchmarks.versus.answers import five_boxes
from benchmarks.versus.client import with_token
from benchmarks.versus.machine import Machine, environment, free_port, gunicorn, listening

DATABASE = "floor"
_SCHEMA = """
CREATE TABLE floor_person (id serial PRIMARY KEY, token text UNIQUE);
CREATE TABLE floor_task (id serial PRIMARY KEY, name text, holder bigint, done bool DEFAULT false);
CREATE TABLE floor_answer (id serial PRIMARY KEY, task_id int REFERENCES floor_task, body jsonb);
CREATE INDEX ON floor_task (id) WHERE holder IS NULL;
INSERT INTO floor_person (token) SELECT generate_series(0, 199);
INSERT INTO floor_task (name) SELECT generate_series(1, 20000) || '.jpg';
ANALYZE floor_person, floor_task
"""


@dataclass
class Site:
    machine: Machine
    port: int
    process: psutil.Process

    def stepper(self, person: int) -> Callable[[], None]:
        client, rng = with_token(self.port, str(person)), random.Random(person)

        def step() -> None:
            task = client.post("/next", {})
            client.post(f"/tasks/{task['id']}/submit", {"answer": five_boxes(rng)})

        return step

    def answers(self) -> int:
        return int(self.machine.sql("SELECT count(*) FROM floor_answer", DATABASE)[0])


@contextmanager
def serving(machine: Machine) -> Iterator[Site]:
    machine.create(DATABASE)
    machine.sql(_SCHEMA, DATABASE)
    port, variables = free_port(), environment(DATABASE_URL=machine.url(DATABASE))
    command = gunicorn(sys.executable, "benchmarks.versus.floor_site", port)
    with listening(command, port, machine.folder / "floor.log", variables) as process:
        yield Site(machine, port, process)
