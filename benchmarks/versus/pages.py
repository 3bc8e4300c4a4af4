"""The lead's pages: the server's time for the page itself, without its pictures."""

from contextlib import ExitStack
from functools import partial
from statistics import median

from benchmarks.versus.answers import annotator
from benchmarks.versus.bench import Bench
from benchmarks.versus.client import Client
from benchmarks.versus.label_studio import FIRST_PAGE
from benchmarks.versus.machine import peak_megabytes
from benchmarks.versus.ours import SLUG, Seed
from benchmarks.versus.report import Line, Results, duration
from benchmarks.versus.timing import Contender, race, seconds_of

ROUNDS = 20
IMAGES, DASHBOARD = f"/projects/{SLUG}/images", f"/projects/{SLUG}/dashboard"
LISTS = {
    "all images": "",
    "the images that two annotators shared": f"?annotator={annotator(1)}&partner={annotator(2)}",
    "the images in a cell of the confusion matrix": "?cell=tiny&cell=tiny",
}


def pages(bench: Bench, results: Results) -> None:
    few, many = bench.size(10_000), bench.size(100_000)
    with ExitStack() as stack:
        small = stack.enter_context(bench.twinread.serving(Seed(few, finished=few)))
        seed = Seed(many, finished=many * 9 // 10, labelled=True)
        large = stack.enter_context(bench.twinread.serving(seed))
        lead, step = large.browser("lead"), large.stepper(0, ["tiny"] * 5)
        adding_up = _load(lead, f"{DASHBOARD}?fresh", b"<svg")
        peak = max(peak_megabytes(worker.pid) for worker in large.process.children())

        def dashboard_after_an_answer() -> float:
            step()
            return _load(lead, DASHBOARD, b"<svg")

        images = partial(_load, small.browser("lead"), IMAGES, b"thumbnail")
        contenders = {
            "images": Contender(images, small.process, 3),
            "dashboard (CPU includes a step)": Contender(dashboard_after_an_answer, large.process),
        }
        if bench.label_studio:
            rival = stack.enter_context(bench.label_studio.serving(few, answered=True))
            tasks = partial(_load, rival.client("lead"), FIRST_PAGE, b"annotators")
            contenders["Label Studio"] = Contender(tasks, rival.process)
        race(bench.machine, contenders, bench.repeats(ROUNDS))
        lists = {
            title: median(_load(lead, IMAGES + query, b"thumbnail") for _ in range(5))
            for title, query in LISTS.items()
        }
    for name, one in contenders.items():
        results.note(f"{name}: {one.describe()}")
    listed, dashboard, *theirs = (one.median for one in contenders.values())
    if theirs:
        results.faster(f"first page of the image list, {few:,} images", listed, theirs[0], 5)
        work = f"the dashboard, {many:,} images, from kept figures, beside that list"
        results.faster(work, dashboard, theirs[0], 1)
    found = f"{duration(adding_up)}, {peak:.0f} MB"
    results.lines.append(Line("adding up those figures and intervals again (once)", found))
    for title, seconds in lists.items():
        results.lines.append(Line(f"listing {title} in that project", duration(seconds)))


def _load(client: Client, path: str, expected: bytes) -> float:
    def load() -> None:
        if expected not in client.get(path):
            raise RuntimeError(f"{path} has no {expected!r}.")

    return seconds_of(load)
