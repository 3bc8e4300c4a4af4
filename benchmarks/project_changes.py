"""Time a change of tolerances and the deletion of a project, and an annotator's longest wait.

    python -m benchmarks.project_changes [--images N] [--only sqlite|postgresql]

Two projects each have that many images with two simulated answers, and one of them is changed and
deleted. The annotator works in a third, in another process.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.lead_pages import on_postgresql
from benchmarks.sqlite_waits import THINKING_SECONDS, annotator_in, create
from benchmarks.versus.import_export import write_answers
from benchmarks.versus.machine import ROOT, environment, open_machine
from twinread_site.cli.site import open_site

COMMAND = [sys.executable, "-m", "benchmarks.project_changes"]
STRICTER = {"min_iou": 0.95, "edge_tolerance": 0}


def seed(images: int) -> None:
    from django.core.files.storage import default_storage
    from django.db import connection

    files = Path(default_storage.path(""))
    create("other", 5000, files)
    write_answers(answers := files.parent / "answers.jsonl", [f"{n}.jpg" for n in range(images)])
    for slug in ("kept", "signs"):
        create(slug, images, files)
        command = [sys.executable, "-m", "twinread_site", "import", "answers", slug, str(answers)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("VACUUM ANALYZE")  # As autovacuum would have.


def run_job(name: str) -> None:
    """Start a job on the project and run it here, as a worker would."""
    from annotation import jobs
    from annotation.projects.configuration import project_named
    from evaluation.project_deletion import start_deletion
    from study import tolerances

    project = project_named("signs")
    if name == "preview":
        job = tolerances.start_preview(project, STRICTER)
    elif name == "change":
        job = tolerances.start_change(project.jobs.get(type=tolerances.PREVIEW.name))
    else:
        job = start_deletion(project)
    started, cpu = time.perf_counter(), time.process_time()
    job = jobs.run(job.pk)
    if job.state == "failed":
        raise SystemExit(str(jobs.report_of(job)))
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"{name:<10}{seconds:>7.1f} s{cpu:>7.1f} s CPU  {jobs.report_of(job).summary}")


def measure(name: str, step: Callable[[], float]) -> None:
    waits = []
    with subprocess.Popen([*COMMAND, "--step", name]) as process:
        while process.poll() is None:
            waits.append(step())
            time.sleep(4 * THINKING_SECONDS)
    if process.returncode:
        raise SystemExit(f"The {name} failed.")
    print(f"{'':<10}longest of {len(waits)} waits: {max(waits) * 1000:.0f} ms", flush=True)


def measure_all() -> None:
    from django.db import connection

    from annotation.projects.configuration import project_named

    print(connection.display_name, flush=True)
    step = annotator_in(project_named("other"))
    step()
    for name in ("preview", "change", "delete"):
        measure(name, step)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000)
    parser.add_argument("--only", choices=["sqlite", "postgresql"], help="time one database")
    parser.add_argument("--step", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        open_site()
        steps = {"seed": lambda: seed(options.images), "measure": measure_all}
        steps.get(options.step, lambda: run_job(options.step))()
        return

    def run(variables: dict[str, str]) -> None:
        for step in ("seed", "measure"):
            command = [*COMMAND, f"--step={step}", f"--images={options.images}"]
            subprocess.run(command, env=variables, cwd=ROOT, check=True)

    with TemporaryDirectory() as folder:
        (scratch := Path(folder)).chmod(0o755)  # PostgreSQL may run as another user.
        if options.only != "postgresql":
            run(environment(TWINREAD_DATA=scratch / "a"))
        if options.only != "sqlite":
            with open_machine(scratch) as machine, machine.copy_of("template0") as database:
                run(on_postgresql(machine, database, scratch / "b"))


if __name__ == "__main__":
    main()
