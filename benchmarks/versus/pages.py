"""The lead's pages: the server's time for the page itself, without its pictures."""

import time
from contextlib import ExitStack
from functools import partial
from statistics import median

from benchmarks.versus.answers import annotator
from benchmarks.versus.bench import Bench
from benchmarks.versus.client import Client
from benchmarks.versus.label_studio import FIRST_PAGE
from benchmarks.versus.report import Line, Results, duration
from benchmarks.versus.timing import Contender, time_call, time_in_rotation
from benchmarks.versus.twinread_server import SLUG, Seed

ROUNDS = 20
CHART = b"<svg"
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
        large = stack.enter_context(bench.twinread.serving(seed, with_worker=True))
        lead, step = large.browser("lead"), large.stepper(0, ["tiny"] * 5)
        while CHART not in lead.get(DASHBOARD):  # A worker computes the first figures.
            time.sleep(1)

        def dashboard_after_an_answer() -> float:
            step()
            return _load(lead, DASHBOARD, CHART)

        images = partial(_load, small.browser("lead"), IMAGES, b"thumbnail")
        contenders = {
            "images": Contender(images, small.process, 3),
            "dashboard (CPU includes a step)": Contender(dashboard_after_an_answer, large.process),
        }
        if bench.label_studio:
            label_studio = stack.enter_context(bench.label_studio.serving(few, answered=True))
            tasks = partial(_load, label_studio.client("lead"), FIRST_PAGE, b"annotators")
            contenders["Label Studio"] = Contender(tasks, label_studio.process)
        time_in_rotation(bench.machine, contenders, bench.repeats(ROUNDS))
        lists = {
            title: median(_load(lead, IMAGES + query, b"thumbnail") for _ in range(5))
            for title, query in LISTS.items()
        }
    for name, contender in contenders.items():
        results.note(f"{name}: {contender.describe()}")
    listed, dashboard, *other_times = (contender.median for contender in contenders.values())
    if other_times:
        results.faster(f"first page of the image list, {few:,} images", listed, other_times[0], 5)
        work = f"the dashboard, {many:,} images, against that list"
        results.faster(work, dashboard, other_times[0], 1)
    for title, seconds in lists.items():
        results.lines.append(Line(f"listing {title} in that project", duration(seconds)))


def _load(client: Client, path: str, expected: bytes) -> float:
    def load() -> None:
        if expected not in client.get(path):
            raise RuntimeError(f"{path} has no {expected!r}.")

    return time_call(load)
