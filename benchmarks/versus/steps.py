"""One step at a time: taking the next image and submitting five boxes with text."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack

from benchmarks.versus import floor, label_studio, ours
from benchmarks.versus.bench import Bench
from benchmarks.versus.ours import Seed
from benchmarks.versus.report import Results
from benchmarks.versus.timing import WARMING_ROUNDS, Contender, race, seconds_of

Site = ours.Site | label_studio.Site | floor.Site
ROUNDS, TURNS = 20, 5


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
            results.faster(title, times[name], times["Label Studio"], 10)
        results.within(title, times[name], "the floor", times["the floor"], 2)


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
    """Late, the first annotator has to pass over the images that only they have answered."""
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
    """Two annotators alternate, so that every other step is an image's second answer.

    A sample is the mean of such a pair: the median of single steps would fall between two kinds.
    """
    contenders, rounds = {}, bench.repeats(ROUNDS)
    for name, site in sites.items():
        stepper = site.stepper
        if name == in_one_request and isinstance(site, ours.Site):
            stepper = site.workspace_stepper
        turns = 1 if isinstance(site, label_studio.Site) else TURNS
        contenders[name] = Contender(_pair(stepper(0), stepper(1)), site.process, turns)
    before = {name: _progress(site) for name, site in sites.items()}
    race(bench.machine, contenders, rounds)
    for name, one in contenders.items():
        results.note(f"{name}: {one.describe(works_a_sample=2)}")
        pairs, (answers, finished) = (rounds + WARMING_ROUNDS) * one.turns, before[name]
        if (found := _progress(sites[name])) != (answers + 2 * pairs, finished + pairs):
            raise RuntimeError(f"{name} went from {before[name]} to {found} in {pairs} pairs.")
    return {name: one.median for name, one in contenders.items()}


def _pair(first: Callable[[], None], second: Callable[[], None]) -> Callable[[], float]:
    return lambda: (seconds_of(first) + seconds_of(second)) / 2


def _progress(site: Site) -> tuple[int, int]:
    """Answers, and images with two of them."""
    answers = site.answers()
    return answers, answers // 2 if isinstance(site, floor.Site) else site.finished()
