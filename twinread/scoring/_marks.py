"""Setting each prediction against its case."""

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
    case: Case
    state: Literal["parsed", "unparsed", "missing"]
    predicted: object
    """As the scorer read it, where it was parsed."""
    reply: str | None
    tally: Tally


@dataclass(frozen=True)
class Marks:
    """A mark for every case, an item's cases together."""

    benchmark: Benchmark
    scorer: Scorer[Any]
    marks: Sequence[Mark]

    def __iter__(self) -> Iterator[Mark]:
        return iter(self.marks)

    def is_right(self, mark: Mark) -> bool:
        """Whether the case loses nothing in the headline figure."""
        return not _loses(headline_of(self.scorer), mark.tally.counts)

    def labels_lost(self, mark: Mark) -> set[str]:
        """The labels in whose headline figure the case loses something."""
        metric = headline_of(self.scorer, of_labels=True)
        lost = (labels for labels, counts in mark.tally.labelled if _loses(metric, counts))
        return {label for labels in lost for label in labels}

    def terms(self, metric: Metric) -> Floats:
        """What each image adds above and below a metric's line, in the order of the images' ids.

        The metric must be a plain ratio (`Metric.is_ratio`).
        """
        rows = {id_: n for n, id_ in enumerate(sorted({mark.case.item.id for mark in self}))}
        terms = np.zeros((len(rows), 2))
        own = np.reshape([_terms(metric, mark.tally.counts) for mark in self], (-1, 2))
        np.add.at(terms, [rows[mark.case.item.id] for mark in self], own)
        return terms

    def sides(self, mark: Mark) -> Sides:
        return self.scorer.sides(mark.case, mark.predicted, mark.reply)


def mark(
    benchmark: Benchmark,
    predictions: Sequence[Prediction],
    scorer: str = "",
    only: Collection[str] | None = None,
) -> Marks:
    """Without a `scorer`'s name, the ids decide. With `only`, all other cases are left out.

    Raises `InputError` for unknown or repeated ids, and for parsed answers of another shape.
    """
    chosen = scorer_of(benchmark, scorer) if scorer else _likeliest(benchmark, predictions)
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
    above = sum(weight * counts.get(name, 0) for name, weight in metric.numerator.items())
    return above, sum(weight * counts.get(name, 0) for name, weight in metric.denominator.items())


def _loses(metric: Metric, counts: Counts) -> bool:
    above, below = _terms(metric, counts)
    return above < below


def _likeliest(benchmark: Benchmark, predictions: Sequence[Prediction]) -> Scorer[Any]:
    """Of the kind's scorers that have cases here, the first that knows most of the ids."""
    ids = {prediction.id for prediction in predictions}
    scorers = [scorer(benchmark.items, benchmark.taxonomy) for scorer in benchmark.kind.scorers]
    return max(
        (scorer for scorer in scorers if any(scorer.cases())),
        key=lambda scorer: sum(case.id in ids for case in scorer.cases()),
    )


def _marks(
    scorer: Scorer[Any], cases: dict[str, Case], predictions: Sequence[Prediction]
) -> Iterator[Mark]:
    given: dict[str, Prediction] = {}
    answers, problems = {}, []
    for prediction in predictions:
        id_, cause = prediction.id, None
        if id_ not in cases:
            cause = Message("The id “%(id)s” is unknown: the benchmark does not ask it.", id=id_)
        elif id_ in given:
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
        given[id_] = prediction
        if cause:
            problems.append(Problem(prediction.where, cause))
    if problems:
        raise InputError(*problems)

    for id_, case in cases.items():
        predicted, reply = answers.get(id_), given[id_].reply if id_ in given else None
        if predicted is None and reply is not None:
            predicted = scorer.read_reply(reply, case)
        tally = scorer.tally(case, predicted, reply)
        if predicted is not None:
            yield Mark(case, "parsed", predicted, reply, tally)
        else:
            yield Mark(case, "missing" if reply is None else "unparsed", None, reply, tally)
