"""Agreement among any number of people on the same images, as in a pilot."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from twinread.agreement._arrays import Floats, build_sample
from twinread.agreement._coefficients import divide
from twinread.agreement._encoding import Record
from twinread.agreement._statistics import Name, Statistics
from twinread.intervals import bootstrap, count_resamples
from twinread.kinds import Answer, Kind, Rules


def measure_panel(
    kind: Kind, rules: Rules, answers: Sequence[Sequence[Answer]], *, intervals: bool = True
) -> dict[str, Any]:
    """Return Krippendorff's `alpha`, `agreement` and the kind's ratios, from each image's answers.

    Every two answers to an image are compared. As in α's own definition, each such pair weighs
    1 / (m − 1) on an image with m answers, and an image with one answer is left out.
    """
    panels = [panel for panel in answers if len(panel) > 1]
    records, image_of, shares = [], [], []
    for index, panel in enumerate(panels):
        for a, b in combinations(panel, 2):
            records.append(Record.of(kind.compare(a, b, rules), ("a", "b")))
            image_of.append(index)
            shares.append(1 / (len(panel) - 1))
    names = ["agreement", "alpha", *kind.ratios]
    if not records:
        return {name: {"value": None, "n": 0} for name in names}
    images, scale, *_ = build_sample(kind, rules.taxonomy, records)
    statistics = Statistics(kind, scale, images)

    def figures(draws: Floats) -> dict[Name, Floats]:
        weights = draws[:, image_of] * shares
        results = statistics(weights)
        results["agreement"] = divide(weights @ images.agreed, weights.sum(axis=1))
        return {name: results[name] for name in names}

    unit_weights, bounds = np.ones(len(panels), np.int64), {}
    if intervals:
        bounds = bootstrap(figures, unit_weights, count_resamples(len(records)), statistics.width)
        bounds = statistics.widen(bounds, np.array([shares]), len(panels))
    report: dict[str, Any] = {}
    values = figures(unit_weights[None].astype(float))
    for name in names:
        value = values[name].item()
        report[name] = {"value": None if math.isnan(value) else value, "n": len(panels)}
        if name in bounds and not math.isnan(value):
            report[name] |= {
                "low": min(bounds[name][0], value),
                "high": max(bounds[name][1], value),
            }
    return report
