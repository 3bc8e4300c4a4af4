"""Time the leaderboard and the mistakes page, with simulated runs on a large release.

    python -m benchmarks.leaderboard [--items 5000] [--runs 20]

Requests go through all of Django, but not through a socket.
"""

import argparse
import json
import os
import random
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from twinread.scoring import Prediction
from twinread_site.cli.site import finish, open_site

if TYPE_CHECKING:
    from annotation.models import Project


def build(count: int, folder: Path) -> "Project":
    """Create a project whose images all have gold, with a typo in every second one."""
    from annotation.images.items import add_items
    from annotation.models import Image, Item
    from annotation.projects.configuration import create_project
    from imports.answers import import_path

    project = create_project("typos", "corrections")
    images = [Image(sha256(b"%d" % n).hexdigest(), "jpg", 800, 600) for n in range(count)]
    add_items(project, [Item(image=image, name=f"{n}.jpg") for n, image in enumerate(images)])
    typo = {"wrong": "teh", "correct": "the"}
    rows = (
        {"image": f"{n}.jpg", "annotator": annotator, "answer": {"pairs": [typo] * (n % 2)}}
        for n in range(count)
        for annotator in "ab"
    )
    (answers := folder / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    finish(import_path(project, answers))
    return project


def report(title: str, action: Callable[[], object], times: int = 1) -> None:
    taken = []
    for _ in range(times):
        start = time.perf_counter(), time.process_time()
        action()
        taken.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    elapsed, busy = (1000 * median(column) for column in zip(*taken, strict=True))
    print(f"{title:<44}{elapsed:>9,.0f} ms{busy:>9,.0f} ms of this process's CPU")


def measure(items: int, run_count: int, folder: Path) -> None:
    from django.test import Client

    from accounts.users import ensure_user
    from adjudication.models import StoredResult
    from annotation import jobs
    from evaluation.benchmarks import benchmark_of
    from evaluation.leaderboard import prepare
    from evaluation.uploads import add_run
    from exports.releases import start_release

    project = build(items, folder)
    jobs.run(start_release(project, "1").job_id)
    release, rng, runs = project.releases.get(), random.Random(0), []
    released = benchmark_of(release).items
    for n in range(run_count):
        skill = 0.5 + 0.45 * n / run_count
        has_typo = (bool(item.answer["pairs"]) == (rng.random() < skill) for item in released)
        predictions = [
            Prediction(item.id, reply='<answer>[["teh", "the"]]</answer>' if typo else "[]")
            for item, typo in zip(released, has_typo, strict=True)
        ]
        title, strategy = f"simulated-{n // 2}", ("direct", "background")[n % 2]
        runs.append(add_run(release, predictions, None, title=title, strategy=strategy))
    client = Client(SERVER_NAME="localhost")
    client.force_login(ensure_user("lead", admin=True), "django.contrib.auth.backends.ModelBackend")

    def opens(path: str) -> Callable[[], None]:
        def request() -> None:
            response = client.get(f"/projects/{project.slug}/leaderboard{path}")
            assert response.status_code == 200, response
            if 'id="preparing"' in response.text:  # Do the worker's part here.
                jobs.run(project.jobs.latest("pk").pk)
                request()

        return request

    print(f"{len(runs)} runs over {len(released):,} items, medians")
    StoredResult.objects.all().delete()
    unscored = iter(runs)
    report("scoring a run, once, as it finishes", lambda: prepare(next(unscored)), len(runs))
    report("the leaderboard, first after a new run", opens(""))
    report("the leaderboard", opens(""), 9)
    report("a run's mistakes, first", opens(f"/mistakes/{runs[0].pk}"))
    report("two runs side by side", opens(f"/mistakes/{runs[0].pk}?beside={runs[-1].pk}"), 9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ["TWINREAD_DATA"] = folder
        open_site()
        measure(options.items, options.runs, Path(folder))


if __name__ == "__main__":
    main()
