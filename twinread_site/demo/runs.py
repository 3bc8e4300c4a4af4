"""Simulated model runs for the demo: each release's gold, with random mistakes."""

from collections.abc import Iterator
from random import Random

from annotation.models import Project
from evaluation.benchmarks import benchmark_of
from evaluation.uploads import add_run
from twinread.scoring import Benchmark, Prediction
from twinread.strategies import Strategy, strategies_for
from twinread_site.demo.mistakes import ADD_MISTAKES

MISTAKE_RATES = {"Simulated large": 0.15, "Simulated medium": 0.3, "Simulated small": 0.75}


def add_runs(project: Project) -> None:
    for release in project.releases.frozen().order_by("pk"):
        benchmark = benchmark_of(release)
        for index, strategy in enumerate(strategies_for(benchmark)[:2]):
            for title, rate in MISTAKE_RATES.items():
                predictions = _simulate(benchmark, strategy, title, rate * 0.8**index)
                add_run(release, list(predictions), None, title=title, strategy=strategy.name)


def _simulate(
    benchmark: Benchmark, strategy: Strategy, title: str, rate: float
) -> Iterator[Prediction]:
    """Yield predictions. Each case has its own seed, so it gets the same one in every release."""
    kind = benchmark.kind
    for case in strategy.scorer(benchmark.items, benchmark.taxonomy).cases():
        asked = [q for q in case.item.questions if q.id == case.id]
        regions = [{"box": q.box, "text": q.answer, "labels": list(q.labels)} for q in asked]
        truth = {kind.field: regions} if asked else dict(case.item.answer)
        random = Random(f"{title} {strategy.name} {case.id}")
        yield Prediction(case.id, ADD_MISTAKES[kind.name](truth, case.item.size, rate, random))
