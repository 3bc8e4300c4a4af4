"""Measure how long an annotator waits on SQLite while a lead's command runs.

    python -m benchmarks.sqlite_waits [--images 6000]

The annotator works in another project, in this process. It fails if a wait is 5% of a command.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from benchmarks.versus.answers import HEIGHT, WIDTH, five_boxes
from benchmarks.versus.import_export import write_answers
from twinread_site.cli.site import open_site

if TYPE_CHECKING:
    from annotation.models import Project

MAX_SHARE = 0.05
THINKING_SECONDS = 0.05


def create(slug: str, images: int, files: Path) -> "Project":
    """Create a project whose images are empty files."""
    from annotation.images.items import add_items
    from annotation.models import Image, Item
    from annotation.projects.configuration import create_project

    project, items = create_project(slug, "regions"), []
    for number in range(images):
        content = f"{slug} {number}".encode()
        image = Image(sha256(content).hexdigest(), "jpg", WIDTH, HEIGHT)
        items.append(Item(image=image, name=f"{number}.jpg"))
        for path in (files / image.path, files / image.thumbnail_path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    add_items(project, items)
    return project


def annotator_in(project: "Project") -> Callable[[], float]:
    """Return a function that does one step and returns the time of its slower request."""
    from accounts.users import ensure_user
    from annotation.access import get_project_access
    from annotation.projects.members import add_member
    from annotation.queue.answering import submit
    from annotation.queue.taking import take_next
    from annotation.stages.base import STAGES

    add_member(project, user := ensure_user("simulated"), ["annotator"])
    access, rng = get_project_access(user, project.slug), random.Random(0)

    def step() -> float:
        started = time.perf_counter()
        [assignment] = take_next(access, STAGES["annotate"])
        taken = time.perf_counter()
        submit(assignment, five_boxes(rng))
        return max(taken - started, time.perf_counter() - taken)

    return step


def write_gold(file: Path, names: list[str]) -> None:
    rng = random.Random(0)
    rows = ({"image": name, "annotator": "simulated", "answer": five_boxes(rng)} for name in names)
    file.write_text("\n".join(map(json.dumps, rows)))


def measure(title: str, step: Callable[[], float], *arguments: object) -> bool:
    """Print the longest wait during a command, and return whether it is short enough."""
    command = [sys.executable, "-m", "twinread_site", *map(str, arguments)]
    started, longest = time.perf_counter(), 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            longest = max(longest, step())
            time.sleep(THINKING_SECONDS)
    if process.returncode:
        raise SystemExit(f"{title} failed.")
    seconds = time.perf_counter() - started
    print(f"{title:<32}{seconds:>6.1f} s{longest * 1000:>6.0f} ms{longest / seconds:>7.1%}")
    return longest < MAX_SHARE * seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=6000)
    images = parser.parse_args().images
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ.update(TWINREAD_DATA=str(folder / "data"), DATABASE_URL="", REDIS_URL="")
        os.environ["TWINREAD_S3_BUCKET"] = ""
        open_site()
        for slug in ("signs", "gold"):
            create(slug, images, folder / "data/files")
        step = annotator_in(create("other", 5000, folder / "data/files"))
        step()
        names = [f"{number}.jpg" for number in range(images)]
        write_answers(answers := folder / "answers.jsonl", names)
        write_gold(gold := folder / "gold.jsonl", names)
        commands = {
            f"preview {2 * images:,} answers": ["import", "answers", "signs", answers, "--dry-run"],
            f"import {2 * images:,} answers": ["import", "answers", "signs", answers],
            f"import {images:,} as gold": ["import", "answers", "gold", gold, "--as-gold"],
            "release": ["release", "signs", "1", "--format=gold-json", "--out", folder / "1.json"],
            "backup": ["backup", folder / "backup.zip"],
        }
        print(f"{'command':<32}{'time':>8}{'wait':>9}{'share':>7}")
        results = [measure(title, step, *arguments) for title, arguments in commands.items()]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
