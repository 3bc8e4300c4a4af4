"""Measure each job's peak memory, at one size and at ten times that size."""

import shutil

from benchmarks.versus.bench import Bench
from benchmarks.versus.import_export import answers_for, write_answers
from benchmarks.versus.photos import write_photos
from benchmarks.versus.report import Line, Results, verdict
from benchmarks.versus.twinread_server import SLUG, Seed, Usage
from tests.support.endpoint import ScriptedEndpoint, question

MAX_RATIO = 1.5
SMALL = 416, 128
"""Just large enough for an answer's first box."""


def memory(bench: Bench, results: Results) -> None:
    for jobs, images in ((_without_files, bench.size(10_000)), (_with_files, bench.size(500))):
        small, large = jobs(bench, images), jobs(bench, 10 * images)
        for job in small:
            before, after = small[job].megabytes, large[job].megabytes
            results.note(f"{job}: {1024 * (after - before) / (9 * images):.2f} kB more an image")
            work, ratio = f"memory of {job}, {10 * images:,} images", after / before
            cells = f"{after:.0f} MB", f"itself at {images:,}: {before:.0f} MB", f"{ratio:.2f}×"
            results.lines.append(
                Line(work, *cells, f"within {MAX_RATIO}×", verdict(ratio <= MAX_RATIO))
            )


def _without_files(bench: Bench, images: int) -> dict[str, Usage]:
    twinread, out = bench.twinread, bench.scratch / f"{images}.json"
    with bench.machine.copy_of(twinread.seeded(Seed(images))) as database:
        file = answers_for(bench, database)
        imported = twinread.command(database, "import", "answers", SLUG, file)
    finished = twinread.seeded(Seed(images, finished=images, disputes=False))
    with bench.machine.copy_of(finished) as database:
        arguments = "release", SLUG, "1", "--format=gold-json", f"--out={out}"
        released = twinread.command(database, *arguments)
    return {"importing answers": imported, "a release as JSON": released}


def _with_files(bench: Bench, images: int) -> dict[str, Usage]:
    """Measure the jobs that need image files, with one box an image and a scripted model."""
    (folder := bench.scratch / "jobs").mkdir()
    write_photos(photos := folder / "photos", images, SMALL)
    write_answers(folder / "answers.jsonl", [file.name for file in photos.iterdir()], boxes=1)
    reply = question("What does the topmost sign say?")
    with (
        bench.machine.copy_of(bench.twinread.seeded(Seed(0))) as database,
        ScriptedEndpoint(lambda request: reply) as endpoint,
    ):

        def run(*arguments: object) -> Usage:
            return bench.twinread.command(database, *arguments)

        usages = {"importing images": run("import", "images", SLUG, photos)}
        run("import", "answers", SLUG, folder / "answers.jsonl")
        run("model", "add", "scripted", f"--url={endpoint.url}", "--model=scripted")
        usages["a release as a zip"] = run("release", SLUG, "1", f"--out={folder / '1.zip'}")
        usages["a model's run"] = run("run", SLUG, "1", "--model=scripted")
        usages["drafting"] = run("draft", SLUG, "--model=scripted")
        usages["a backup"] = run("backup", folder / "backup.zip")
    shutil.rmtree(folder)
    return usages
