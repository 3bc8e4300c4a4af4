"""Waiting for jobs and runs."""

import time
from collections.abc import Iterator

from twinread.client._connection import Connection, route
from twinread.client._errors import JobFailedError, describe, problems_of
from twinread.client._types import Job, Json
from twinread.errors import Problem
from twinread.progress import progress_bar

UNFINISHED = ("waiting", "running")
FIRST_DELAY, MAX_DELAY = 0.1, 2.0


def wait_for_job(connection: Connection, job_id: int, *, progress: bool) -> Job:
    """Return a job once it is done. Raise `JobFailedError` if it fails or is cancelled."""
    job: Job = connection.get(route("jobs", job_id))
    with progress_bar(job["title"], shown=progress) as show:
        delays = _delays()
        while job["state"] in UNFINISHED:
            show(job["done"], job["total"])
            time.sleep(next(delays))
            job = connection.get(route("jobs", job_id))
    if job["state"] != "done":
        raise JobFailedError(describe(job), problems_of(job))
    return job


def wait_for_run(connection: Connection, slug: str, run: Json, *, progress: bool) -> Json:
    """Return a run once it is finished. Raise `JobFailedError` if it stops before that."""
    with progress_bar("Run a model", shown=progress) as show:
        delays = _delays()
        while (status := run["progress"])["state"] in UNFINISHED:
            show(status["done"], status["total"])
            time.sleep(next(delays))
            run = connection.get(route("projects", slug, "runs", run["id"]))
    if status["state"] != "finished":
        lines = [f"The run is {status['state']}. Start it again to resume it.", *status["causes"]]
        raise JobFailedError("\n".join(lines), [Problem("", cause) for cause in status["causes"]])
    return run


def _delays() -> Iterator[float]:
    delay = FIRST_DELAY
    while True:
        yield delay
        delay = min(1.2 * delay, MAX_DELAY)
