"""Time importing answers and exporting finished images, over HTTP in both products."""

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
from benchmarks.versus.twinread_server import Seed


def answers(bench: Bench, results: Results) -> None:
    """Time importing answers. Label Studio also imports tasks, so subtract its time for those."""
    images, label_studio_time = bench.size(10_000), []
    ours = [_time_import(bench, images)]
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
    ours += [_time_import(bench, images) for _ in range(bench.repeats(3) - 1)]
    seconds = _median(ours, results)
    if label_studio_time:
        results.faster(
            f"importing {2 * images:,} answers",
            seconds,
            label_studio_time[1] - label_studio_time[0],
            6,
        )


def export(bench: Bench, results: Results) -> None:
    images, label_studio_time = bench.size(10_000), None
    ours = [_time_export(bench, images)]
    if bench.label_studio:
        with bench.label_studio.serving(images, answered=True) as site:
            (lead := site.client("lead")).get("/api/projects/1/")
            files: list[bytes] = []
            label_studio_time = _once(
                site, lambda: files.append(lead.get(EXPORT)), "export", results
            )
        _expect(len(json.loads(files[0])), images)
        results.note(f"Label Studio wrote {len(files[0]) / 1e6:.1f} MB")
    ours += [_time_export(bench, images) for _ in range(bench.repeats(3) - 1)]
    seconds = _median(ours, results)
    if label_studio_time:
        results.faster(
            f"exporting {images:,} finished images as JSON", seconds, label_studio_time, 30
        )


def _time_import(bench: Bench, images: int) -> float:
    """Time the upload and import of two answers for each image."""
    with bench.twinread.serving(Seed(images), with_worker=True) as site:
        file = answers_for(bench, site.database)
        seconds = time_call(partial(site.import_answers, file))
        _expect(site.finished(), images)
    return seconds


def _time_export(bench: Bench, images: int) -> float:
    """Time freezing a new release, with its agreement and datasheet, and downloading it as JSON."""
    seed, files = Seed(images, finished=images, disputes=False), []
    with bench.twinread.serving(seed, with_worker=True) as site:
        seconds = time_call(lambda: files.append(site.export("1")))
    _expect(len(json.loads(files[0])["items"]), images)
    return seconds


def answers_for(bench: Bench, database: str, after: int = 0) -> Path:
    """Write two answers for each image that has none, but for the first `after` such images."""
    query = f"SELECT name FROM annotation_item WHERE state = 'new' ORDER BY id OFFSET {after}"
    write_answers(file := bench.scratch / "answers.jsonl", bench.machine.sql(query, database))
    return file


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


def _median(runs: list[float], results: Results) -> float:
    results.note(f"Twinread: {', '.join(map(duration, runs))}")
    return median(runs)


def _expect(count: int, wanted: int) -> None:
    if count != wanted:
        raise RuntimeError(f"There are {count:,}, and there should be {wanted:,}.")
