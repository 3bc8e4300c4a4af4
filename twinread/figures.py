"""A report's main figures with their titles, for pages, the command line and the datasheet."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from twinread.errors import Message
from twinread.kinds import Kind
from twinread.kinds.scorers import Metric


class Figure(NamedTuple):
    key: str
    title: str
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    reason: str = ""
    """The reason why there is no value."""
    heading: str = ""
    """What the figure measures, where several share a title."""

    @property
    def interval(self) -> str:
        return "" if self.low is None else f"{self.low:.3f} to {self.high:.3f}"


def agreement_figures(kind: Kind, report: Mapping[str, Any]) -> list[Figure]:
    titles = {
        "agreement_interval": Message("Agreement"),
        "marked_agreement": Message("Agreement where something was marked"),
        # In a frozen release without `label_kappa`, the κ of regions rates their labels alone.
        "kappa": Message("Label κ")
        if kind.has_units and "label_kappa" not in report
        else kind.kappa_title,
        **{key: ratio.title for key, ratio in kind.ratios.items()},
        "label_kappa": Message("Label κ"),
        "alpha": Message("Krippendorff’s α"),
        "ac1": Message("Gwet’s AC1"),
        "pabak": Message("PABAK"),
    }
    if report.get("max_answers", 2) > 2:
        titles["fleiss"] = Message("Fleiss’ κ")
        if not kind.has_units:
            titles["kappa"] = Message("Cohen’s κ, over all pairs")
    if weights := report.get("weights"):
        linear = weights == "linear"
        titles["kappa"] = (
            Message("κ, linear weights") if linear else Message("κ, quadratic weights")
        )
    return [
        Figure(key, title, **{k: v for k, v in report[key].items() if k in Figure._fields})
        for key, title in titles.items()
        if key != "label_kappa" or report.get(key, {}).get("value") is not None
    ]


def score_figures(metrics: Iterable[Metric], scores: Mapping[str, Any]) -> list[Figure]:
    """Pick figures from a score, or from one of its labels, categories or languages.

    A figure that a stored score does not have gets no value.
    """

    def find(key: str) -> Any:
        value: Any = scores
        for step in key.split("."):
            value = (value or {}).get(step)
        return value

    return [
        Figure(m.key, m.title, find(m.key), heading=m.heading, **find(f"intervals.{m.key}") or {})
        for m in metrics
    ]
