"""Many annotators at once, each on a connection of their own and without pauses."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from http.client import HTTPException
from itertools import cycle
from statistics import median, quantiles
from typing import NamedTuple

from benchmarks.versus import floor
from benchmarks.versus.bench import Bench
from benchmarks.versus.client import RefusedError
from benchmarks.versus.import_export import answers_for
from benchmarks.versus.report import Line, Results, duration, verdict
from benchmarks.versus.steps import Site
from benchmarks.versus.timing import time_call
from benchmarks.versus.twinread_server import SLUG, Seed

PAUSE_SECONDS = 0.02


class Burst(NamedTuple):
    times: list[float]
    errors: list[str]
    seconds: float

    @property
    def rate(self) -> float:
        return len(self.times) / self.seconds


def crowd(bench: Bench, results: Results) -> None:
    images, people = 10_000, 16
    with ExitStack() as stack:
        sites: dict[str, Site] = {}
        sites["Twinread"] = stack.enter_context(bench.twinread.serving(Seed(images)))
        sites["the floor"] = stack.enter_context(floor.serving(bench.machine))
        if bench.label_studio:
            sites["Label Studio"] = stack.enter_context(bench.label_studio.serving(images))
        steppers = {name: list(map(site.stepper, range(people))) for name, site in sites.items()}
        bursts = {name: [_burst(steps, 2)] for name, steps in steppers.items()}  # To warm up.
        for _ in range(bench.repeats(3)):
            for name, steps in steppers.items():
                bursts[name].append(_burst(steps, 10 if name == "Label Studio" else 5))
        rates = {name: median(burst.rate for burst in bursts[name][1:]) for name in sites}
        for name, site in sites.items():
            results.note(f"{name}: {_describe(bursts[name], site)}")
    work, rate = f"{people} annotators without pauses", rates.pop("Twinread")
    faultless = not any(burst.errors for burst in bursts["Twinread"])
    for name, other_rate in reversed(rates.items()):
        line = Line(
            work, f"{rate:.0f} steps/s", f"{name} {other_rate:.1f}", f"{rate / other_rate:.2f}×"
        )
        if name == "Label Studio":
            line = line._replace(target="10×", holds=verdict(faultless and rate >= 10 * other_rate))
        results.lines.append(line)


def rush(bench: Bench, results: Results) -> None:
    people = 200
    with bench.twinread.serving(Seed(10_000, people=people)) as site:
        burst = _burst(list(map(site.stepper, range(people))), bench.repeats(20))
        results.note(f"Twinread: {_describe([burst], site)}")
        holds = not burst.errors and site.answers() == len(burst.times)
    summary = f"{len(burst.errors)} errors in {len(burst.times):,} steps, {burst.rate:.0f} steps/s"
    results.lines.append(Line(f"{people} at once", summary, "", "", "no error", verdict(holds)))


def busy_lead(bench: Bench, results: Results) -> None:
    """Time steps while a lead imports, releases and reloads the dashboard, and while none does."""
    images = bench.size(40_000)
    with bench.twinread.serving(Seed(images, finished=images // 4), with_worker=True) as site:
        file, browser = answers_for(bench, site.database, images // 2), site.browser("lead")
        steps = cycle([site.stepper(0), site.stepper(1)])

        def time_steps(work: Callable[[], object]) -> list[float]:
            times = []
            with ThreadPoolExecutor(1) as pool:
                doing = pool.submit(work)
                while not doing.done():
                    times.append(time_call(next(steps)))
                    time.sleep(PAUSE_SECONDS)
                doing.result()
            return times

        def lead() -> None:
            with ThreadPoolExecutor(1) as pool:
                jobs = pool.submit(lambda: (site.import_answers(file), site.export("1")))
                while not jobs.done():
                    browser.get(f"/projects/{SLUG}/dashboard")
                    time.sleep(1)
                jobs.result()

        time_steps(partial(time.sleep, 2))  # To warm up.
        quiet, busy = time_steps(partial(time.sleep, bench.repeats(20))), time_steps(lead)
    slow = []
    for name, times in (("quiet", quiet), ("busy", busy)):
        slow.append(quantiles(times, n=100)[-1])
        results.note(f"{name}: {len(times)} steps, median {duration(median(times))}")
    work = "a step's 99th percentile while a lead imports, releases and reloads the dashboard"
    results.within(work, slow[1], "quiet", slow[0], 3)


def _burst(steppers: Sequence[Callable[[], None]], seconds: float) -> Burst:
    """Start steps for `seconds`, and measure until the last one has ended."""
    times, errors, started = [], [], time.perf_counter()

    def annotate(step: Callable[[], None]) -> None:
        while time.perf_counter() < started + seconds:
            try:
                times.append(time_call(step))
            except (RefusedError, HTTPException, OSError) as error:
                errors.append(repr(error))

    with ThreadPoolExecutor(len(steppers)) as pool:
        list(pool.map(annotate, steppers))
    return Burst(times, errors, time.perf_counter() - started)


def _describe(bursts: Sequence[Burst], site: Site) -> str:
    times = [seconds for burst in bursts for seconds in burst.times]
    errors = [error for burst in bursts for error in burst.errors]
    return (
        f"{', '.join(f'{burst.rate:.1f}' for burst in bursts)} steps/s; a step's median "
        f"{duration(median(times))} and 99th percentile {duration(quantiles(times, n=100)[-1])}; "
        f"{len(times):,} acknowledged, {site.answers():,} stored, {len(errors)} errors "
        f"{''.join(errors[:1])}"
    ).strip()
