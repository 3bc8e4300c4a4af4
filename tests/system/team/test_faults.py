"""Each fault happens while a `Crowd` annotates, which checks the answers and jobs afterwards."""

import json
import signal
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import psycopg
import pytest
from redis import Redis

from tests.questions.support import good_question, target_of
from tests.support.commands import call
from tests.support.endpoint import SILENCE
from tests.support.services import wait_for
from tests.system.team.crowd import Crowd

TEXTS = [[f"WORD{number}"] for number in range(6)]
NOTHING = "[]"


def connect(team):
    return psycopg.connect(team.twinread.env["DATABASE_URL"])


def rows(team, query, *values):
    with connect(team) as database:
        return database.execute(query, values).fetchall()


@contextmanager
def blocking(team, statement, *values):
    """Leave a write uncommitted. Yields a function that waits until a job has run into it."""
    with connect(team) as database:
        database.execute(statement, values)
        blocked = "SELECT 1 FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
        yield lambda: wait_for(lambda: rows(team, blocked, database.info.backend_pid))
        database.rollback()


def kill_worker_of(team, job):
    process = int(team.inside.job(job)["worker"].rpartition(":")[2])
    [worker] = [worker for worker in team.workers if worker.process.pid == process]
    worker.kill()
    assert team.inside.job(job)["state"] == "running"


def finished(team, job):
    wait_for(lambda: team.inside.job(job)["state"] not in ("waiting", "running"))
    return team.inside.job(job)


def test_the_web_server_is_killed_under_load(team):
    with Crowd(team, "web", 30) as crowd:
        crowd.answer(10, then=20)
        team.web.kill()
        wait_for(lambda: crowd.failures)
        team.up()
        crowd.answer(10)


def test_a_worker_is_killed_during_an_import(team):
    files, hashes = zip(*team.inside.pictures(70), strict=True)
    last_image = """
        INSERT INTO annotation_image SELECT (jsonb_populate_record(image, %s::jsonb)).*
        FROM annotation_image AS image LIMIT 1
    """
    with Crowd(team, "import") as crowd:
        with blocking(team, last_image, json.dumps({"sha256": hashes[-1]})) as reached:
            job = team.inside.start_import("import", files)
            reached()
            assert 0 < len(rows(team, "SELECT 1 FROM annotation_item WHERE job_id = %s", job)) < 70
            kill_worker_of(team, job)
        crowd.answer(4)

        assert finished(team, job)["summary"].startswith("Added: 70. Already here: 0.")
    seats = """
        SELECT image_id, count(*) FROM annotation_item item
        JOIN annotation_subject subject ON item_id = item.id
        JOIN annotation_seat ON subject_id = subject.id WHERE job_id = %s GROUP BY 1
    """
    assert dict(rows(team, seats, job)) == dict.fromkeys(hashes, 2)


def test_a_worker_is_killed_while_drafting(team, endpoint):
    endpoint.script(*[good_question] * 3, SILENCE, good_question)
    with Crowd(team, "draft", golds=TEXTS, endpoint=endpoint.url) as crowd:
        job = team.inside.start_drafting("draft")
        wait_for(lambda: len(endpoint.requests) == 4)
        kill_worker_of(team, job)
        crowd.answer(1)

        assert finished(team, job)["state"] == "done"
    asked = [target for request in endpoint.requests if "WORD" in (target := target_of(request))]
    assert asked == ["WORD0", "WORD1", "WORD2", "WORD3", "WORD3", "WORD4", "WORD5"]
    drafted = rows(team, "SELECT question_id FROM questions_draft WHERE job_id = %s", job)
    assert len(drafted) == len(set(drafted)) == len(endpoint.requests) - 1


def test_a_worker_is_killed_during_a_run(team, endpoint):
    endpoint.script(*[NOTHING] * 3, SILENCE, NOTHING)
    with Crowd(team, "run", golds=TEXTS, endpoint=endpoint.url) as crowd:
        job = team.inside.start_run("run")
        wait_for(lambda: len(endpoint.requests) == 4 and team.inside.job(job)["done"] == 3)
        kill_worker_of(team, job)
        crowd.answer(4)

        assert finished(team, job)["summary"].startswith("Replies: 6,")
    images = [request.image for request in endpoint.requests]
    assert (len(images), len(set(images)), images.count(images[3])) == (7, 6, 2)


