"""Scoring predictions against a benchmark. docs/methods/scoring.md defines every figure."""

from collections.abc import Collection, Sequence
from typing import Any

from twinread.formats.benchmark import Benchmark
from twinread.formats.predictions import Prediction
from twinread.scoring._benchmarks import read_benchmark, read_predictions
from twinread.scoring._conventions import (
    ConventionError,
    convert_replies,
    convert_reply,
    read_answer_box,
    read_region_boxes,
)
from twinread.scoring._marking import Mark, Marks, headline_of, mark, scorer_of
from twinread.scoring._report import DEFINITIONS, report

__all__ = [
    "DEFINITIONS",
    "Benchmark",
    "ConventionError",
    "Mark",
    "Marks",
    "Prediction",
    "convert_replies",
    "convert_reply",
    "headline_of",
    "mark",
    "read_answer_box",
    "read_benchmark",
    "read_predictions",
    "read_region_boxes",
    "report",
    "score",
    "scorer_of",
]


def score(
    benchmark: Benchmark,
    predictions: Sequence[Prediction],
    scorer: str = "",
    only: Collection[str] | None = None,
) -> dict[str, Any]:
    """Return the report that `twinread score --json` prints. The order of the input is irrelevant.

    The arguments and errors are those of `mark`.
    """
    return report(mark(benchmark, predictions, scorer, only))
