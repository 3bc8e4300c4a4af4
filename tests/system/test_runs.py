"""Runs from the command line, and by a worker that is killed."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.evaluation.support import CLEAN, RIGHT, TYPO
from tests.support.endpoint import SILENCE, ScriptedEndpoint, failure
from tests.support.factories import picture
from tests.support.services import wait_for

KEY = "sk-test-0123456789"
IMAGES = 8
RUN = ("run", "menus", "1.0", "--model", "vlm")

# In one process, since each start costs seconds.
SET_UP = """
from twinread_site.cli import app

for command in (
    "project create menus --kind corrections",
    "import images menus images",
    "import answers menus answers.jsonl",
    "release menus 1.0",
    "model add vlm --url {url} --model org/vlm --key-env VLM_KEY --concurrency 2",
):
    app(command.split(), standalone_mode=False)
"""

# What a web process does to start a run, also of a local model, and to show it.
WEB = """
import sys
from twinread_site.wsgi import application
from django.test import Client
from accounts.users import new_user
from evaluation.models import Run
from evaluation.runs import cancel, start_run
from questions.models import VisionModel
from questions.registry import save_model
from twinread.backends import ModelSettings

client = Client(SERVER_NAME="localhost")
client.force_login(new_user("admin", admin=True), "django.contrib.auth.backends.ModelBackend")
started = client.post(
    "/api/v1/projects/menus/releases/1.0/runs", {"model": "vlm"}, "application/json"
)
local = save_model(VisionModel(name="local"), ModelSettings(model="org/local"))
cancel(start_run(Run.objects.get().release, local))
pages = [client.get(f"/projects/menus/{page}").status_code for page in ("runs", "runs/2")]
heavy = {"torch", "transformers", "rapidocr", "onnxruntime"}
print(started.status_code, *pages, sorted(heavy & sys.modules.keys()))
"""


@pytest.fixture
def endpoint(twinread):
    """Registered as `vlm`, beside a release."""
    (images := twinread.folder / "images").mkdir()
    rows = []
    for number in range(IMAGES):
        (images / f"{number}.png").write_bytes(picture())
        rows += [{"image": f"{number}.png", "annotator": a, "answer": TYPO} for a in "ab"]
    (twinread.folder / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    twinread.env["VLM_KEY"] = KEY
    with ScriptedEndpoint() as scripted:
        python(twinread, SET_UP.format(url=scripted.url))
        yield scripted


def python(twinread, script):
    options = {"env": twinread.env, "cwd": twinread.folder, "stdout": subprocess.PIPE}
    return subprocess.run([sys.executable, "-c", script], text=True, check=True, **options).stdout


def sql(twinread, statement):
    path = twinread.folder / "data" / "twinread.sqlite3"
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        return database.execute(statement).fetchall()


@pytest.mark.usefixtures("migrated")
def test_the_command_resumes_prints_the_score_and_keeps_the_key_to_itself(twinread, endpoint):
    endpoint.script(failure(401, f"Incorrect API key: {KEY}"))
    assert twinread.refuses(*RUN) == "twinread: The server refused the key in VLM_KEY.\n"
    endpoint.script(failure(400, f"{KEY} sent a bad image."), f"{KEY} {CLEAN}", RIGHT)
    assert "Calls that failed or were cut off: 1 of 8." in (
        refusal := twinread.refuses(*RUN, "--json")
    )
    endpoint.requests.clear()

    printed = twinread(*RUN, "--json")

    assert twinread(*RUN, "--json") == printed
    assert len(endpoint.requests) == 1
    replies = sql(twinread, "SELECT case_id, reply FROM evaluation_prediction")
    lines = (json.dumps({"id": id_, "prediction": reply}) for id_, reply in replies)
    (twinread.folder / "replies.jsonl").write_text("\n".join(lines))
    assert twinread("score", "menus-1.0", "replies.jsonl", "--json") == printed
    stored = (path for path in (twinread.folder / "data").rglob("*") if path.is_file())
    assert KEY not in refusal
    assert not any(KEY.encode() in path.read_bytes() for path in stored)


@pytest.mark.usefixtures("migrated")
def test_a_run_from_the_web_outlives_a_killed_worker_without_asking_twice(twinread, endpoint):
    endpoint.script(*[RIGHT] * 3, SILENCE)
    assert python(twinread, WEB) == "202 200 200 []\n"
    with twinread.started("worker", start_new_session=True) as worker:
        wait_for(lambda: len(endpoint.requests) == 5)
        wait_for(lambda: sql(twinread, "SELECT 1 FROM annotation_job WHERE type='run' AND done=3"))
        os.killpg(worker.pid, signal.SIGKILL)
    answered = {request.image for request in endpoint.requests[:3]}

    endpoint.script(RIGHT)
    # Spares the test the 45 seconds of silence after which a worker counts as dead.
    sql(twinread, "UPDATE annotation_job SET heartbeat_at = '2000-01-01 00:00:00'")
    sql(twinread, "UPDATE evaluation_prediction SET claimed_at = '2000-01-01 00:00:00'")
    twinread.env["TWINREAD_HEARTBEAT"] = "2"  # And most of the wait for the first sweep.
    with twinread.started("worker"):
        wait_for(lambda: sql(twinread, "SELECT 1 FROM evaluation_run WHERE score IS NOT NULL"))

    asked_again = [request.image for request in endpoint.requests[5:]]
    assert len(asked_again) == len(set(asked_again) - answered) == IMAGES - 3