def test_a_worker_is_killed_during_a_release(team):
    its_row = "SELECT 1 FROM exports_release WHERE job_id = %s FOR UPDATE"
    with Crowd(team, "release", golds=TEXTS) as crowd:
        job = team.inside.start_freezing("release", "1", send=False)
        with blocking(team, its_row, job) as reached:
            team.inside.send(job)
            reached()
            kill_worker_of(team, job)
        crowd.answer(1)

        assert finished(team, job)["attempts"] > 1
    out = team.twinread.folder / team.twinread("release", "release", "1").strip()
    items = json.loads((out / "benchmark.json").read_text())["items"]
    assert [[r["text"] for r in item["answer"]["regions"]] for item in items[:6]] == TEXTS
    assert all((out / item["image"]).exists() for item in items)


def test_annotation_goes_on_while_redis_is_down(team, endpoint):
    endpoint.script(good_question)
    with Crowd(team, "down", 12, endpoint=endpoint.url, automatic=True) as crowd:
        team.redis.kill()
        crowd.answer(12)  # The first gold starts a drafting job.
        assert (crowd.failures, team.inside.job_states("down")) == ([], {"waiting"})
        team.up()


def test_a_job_without_a_message_is_done_after_redis_is_emptied(team):
    with Crowd(team, "emptied", golds=TEXTS[:1]) as crowd:
        job = team.inside.start_freezing("emptied", "1", send=False)
        with Redis.from_url(team.twinread.env["REDIS_URL"]) as redis:
            redis.flushall()
        crowd.answer(4)

        assert finished(team, job)["state"] == "done"
    assert crowd.failures == []


def test_postgresql_restarts_under_annotators_and_a_job(team, endpoint):
    def stop_postgresql(request):
        crowd.answer(6, then=10)
        team.postgres.kill(signal.SIGQUIT)  # No checkpoint, so it recovers as after a crash.
        return NOTHING

    endpoint.script(NOTHING, stop_postgresql, NOTHING)
    with Crowd(team, "postgres", 20, golds=TEXTS, endpoint=endpoint.url) as crowd:
        job = team.inside.start_run("postgres")
        wait_for(lambda: crowd.failures and team.postgres.process.poll() is not None)
        with pytest.raises(HTTPError, match="503"):
            urlopen(f"{team.address}/healthz")
        team.up()
        crowd.answer(6)

        assert finished(team, job)["summary"].startswith("Replies: 6,")
    assert set(crowd.failures) == {503}


def test_jobs_wait_while_the_file_store_is_away(team):
    with Crowd(team, "away", golds=TEXTS[:1]) as crowd:
        seat = call(team.address, crowd.tokens[0], "projects/away/next", stage="annotate")
        image = Request(team.address + seat["assignment"]["item"]["image_url"])
        image.add_header("Authorization", f"Token {crowd.tokens[0]}")
        pixels = urlopen(image).read()

        team.store.kill()
        job = team.inside.start_freezing("away", "1")
        crowd.answer(6)
        with pytest.raises(HTTPError, match="503"):
            urlopen(image)
        wait_for(lambda: "cannot be reached" in team.inside.job(job)["summary"])
        team.up()

        assert finished(team, job)["state"] == "done"
        assert urlopen(image).read() == pixels
    assert crowd.failures == []


def test_jobs_wait_while_the_file_store_is_full(team):
    refuse = "fs.configure -locationPrefix=/buckets/twinread/images/ -apply "  # As a quota does.
    with Crowd(team, "full") as crowd:
        team.weed_shell(refuse + "-readOnly")
        try:
            wait_for(team.inside.store_is_full)
            job = team.inside.start_import("full", [file for file, _ in team.inside.pictures(2)])
            crowd.answer(6)
            wait_for(lambda: "is full" in team.inside.job(job)["summary"])
        finally:
            team.weed_shell(refuse + "-delete")

        assert finished(team, job)["summary"].startswith("Added: 2.")
    assert crowd.failures == []
