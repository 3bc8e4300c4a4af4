"""Time a refresh of the dashboard, a restore against a backup, and an image with 1,000 regions.

    python -m benchmarks.lead_pages [dashboard] [restore] [image] [--quick] [--work FOLDER]

It needs Linux and PostgreSQL 15. Each measurement runs in its own process, without Django's
start-up. "CPU" is that process's and PostgreSQL's together. The answers are simulated.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks.versus.answers import annotator, five_boxes
from benchmarks.versus.machine import ROOT, Machine, cpu_seconds, environment, open_machine
from benchmarks.versus.twinread_server import SLUG, Seed, Twinread
from twinread_site.cli.site import open_project, open_site

NEW_ANSWERS, ROUNDS = 100, 3
REGIONS = 1000
IMAGE_BYTES, THUMBNAIL_BYTES = 20_000, 4_000


def report(
    title: str, action: Callable[[], object], prepare: Callable[[], object] | None = None
) -> None:
    """Print the time of `action`. With `prepare`, it is the median of several rounds."""
    postgres = psutil.Process(int(pid)) if (pid := os.environ.get("POSTGRES_PID")) else None

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), time.process_time() + (cpu_seconds(postgres) if postgres else 0)

    times = []
    for _ in range(ROUNDS if prepare else 1):
        if prepare:
            prepare()
        before = clocks()
        action()
        times.append([after - start for after, start in zip(clocks(), before, strict=True)])
    elapsed, busy = (median(column) for column in zip(*times, strict=True))
    print(f"{title:<72}{elapsed:>8.3f} s{busy:>9.3f} s CPU", flush=True)


def page_loader(path: str, expected: str) -> Callable[[], None]:
    """Return a function that loads a page as an admin, through all of Django but no socket."""
    from django.test import Client

    from accounts.users import ensure_user

    client = Client(SERVER_NAME="localhost")
    client.force_login(ensure_user("lead", admin=True), "django.contrib.auth.backends.ModelBackend")

    def load() -> None:
        if expected not in client.get(f"/projects/{SLUG}/{path}").text:
            raise RuntimeError(f"{path} has no {expected!r}.")

    load()
    return load


def time_dashboard() -> None:
    project = open_project(SLUG)
    from accounts.users import ensure_user
    from adjudication.stats.freshness import refresh
    from annotation.access import get_project_access
    from annotation.queue.answering import submit
    from annotation.queue.taking import take_next
    from annotation.stages.base import STAGES

    rng = random.Random(0)

    def answers_by(people: int) -> Callable[[], None]:
        team = [get_project_access(ensure_user(annotator(n)), SLUG) for n in range(people)]

        def add_answers() -> None:
            for number in range(NEW_ANSWERS):
                access = team[number % people]
                [assignment] = take_next(access, STAGES["annotate"])
                submit(assignment, five_boxes(rng, ["tiny"] * 5), seconds=30)

        return add_answers

    title = f"dashboard figures, {project.items.count():,} images"
    report(f"{title}, from nothing", lambda: refresh(project))
    for people in (2, 10):
        after = f"after {NEW_ANSWERS} answers by {people} people"
        report(f"{title}, {after}", lambda: refresh(project), answers_by(people))
    report(f"{title}, with nothing changed", lambda: refresh(project), lambda: None)
    report("the dashboard's page", page_loader("dashboard", "<svg"), lambda: None)


def time_image() -> None:
    open_site()
    from PIL import Image

    from accounts.users import ensure_user
    from annotation.access import get_project_access
    from annotation.images.items import add_items, store_image
    from annotation.models import Item
    from annotation.projects.configuration import create_project
    from annotation.projects.members import add_member
    from annotation.queue.answering import submit
    from annotation.queue.taking import take_next
    from annotation.stages.base import STAGES
    from twinread.images import prepare

    project = create_project(SLUG, "regions")
    Image.new("RGB", (2000, 1500), "white").save(file := BytesIO(), "PNG")
    add_items(project, [Item(image=store_image(prepare(file.getvalue())), name="page.png")])
    corners = [(n % 25 * 80, n // 25 * 36) for n in range(REGIONS)]
    regions = [{"box": [x, y, x + 70, y + 30], "text": f"word {x} {y}"} for x, y in corners]
    for user in map(ensure_user, map(annotator, range(2))):
        add_member(project, user, ["annotator"])
        [assignment] = take_next(get_project_access(user, SLUG), STAGES["annotate"])
        submit(assignment, {"regions": regions})
    load = page_loader(f"images/{project.items.get().key}", "word 1920 1404")
    report(f"an image's page, with two answers and gold of {REGIONS:,} regions", load, lambda: None)


def write_image_files() -> None:
    """Give each seeded image a file and a thumbnail of random bytes."""
    open_site()
    from django.core.files.storage import default_storage

    from annotation.models import Image

    for image in Image.objects.iterator():
        for name, size in ((image.path, IMAGE_BYTES), (image.thumbnail_path, THUMBNAIL_BYTES)):
            (path := Path(default_storage.path(name))).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.urandom(size))
    os.sync()


def time_backup(file: str, title: str) -> None:
    open_site(migrate=False)
    from twinread_site.backups.writing import back_up

    report(f"backup, {title}", lambda: back_up(Path(file), lambda done, total: None))


def time_restore(file: str, title: str) -> None:
    open_site(migrate=False)
    from twinread_site.backups.restoring import restore

    report(f"restore, {title}", lambda: restore(Path(file), lambda done, total: None))


STEPS: dict[str, Callable[..., None]] = {
    step.__name__: step
    for step in (time_dashboard, time_image, write_image_files, time_backup, time_restore)
}


def run(step: Callable[..., None], variables: dict[str, str], *arguments: object) -> None:
    command = [sys.executable, "-m", "benchmarks.lead_pages", "--step", step.__name__, *arguments]
    subprocess.run(list(map(str, command)), env=variables, cwd=ROOT, check=True)


def on_postgresql(machine: Machine, database: str, data: Path) -> dict[str, str]:
    url, pid = machine.url(database), machine.postgres.pid
    return environment(TWINREAD_DATA=data, DATABASE_URL=url, POSTGRES_PID=pid)


def dashboard(twinread: Twinread, scratch: Path, divisor: int) -> None:
    images, machine = 100_000 // divisor, twinread.machine
    seeded = twinread.seeded(Seed(images, finished=images * 9 // 10, labelled=True))
    with machine.copy_of(seeded) as database:
        run(time_dashboard, on_postgresql(machine, database, scratch / "dashboard"))


def restore(twinread: Twinread, scratch: Path, divisor: int) -> None:
    images, machine, file = 20_000 // divisor, twinread.machine, scratch / "backup.zip"
    title = f"{images:,} finished images and their files"
    original = on_postgresql(machine, twinread.seeded(Seed(images, finished=images)), scratch / "a")
    run(write_image_files, original)
    run(time_backup, original, file, f"{title}, PostgreSQL")
    with machine.copy_of("template0") as empty:
        run(
            time_restore, on_postgresql(machine, empty, scratch / "b"), file, f"{title}, PostgreSQL"
        )
    on_sqlite = environment(TWINREAD_DATA=scratch / "c")
    run(time_restore, on_sqlite, file, f"{title}, SQLite")
    run(time_backup, on_sqlite, file, f"{title}, SQLite")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="dashboard, restore or image; by default all")
    parser.add_argument("--quick", action="store_true", help="use a twentieth of the images")
    parser.add_argument("--work", type=Path, help="keep the seeded databases in this folder")
    parser.add_argument("--step", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        STEPS[options.step[0]](*options.step[1:])
        return
    known = {"image", "dashboard", "restore"}
    if not (rows := set(options.rows) or known) <= known:
        parser.error(f"The rows are {', '.join(sorted(known))}.")
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory()))
        scratch.chmod(0o755)  # PostgreSQL may run as another user.
        if "image" in rows:
            run(time_image, environment(TWINREAD_DATA=scratch / "image"))
        if chosen := [row for row in (dashboard, restore) if row.__name__ in rows]:
            machine = stack.enter_context(open_machine((options.work or scratch).absolute()))
            twinread = Twinread(machine, scratch / "seeding")
            for row in chosen:
                row(twinread, scratch, 20 if options.quick else 1)


if __name__ == "__main__":
    main()
