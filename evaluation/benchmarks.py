"""Loading a frozen release, to run models on it and to score them."""

import json
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

from django.core.files.storage import default_storage

from annotation.models import Image, Project
from exports.models import Release
from exports.release_index import ReleaseIndex, is_large
from twinread.formats.release import BENCHMARK, CHECKSUMS
from twinread.kinds import kind_named
from twinread.kinds.regions.questions import QuestionsScorer
from twinread.scoring import Benchmark
from twinread.strategies import STRATEGIES, Strategy
from twinread.taxonomy import Taxonomy


def benchmark_of(release: Release, case_ids: Collection[str] | None = None) -> Benchmark:
    """Return a release's benchmark, limited to `case_ids` if they are given."""
    benchmark = _load_benchmark(release.folder)
    if case_ids is None:
        return benchmark
    wanted = set(case_ids)
    items = (
        item._replace(questions=[q for q in item.questions if q.id in wanted])
        for item in benchmark.items
    )
    return replace(benchmark, items=[item for item in items if item.questions or item.id in wanted])


def benchmark_with(release: Release, case_ids: Collection[str]) -> Benchmark:
    """Return a benchmark that has at least these cases. A large release's index gives only them."""
    if is_large(release) and (index := ReleaseIndex(release)).exists():
        return index.benchmark_with(case_ids)
    return benchmark_of(release)


def benchmark_without_items(release: Release) -> Benchmark:
    """Return a release's benchmark without its items, from its facts. No file is read."""
    facts = release.facts
    return Benchmark(
        kind_named(facts["kind"]),
        [],
        Taxonomy.read(facts["taxonomy"]) if facts["taxonomy"] else None,
        unit=facts["protocol"].get("unit", Project.Unit.ANY),
        has_ignored_regions=bool(facts["counts"].get("ignored_regions")),
    )


def strategies_of(release: Release) -> list[Strategy]:
    """Return the strategies that fit a release, from its facts. A run's job checks the items."""
    benchmark = benchmark_without_items(release)
    questions = release.facts["counts"].get("questions", {})
    return [
        strategy
        for strategy in STRATEGIES.values()
        # Only the strategy for questions looks at the items to see whether it fits.
        if (
            questions.get("released")
            if strategy.scorer is QuestionsScorer
            else strategy.fits(benchmark)
        )
    ]


def images_of(release: Release) -> dict[str, Image]:
    """Return a release's images by item key. Only their hashes and paths are sure to be set."""
    with default_storage.open(f"{release.folder}/{CHECKSUMS}") as file:
        checksums = [line.split() for line in file.read().decode().splitlines()]
    images = {
        path.stem: Image(sha256=sha256, extension=path.suffix.removeprefix("."))
        for sha256, name in checksums
        if (path := PurePosixPath(name)).parent.name == "images"
    }
    # A withheld image is not in the release, but is in storage: erasing it withdraws the release.
    if withheld := {item.id for item in benchmark_of(release).items} - images.keys():
        items = release.project.items.select_related("image").iterator()
        images |= {item.key: item.image for item in items if item.key in withheld}
    return images


@lru_cache(maxsize=4)
def _load_benchmark(folder: str) -> Benchmark:
    with default_storage.open(f"{folder}/{BENCHMARK}") as file:
        return Benchmark.read(json.load(file))
