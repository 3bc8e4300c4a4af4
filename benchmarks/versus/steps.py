"""Time single steps. A step takes the next image and submits five boxes with text."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack

from benchmarks.versus import floor, label_studio, twinread_server
from benchmarks.versus.bench import Bench
from benchmarks.versus.report import Results
from benchmarks.versus.timing import WARM_UP_ROUNDS, Contender, time_call, time_in_rotation
from benchmarks.versus.twinread_server import Seed

Site = twinread_server.Site | label_studio.Site | floor.Site
ROUNDS, SAMPLES_PER_ROUND = 20, 5


def step(bench: Bench, results: Results) -> None:
    images = bench.size(10_000)
    work = f"a step, {images:,} images"
    with ExitStack() as stack:
        twinread = stack.enter_context(bench.twinread.serving(Seed(images)))
        workspace = "Twinread's workspace"
        sites: dict[str, Site] = {"Twinread": twinread}
        sites[workspace] = stack.enter_context(bench.twinread.serving(Seed(images)))
        sites["the floor"] = stack.enter_context(floor.serving(bench.machine))
        if bench.label_studio:
            sites["Label Studio"] = stack.enter_context(bench.label_studio.serving(images))
        times = _time(bench, results, sites, in_one_request=workspace)
    for name, title in (("Twinread", work), (workspace, "the same in the workspace's one request")):
        if bench.label_studio:
            results.faster(title, times[name], times["Label Studio"], 15)
        results.within(title, times[name], "the floor", times["the floor"], 1.5)


def large(bench: Bench, results: Results) -> None:
    images = bench.size(100_000)
    with ExitStack() as stack:
        sites: dict[str, Site] = {}
        sites["Twinread"] = stack.enter_context(bench.twinread.serving(Seed(images)))
        if bench.label_studio:
            sites["Label Studio"] = stack.enter_context(bench.label_studio.serving(images))
        times = _time(bench, results, sites)
    if bench.label_studio:
        results.faster(f"a step, {images:,} images", times["Twinread"], times["Label Studio"], 20)


def million(bench: Bench, results: Results) -> None:
    """Time a step at a million images, also where annotator 0 must skip images they answered."""
    few, images = bench.size(10_000), bench.size(1_000_000)
    small = f"at {few:,}"
    seeds = {
        small: Seed(few),
        f"a step, {images:,} images": Seed(images),
        "the same with 85% finished and one annotator 5% ahead": Seed(
            images, finished=images * 85 // 100, ahead=images // 20
        ),
    }
    for seed in seeds.values():
        bench.twinread.seeded(seed)
    with ExitStack() as stack:
        sites = {name: stack.enter_context(bench.twinread.serving(s)) for name, s in seeds.items()}
        times = _time(bench, results, sites)
    for name in list(seeds)[1:]:
        results.within(name, times[name], f"itself {small}:", times[small], 1.3)


def _time(
    bench: Bench, results: Results, sites: Mapping[str, Site], in_one_request: str = ""
) -> dict[str, float]:
    """Return the median time of a step on each site.

    Two annotators alternate, so every other step is an image's second answer, which costs more.
    Each sample is therefore the mean of a pair of steps.
    """
    contenders, rounds = {}, bench.repeats(ROUNDS)
    for name, site in sites.items():
        stepper = site.stepper
        if name == in_one_request and isinstance(site, twinread_server.Site):
            stepper = site.workspace_stepper
        samples_per_round = 1 if isinstance(site, label_studio.Site) else SAMPLES_PER_ROUND
        contenders[name] = Contender(_pair(stepper(0), stepper(1)), site.process, samples_per_round)
    before = {name: _progress(site) for name, site in sites.items()}
    time_in_rotation(bench.machine, contenders, rounds)
    for name, contender in contenders.items():
        results.note(f"{name}: {contender.describe(steps_per_sample=2)}")
        pairs = (rounds + WARM_UP_ROUNDS) * contender.samples_per_round
        answers, finished = before[name]
        if (progress := _progress(sites[name])) != (answers + 2 * pairs, finished + pairs):
            raise RuntimeError(f"{name} went from {before[name]} to {progress} in {pairs} pairs.")
    return {name: contender.median for name, contender in contenders.items()}


def _pair(first: Callable[[], None], second: Callable[[], None]) -> Callable[[], float]:
    return lambda: (time_call(first) + time_call(second)) / 2


def _progress(site: Site) -> tuple[int, int]:
    """Count the answers, and the images that have two."""
    answers = site.answers()
    return answers, answers // 2 if isinstance(site, floor.Site) else site.finished()
