"""Marking: comparing each prediction with the gold of its case."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from twinread.errors import InputError, Message, Problem
from twinread.formats.benchmark import Benchmark
from twinread.formats.predictions import Prediction
from twinread.intervals import Floats
from twinread.kinds.scorers import Case, Counts, Metric, Scorer, Sides, Tally


class Mark(NamedTuple):
    """The result for one case."""

    case: Case
    state: Literal["parsed", "unparsed", "missing"]
    predicted: object
    """The prediction as the scorer parsed it, or None."""
    reply: str | None
    tally: Tally


@dataclass(frozen=True)
class Marks:
    """A mark for every case. An item's cases are adjacent."""

    benchmark: Benchmark
    scorer: Scorer[Any]
    marks: Sequence[Mark]

    def __iter__(self) -> Iterator[Mark]:
        return iter(self.marks)

    def is_right(self, mark: Mark) -> bool:
        """Return whether the case gets full marks in the headline metric."""
        return not _has_error(headline_of(self.scorer), mark.tally.counts)

    def labels_lost(self, mark: Mark) -> set[str]:
        """Return the labels in whose headline metric the case does not get full marks."""
        metric = headline_of(self.scorer, of_labels=True)
        lost = (labels for labels, counts in mark.tally.labelled if _has_error(metric, counts))
        return {label for labels in lost for label in labels}

    def terms(self, metric: Metric) -> Floats:
        """Return each image's numerator and denominator for a metric, sorted by image id.

        The metric must be a plain ratio (`Metric.is_ratio`).
        """
        rows = {id_: n for n, id_ in enumerate(sorted({mark.case.item.id for mark in self}))}
        terms = np.zeros((len(rows), 2))
        case_terms = np.reshape([_terms(metric, mark.tally.counts) for mark in self], (-1, 2))
        np.add.at(terms, [rows[mark.case.item.id] for mark in self], case_terms)
        return terms

    def sides(self, mark: Mark) -> Sides:
        return self.scorer.sides(mark.case, mark.predicted, mark.reply)


def mark(
    benchmark: Benchmark,
    predictions: Sequence[Prediction],
    scorer: str = "",
    only: Collection[str] | None = None,
) -> Marks:
    """Mark the predictions. Without a `scorer`, the ids choose one. `only` limits the cases.

    Raises `InputError` for unknown or repeated ids, and for parsed answers of the wrong shape.
    """
    predictions = [p for p in predictions if p.id not in benchmark.unscored_ids]
    chosen = choose_scorer(benchmark, predictions, scorer)
    cases = {case.id: case for case in chosen.cases()}
    if only is not None:
        left_out = cases.keys() - set(only)
        cases = {id_: case for id_, case in cases.items() if id_ not in left_out}
        predictions = [p for p in predictions if p.id not in left_out]
    return Marks(benchmark, chosen, list(_marks(chosen, cases, predictions)))


def scorer_of(benchmark: Benchmark, name: str) -> Scorer[Any]:
    for scorer in benchmark.kind.scorers:
        if scorer.name == name:
            return scorer(benchmark.items, benchmark.taxonomy)
    raise InputError(Message("This benchmark is not scored by “%(name)s”.", name=name))


def headline_of(scorer: Scorer[Any] | type[Scorer[Any]], *, of_labels: bool = False) -> Metric:
    if of_labels:
        return next(m for m in scorer.label_metrics if m.key == scorer.label_headline)
    return next(m for m in scorer.metrics if m.key == scorer.headline)


def _terms(metric: Metric, counts: Counts) -> tuple[float, float]:
    numerator = sum(weight * counts.get(name, 0) for name, weight in metric.numerator.items())
    return numerator, sum(
        weight * counts.get(name, 0) for name, weight in metric.denominator.items()
    )


def _has_error(metric: Metric, counts: Counts) -> bool:
    numerator, denominator = _terms(metric, counts)
    return numerator < denominator


def choose_scorer(
    benchmark: Benchmark, predictions: Sequence[Prediction], name: str = ""
) -> Scorer[Any]:
    """Return the named scorer, or else the first that has cases and recognises the most ids."""
    if name:
        return scorer_of(benchmark, name)
    ids = {prediction.id for prediction in predictions}
    scorers = [scorer(benchmark.items, benchmark.taxonomy) for scorer in benchmark.kind.scorers]
    return max(
        (scorer for scorer in scorers if any(scorer.cases())),
        key=lambda scorer: sum(case.id in ids for case in scorer.cases()),
    )


def _marks(
    scorer: Scorer[Any], cases: dict[str, Case], predictions: Sequence[Prediction]
) -> Iterator[Mark]:
    by_id: dict[str, Prediction] = {}
    answers, problems = {}, []
    for prediction in predictions:
        id_, cause = prediction.id, None
        if id_ not in cases:
            cause = Message("The id “%(id)s” is unknown: the benchmark does not ask it.", id=id_)
        elif id_ in by_id:
            cause = Message("The id “%(id)s” is repeated.", id=id_)
        elif prediction.answer is not None:
            try:
                answers[id_] = scorer.read_answer(prediction.answer, cases[id_])
            except InputError as error:
                problems += error.at(prediction.where or id_).problems
                continue
            if answers[id_] is None:
                cause = Message(
                    "The answer for “%(id)s” must look like %(example)s. A model’s raw reply "
                    "belongs under “prediction”.",
                    id=id_,
                    example=scorer.example,
                )
        by_id[id_] = prediction
        if cause:
            problems.append(Problem(prediction.where, cause))
    if problems:
        raise InputError(*problems)

    for id_, case in cases.items():
        predicted, reply = answers.get(id_), by_id[id_].reply if id_ in by_id else None
        if predicted is None and reply is not None:
            predicted = scorer.read_reply(reply, case)
        tally = scorer.tally(case, predicted, reply)
        if predicted is not None:
            yield Mark(case, "parsed", predicted, reply, tally)
        else:
            yield Mark(case, "missing" if reply is None else "unparsed", None, reply, tally)
