"""Drafting from the command line, and by a worker that is killed."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.questions.support import good_question, lines, target_of
from tests.support.endpoint import SILENCE, ScriptedEndpoint, failure
from tests.support.factories import picture
from tests.support.services import wait_for

KEY = "sk-test-0123456789"
TEXTS = [[f"WORD{image}{line}" for line in "AB"] for image in range(4)]
AUTOMATIC = """
    INSERT INTO questions_drafter
        (project_id, model_id, automatic, model_checks, labels, min_length, only_chosen)
    VALUES (1, 1, TRUE, FALSE, '[]', 1, FALSE)
"""


@pytest.fixture
def endpoint(twinread):
    """Registered as `vlm`, beside a project whose images wait for answers.jsonl."""
    (images := twinread.folder / "images").mkdir()
    rows = []
    for number, texts in enumerate(TEXTS):
        (images / f"{number}.png").write_bytes(picture())
        rows += [{"image": f"{number}.png", "annotator": a, "answer": lines(*texts)} for a in "ab"]
    (twinread.folder / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    twinread("project", "create", "signs", "--kind", "regions")
    twinread("import", "images", "signs", images)
    twinread.env["VLM_KEY"] = KEY
    with ScriptedEndpoint() as scripted:
        where = ("--url", scripted.url, "--model", "org/vlm", "--key-env", "VLM_KEY")
        twinread("model", "add", "vlm", *where, "--concurrency", 2)
        yield scripted


def sql(twinread, statement):
    path = twinread.folder / "data" / "twinread.sqlite3"
    with closing(sqlite3.connect(path, timeout=60)) as database, database:
        return database.execute(statement).fetchall()


@pytest.mark.usefixtures("migrated")
def test_the_commands_draft_and_keep_the_key_to_themselves(twinread, endpoint):
    twinread("import", "answers", "signs", "answers.jsonl")
    endpoint.script(failure(401, f"Incorrect API key: {KEY}"))
    refusal = twinread.refuses("draft", "signs", "--model", "vlm")
    assert refusal == "twinread: The server refused the key in VLM_KEY.\n"

    endpoint.script(good_question)
    assert twinread("draft", "signs", "--model", "vlm").startswith("Drafted: 8,")

    assert endpoint.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    assert twinread("model", "list") == f"vlm\torg/vlm\t{endpoint.url}\tVLM_KEY\n"
    assert "--local" in twinread.refuses("model", "add", "other", "--url", endpoint.url)
    stored = (path for path in (twinread.folder / "data").rglob("*") if path.is_file())
    assert not any(KEY.encode() in path.read_bytes() for path in stored)


@pytest.mark.usefixtures("migrated")
def test_a_killed_worker_is_resumed_with_no_duplicate_and_no_gap(twinread, endpoint):
    sql(twinread, AUTOMATIC)
    endpoint.script(*[good_question] * 3, SILENCE)
    with twinread.started("worker", start_new_session=True) as worker:
        twinread("import", "answers", "signs", "answers.jsonl")
        wait_for(lambda: len(endpoint.requests) == 5)
        os.killpg(worker.pid, signal.SIGKILL)
    answered = {target_of(request) for request in endpoint.requests[:3]}
    assert sql(twinread, "SELECT state, done FROM annotation_job WHERE type = 'draft'") == [
        ("running", 3)
    ]

    endpoint.script(good_question)
    # Spares the test the 45 seconds of silence after which a job counts as dropped.
    sql(twinread, "UPDATE annotation_job SET heartbeat_at = '2000-01-01 00:00:00'")
    twinread.env["TWINREAD_HEARTBEAT"] = "2"  # And most of the wait for the first sweep.
    with twinread.started("worker"):
        wait_for(lambda: not sql(twinread, "SELECT 1 FROM annotation_job WHERE state != 'done'"))

    asked_again = sorted(target_of(request) for request in endpoint.requests[5:])
    assert asked_again == sorted({text for texts in TEXTS for text in texts} - answered)
    wordings = sql(twinread, "SELECT question_id FROM questions_wording ORDER BY 1")
    assert wordings == [(number,) for number in range(1, 9)]
