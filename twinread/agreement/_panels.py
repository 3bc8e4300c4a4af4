"""Agreement among any number of people on the same images, as in a pilot or a file."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from twinread.agreement._arrays import Sample, build_sample
from twinread.agreement._encoding import EncodedRecords, Record
from twinread.agreement._figures import Json, PanelFigures
from twinread.agreement._pairings import Panels
from twinread.agreement._report import (
    MAX_PAIRS_WITH_INTERVALS,
    confusion,
    describe_pairs,
    group_rows,
    with_notes,
)
from twinread.agreement._statistics import Statistics
from twinread.agreement._weights import Weights
from twinread.errors import InputError, Message
from twinread.intervals import Interval, bootstrap, count_resamples
from twinread.kinds import Answer, Kind, Rules

MAX_PAIRS_OF_ANSWERS = 50_000_000
MAX_COMPARISONS = 2_000_000
"""The limit on the distinct pairs of answers, each of which is compared."""


def measure_panel(
    kind: Kind, rules: Rules, answers: Sequence[Sequence[Answer]], *, intervals: bool = True
) -> dict[str, Any]:
    """Return Krippendorff's `alpha`, `agreement` and the kind's ratios, from each image's answers.

    Every two answers to an image are compared. As in α's own definition, each such pair weighs
    1 / (m − 1) on an image with m answers, and an image with one answer is left out.
    """
    keys = {"agreement": "agreement_interval", "alpha": "alpha"} | {r: r for r in kind.ratios}
    flat, ratings = list[Answer](), []
    for panel in (panel for panel in answers if len(panel) > 1):
        ratings.append(dict(enumerate(range(len(flat), len(flat) + len(panel)))))
        flat += panel
    if not ratings:
        return {name: {"value": None, "n": 0} for name in keys}
    panels, sample = _compare(kind, rules, ratings, flat.__getitem__)
    statistics = Statistics(kind, sample.scale, sample.images, panels=panels)
    once, bounds = np.ones(panels.images, np.int64), {}
    if intervals:
        bounds = bootstrap(statistics, once, count_resamples(len(panels.pair_of)), statistics.width)
        bounds = statistics.widen(bounds, once[None].astype(float), panels.images)
    report: dict[str, Any] = {}
    values = statistics(once[None].astype(float))
    for name, key in keys.items():
        value = values[key].item()
        report[name] = {"value": None if math.isnan(value) else value, "n": panels.images}
        if key in bounds and not math.isnan(value):
            report[name] |= {"low": min(bounds[key][0], value), "high": max(bounds[key][1], value)}
    return report


def measure_raters(
    kind: Kind,
    rules: Rules,
    images: Sequence[tuple[str, Mapping[str, int]]],
    load: Callable[[int], Answer],
    weights: Weights | None = None,
) -> Json:
    """Return `measure`'s report for images with two or more answers each.

    An image is its language, and each annotator's answer as a number for `load`.
    """
    annotators = sorted({name for _, answers in images for name in answers})
    numbers = {name: number for number, name in enumerate(annotators)}

    def measure_some(language: str | None) -> tuple[PanelFigures, Panels, Sample]:
        chosen = (answers for tag, answers in images if language in (None, tag))
        ratings = [{numbers[name]: key for name, key in answers.items()} for answers in chosen]
        panels, sample = _compare(kind, rules, ratings, load)
        if weights:
            sample = sample._replace(scale=weights.applied_to(kind, sample.scale))
        return PanelFigures(kind, sample.scale, sample.images, panels), panels, sample

    overall, panels, sample = measure_some(None)
    by_pair = panels.comparisons_by_pair()
    intervals: list[Interval | None] = [None] * len(panels.pairs)
    if len(panels.pairs) <= MAX_PAIRS_WITH_INTERVALS:
        intervals = []
        for rows in group_rows(panels.pair_of):
            used, times = np.unique(panels.comparison_of[rows], return_counts=True)
            shared = replace(sample.images.take(used), times=times)
            intervals.append(overall.pair_interval(shared))
    languages = sorted({language for language, _ in images})
    report = overall.headline() | {
        "annotators": len(annotators),
        "max_answers": int(panels.sizes.max()),
        "by_pair": describe_pairs(
            kind,
            sample._replace(annotators=annotators),
            panels.pairs,
            (by_pair, type(by_pair)(by_pair.shape)),
            intervals,
        ),
        "by_label": overall.by_label(),
        "by_language": {
            language: (measure_some(language)[0] if languages[1:] else overall).headline()
            for language in languages
        },
        "confusion": confusion(sample, overall.uses),
    }
    return with_notes(report, overall, sample.scale)


def _compare(
    kind: Kind, rules: Rules, ratings: Sequence[Mapping[int, int]], load: Callable[[int], Answer]
) -> tuple[Panels, Sample]:
    """Compare the answers that occur together. `ratings` has each image's answers by rater."""
    sizes = [len(answers) for answers in ratings]
    _require_at_most(sum(size * (size - 1) // 2 for size in sizes), MAX_PAIRS_OF_ANSWERS)
    flat = np.array([pair for answers in ratings for pair in sorted(answers.items())], np.int64)
    keys, answer_of = np.unique(flat[:, 1], return_inverse=True)
    panels = Panels(sizes, flat[:, 0], answer_of)
    _require_at_most(len(panels.compared), MAX_COMPARISONS)
    cached, counts = lru_cache(max(sizes) + 256)(load), np.bincount(panels.comparison_of)
    records = (
        replace(Record.of(kind.compare(cached(a), cached(b), rules), ("a", "b")), times=times)
        for (a, b), times in zip(keys[panels.compared].tolist(), counts.tolist(), strict=True)
    )
    encoded = EncodedRecords.of(kind, records)
    return panels, build_sample(kind, rules.taxonomy, encoded, merge=False)


def _require_at_most(pairs: int, maximum: int) -> None:
    if pairs > maximum:
        raise InputError(
            Message(
                "There are %(count)s pairs of answers to compare, and the limit is %(most)s. "
                "Measure fewer images at a time.",
                count=f"{pairs:,}",
                most=f"{maximum:,}",
            )
        )
