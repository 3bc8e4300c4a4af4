"""Annotators, languages and labels whose 95% interval lies wholly below that of the rest."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from twinread.agreement import Record
from twinread.intervals import wilson

MIN_IMAGES = 20


class Shortfall(NamedTuple):
    name: str
    value: float
    rest: float


def weak_annotators(records: Sequence[Record]) -> list[Shortfall]:
    """Compare each annotator with the other images in their languages, since one may be harder."""
    everybody = _outcomes_by_language(records)
    theirs = defaultdict(list)
    for record in records:
        for name in record.raters:
            theirs[name].append(record)
    found = []
    for name, own in theirs.items():
        by_language = _outcomes_by_language(own)
        outcomes = sum(by_language.values(), Counter[bool]())
        pool = sum((everybody[language] for language in by_language), Counter[bool]())
        found += _below(name, outcomes, pool - outcomes)
    return _worst_first(found)


def weak_languages(records: Sequence[Record]) -> list[Shortfall]:
    by_language = _outcomes_by_language(records)
    pool = sum(by_language.values(), Counter[bool]())
    return _worst_first(
        [found for tag, own in by_language.items() for found in _below(tag, own, pool - own)]
    )


def weak_labels(report: Mapping[str, Any]) -> list[Shortfall]:
    """Return the labels whose κ is clearly below the project's. Rare labels are skipped."""
    whole = report.get("label_kappa", report["kappa"])  # The κ of regions rates their text too.
    return _worst_first(
        [
            Shortfall(label, kappa["value"], whole["value"])
            for label, figures in report["by_label"].items()
            if figures["both"] + figures["one"] >= MIN_IMAGES
            and (kappa := figures["kappa"]).get("high") is not None
            and whole.get("low") is not None
            and kappa["high"] < whole["low"]
        ]
    )


def _outcomes_by_language(records: Sequence[Record]) -> dict[str, Counter[bool]]:
    outcomes: dict[str, Counter[bool]] = defaultdict(Counter)
    for record in records:
        outcomes[record.language][record.agreed] += record.times
    return outcomes


def _below(name: str, own: Counter[bool], rest: Counter[bool]) -> list[Shortfall]:
    if min(own.total(), rest.total()) < MIN_IMAGES:
        return []
    if wilson(own[True], own.total())[1] >= wilson(rest[True], rest.total())[0]:
        return []
    return [Shortfall(name, own[True] / own.total(), rest[True] / rest.total())]


def _worst_first(found: list[Shortfall]) -> list[Shortfall]:
    return sorted(found, key=lambda one: (one.value, one.name))
