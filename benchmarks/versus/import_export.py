"""Time importing answers and exporting finished images."""

import json
import random
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.versus.answers import annotator, five_boxes
from benchmarks.versus.bench import Bench
from benchmarks.versus.label_studio import EXPORT, Site, tasks
from benchmarks.versus.machine import cpu_seconds
from benchmarks.versus.report import Results, duration
from benchmarks.versus.timing import time_call
from benchmarks.versus.twinread_server import SLUG, Seed, Usage


def answers(bench: Bench, results: Results) -> None:
    """Time importing answers. Label Studio also imports tasks, so subtract its time for those."""
    images, label_studio_time = bench.size(10_000), []
    ours = [import_answers(bench, images)]
    if bench.label_studio:
        for answered in (False, True):
            with bench.label_studio.serving(0) as site:
                site.client("lead").get("/api/projects/1/")
                file = tasks(images, answered=answered)
                title = "with answers" if answered else "tasks alone"
                label_studio_time.append(
                    _once(site, partial(site.import_tasks, file), title, results)
                )
                _expect(site.answers(), 2 * images * answered)
    ours += [import_answers(bench, images) for _ in range(bench.repeats(3) - 1)]
    seconds = _median(ours, results)
    if label_studio_time:
        results.faster(
            f"importing {2 * images:,} answers",
            seconds,
            label_studio_time[1] - label_studio_time[0],
            10,
        )


def export(bench: Bench, results: Results) -> None:
    images, label_studio_time = bench.size(10_000), None
    ours = [export_json(bench, images)]
    if bench.label_studio:
        with bench.label_studio.serving(images, answered=True) as site:
            (lead := site.client("lead")).get("/api/projects/1/")
            files: list[bytes] = []
            label_studio_time = _once(
                site, lambda: files.append(lead.get(EXPORT)), "export", results
            )
        _expect(len(json.loads(files[0])), images)
        results.note(f"Label Studio wrote {len(files[0]) / 1e6:.1f} MB")
    ours += [export_json(bench, images) for _ in range(bench.repeats(3) - 1)]
    seconds = _median(ours, results)
    if label_studio_time:
        results.faster(
            f"exporting {images:,} finished images as JSON", seconds, label_studio_time, 30
        )


def import_answers(bench: Bench, images: int) -> Usage:
    """Import two answers for each image."""
    machine, file = bench.machine, bench.scratch / "answers.jsonl"
    with machine.copy_of(bench.twinread.seeded(Seed(images))) as database:
        write_answers(file, machine.sql("SELECT name FROM annotation_item ORDER BY id", database))
        usage = bench.twinread.command(database, "import", "answers", SLUG, file)
        _expect(machine.sql("SELECT count(*) FROM adjudication_comparison", database)[0], images)
    return usage


def export_json(bench: Bench, images: int) -> Usage:
    """Freeze a new release, with its agreement and datasheet, and write it as JSON."""
    seed = Seed(images, finished=images, disputes=False)
    file = bench.scratch / "export.json"
    file.unlink(missing_ok=True)
    with bench.machine.copy_of(bench.twinread.seeded(seed)) as database:
        arguments = ["release", SLUG, "1", "--format=gold-json", f"--out={file}"]
        usage = bench.twinread.command(database, *arguments)
    _expect(len(json.loads(file.read_bytes())["items"]), images)
    return usage


def write_answers(file: Path, names: list[str], boxes: int = 5) -> None:
    rng = random.Random(0)
    with file.open("w") as lines:
        for name in names:
            for person in rng.sample(range(10), 2):
                answer = {"regions": five_boxes(rng)["regions"][:boxes]}
                row = {"image": name, "annotator": annotator(person), "answer": answer}
                print(json.dumps(row), file=lines)


def _once(site: Site, work: Callable[[], object], title: str, results: Results) -> float:
    busy, seconds = cpu_seconds(site.process), time_call(work)
    cpu = duration(cpu_seconds(site.process) - busy)
    results.note(f"Label Studio, {title}: {duration(seconds)}; CPU {cpu} outside PostgreSQL")
    return seconds


def _median(runs: list[Usage], results: Results) -> float:
    results.note(
        f"Twinread: {', '.join(duration(run.seconds) for run in runs)}; "
        f"CPU {duration(median(run.cpu for run in runs))} outside PostgreSQL; "
        f"{duration(median(run.with_start for run in runs))} with the command's start"
    )
    return median(run.seconds for run in runs)


def _expect(count: int, wanted: int) -> None:
    if count != wanted:
        raise RuntimeError(f"There are {count:,}, and there should be {wanted:,}.")
