"""Install and run Label Studio Community, and send it the requests that its own pages send."""

import json
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from benchmarks.versus.answers import HEIGHT, WIDTH, annotator, five_boxes
from benchmarks.versus.client import Client, with_token
from benchmarks.versus.machine import HOST, Machine, environment, free_port, gunicorn, listening

VERSION = "1.23.2"
PEOPLE = 16
FIRST_PAGE = "/api/tasks?page=1&page_size=30&project=1"
"""The request that its data manager sends."""
EXPORT = "/api/projects/1/export?exportType=JSON"
SILENT = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
}
INTERFACE = """<View>
  <Image name="image" value="$image"/>
  <Rectangle name="box" toName="image"/>
  <TextArea name="text" toName="image" perRegion="true"/>
</View>"""
_ACCOUNTS = f"""
from organizations.models import Organization
from users.models import User

people = [User.objects.create_user(name + "@example.org", username=name)
          for name in {["lead", *map(annotator, range(PEOPLE))]}]
team = Organization.create_organization(
    created_by=people[0], title="Benchmark", legacy_api_tokens_enabled=True)
for person in people:
    team.add_user(person)
    person.active_organization = team
    person.save()
"""


def result_of(answer: dict[str, Any]) -> list[dict[str, Any]]:
    """Convert an answer to Label Studio's results: two for each region, in percent."""
    results = []
    for number, region in enumerate(answer["regions"]):
        left, top, right, bottom = region["box"]
        position = {
            "x": 100 * left / WIDTH,
            "y": 100 * top / HEIGHT,
            "width": 100 * (right - left) / WIDTH,
            "height": 100 * (bottom - top) / HEIGHT,
            "rotation": 0,
        }
        shared: dict[str, Any] = {"id": f"region{number}", "to_name": "image", "origin": "manual"}
        shared |= {"original_width": WIDTH, "original_height": HEIGHT, "image_rotation": 0}
        text = position | {"text": [region["text"]]}
        results.append(shared | {"from_name": "box", "type": "rectangle", "value": position})
        results.append(shared | {"from_name": "text", "type": "textarea", "value": text})
    return results


def tasks(images: int, *, answered: bool) -> bytes:
    """Return a Label Studio import file, with answers inside their tasks if `answered`."""
    rng = random.Random(0)

    def task(number: int) -> dict[str, Any]:
        annotations = [
            {
                "completed_by": {"email": f"{annotator(person)}@example.org"},
                "result": result_of(five_boxes(rng)),
            }
            for person in (rng.sample(range(10), 2) if answered else ())
        ]
        return {"data": {"image": f"/images/{number}.jpg"}, "annotations": annotations}

    return json.dumps([task(number) for number in range(images)]).encode()


@dataclass
class Site:
    """A running Label Studio with one project."""

    machine: Machine
    database: str
    port: int
    process: psutil.Process

    def client(self, name: str) -> Client:
        owner = f"SELECT id FROM htx_user WHERE username = '{name}'"
        [token] = self.sql(f"SELECT key FROM authtoken_token WHERE user_id = ({owner})")
        return with_token(self.port, token)

    def sql(self, statement: str) -> list[Any]:
        return self.machine.sql(statement, self.database)

    def stepper(self, person: int) -> Callable[[], None]:
        """Return a function that does one step as “Label All Tasks” does, with no filter."""
        client, rng = self.client(annotator(person)), random.Random(person)

        def step() -> None:
            task = client.post("/api/dm/actions?id=next_task&project=1", {})
            body = {"result": result_of(five_boxes(rng)), "lead_time": 30, "project": "1"}
            client.post(f"/api/tasks/{task['id']}/annotations?project=1", body)

        return step

    def answers(self) -> int:
        return int(self.sql("SELECT count(*) FROM task_completion")[0])

    def finished(self) -> int:
        return int(self.sql("SELECT count(*) FROM task WHERE total_annotations > 1")[0])

    def import_tasks(self, file: bytes) -> None:
        self.client("lead").send("POST", "/api/projects/1/import", file)


@dataclass
class LabelStudio:
    machine: Machine
    venv: Path

    @contextmanager
    def serving(self, images: int, *, answered: bool = False) -> Iterator[Site]:
        seeded = self.seeded(images, answered=answered)
        with self.machine.copy_of(seeded) as database, self._serving(database) as site:
            yield site

    def seeded(self, images: int, *, answered: bool = False) -> str:
        """Return the name of a cached database, filling it through Label Studio's import if new."""
        name = f"label_studio_{images}{'_answered' * answered}"
        if name in self.machine.databases():
            return name
        if images:
            with self.machine.seeding(name, self.seeded(0)) as new, self._serving(new) as site:
                site.import_tasks(tasks(images, answered=answered))
            return name
        with self.machine.seeding(name) as new:
            for command in (["migrate", "--verbosity=0"], ["shell", "--command", _ACCOUNTS]):
                manage = [str(self._python()), "-m", "django", *command]
                subprocess.run(manage, stdout=sys.stderr, check=True, **self._process_options(new))
            with self._serving(new) as site:
                project = {"title": "Signs", "label_config": INTERFACE, "maximum_annotations": 2}
                site.client("lead").post("/api/projects/", project)
        return name

    @contextmanager
    def _serving(self, database: str) -> Iterator[Site]:
        port, log = free_port(), self.machine.folder / f"{database}.log"
        command = gunicorn(self._python(), "core.wsgi", port)
        with listening(command, port, log, **self._process_options(database)) as process:
            yield Site(self.machine, database, port, process)

    def _python(self) -> Path:
        python = self.venv / "bin/python"
        if not (self.venv / "bin/label-studio").exists():
            uv = [sys.executable, "-m", "uv"]
            subprocess.run([*uv, "venv", "--allow-existing", self.venv], check=True)
            wanted = [f"label-studio=={VERSION}", "gunicorn>=25.1"]
            subprocess.run([*uv, "pip", "install", "--python", python, *wanted], check=True)
        return python

    def _process_options(self, database: str) -> dict[str, Any]:
        [package] = self.venv.glob("lib/*/site-packages/label_studio")
        variables = environment(
            **SILENT,
            DJANGO_SETTINGS_MODULE="core.settings.label_studio",
            BASE_DATA_DIR=self.machine.folder / "label-studio-data",
            LOG_LEVEL="WARNING",
            DJANGO_DB="postgresql",
            POSTGRE_HOST=HOST,
            POSTGRE_PORT=self.machine.port,
            POSTGRE_USER="bench",
            POSTGRE_NAME=database,
        )
        return {"env": variables, "cwd": package}
