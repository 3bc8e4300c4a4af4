"""Scores for image labels: how often the whole set is right, and the mean F1 over labels."""

import re
from contextlib import suppress
from functools import cached_property

from twinread.errors import InputError, Message
from twinread.kinds.parsing import as_text, get_field, read_parts
from twinread.kinds.scorers import (
    Case,
    Marked,
    Metric,
    Scorer,
    Sides,
    Tally,
    count_hits,
    retrieval_metrics,
)
from twinread.replies import answer_text, json_values
from twinread.text import fold

_NAMES = ("labels", "label", "answer")
_SEPARATOR = re.compile(r"[,;，、\n]")
_PADDING = " \t\r\"'`*.。"


class LabelsScorer(Scorer[set[str]]):
    name = "labels"
    title = Message("Labels")
    headline, label_headline = "accuracy", "f1"
    metrics = (
        Metric("accuracy", Message("Accuracy"), {"right": 1}, {"images": 1}, main=True),
        retrieval_metrics()[-1]._replace(key="macro_f1", title=Message("Macro F1"), macro=True),
    )
    label_metrics = tuple(metric._replace(main=True) for metric in retrieval_metrics())
    label_totals = ("tp", "fp", "fn")
    example = '{"labels": ["low-contrast"]}'

    def read_answer(self, answer: object, case: Case) -> set[str] | None:
        single = get_field(answer, *_NAMES)
        typed = read_parts([single] if isinstance(single, str) else answer, as_text, _NAMES)
        return None if typed is None else {self._id(label) for label in typed if label.strip()}

    def read_reply(self, reply: str, case: Case) -> set[str] | None:
        for value in json_values(reply):
            if (labels := self.read_answer(value, case)) is not None:
                return labels
        # Accept plain text only if it is nothing but labels, since "not mirrored" names one too.
        text = answer_text(reply)
        for pieces in ([text], _SEPARATOR.split(text)):
            named = {self._resolve(piece.strip(_PADDING)) for piece in pieces if piece.strip()}
            if named and None not in named:
                return {label for label in named if label}
        return None

    def tally(self, case: Case, predicted: set[str] | None, reply: str | None) -> Tally:
        gold, guessed = (
            {self._id(label) for label in case.item.answer["labels"]},
            predicted or set(),
        )
        labelled = {
            label: count_hits(
                "", label in gold and label in guessed, label in guessed, label in gold
            )
            for label in sorted(gold | guessed)
            if self.taxonomy is None or self._resolve(label)
        }
        return Tally(
            {
                "images": 1,
                "right": predicted == gold,
                **{
                    f"{k}:{label}": n
                    for label, counts in labelled.items()
                    for k, n in counts.items()
                },
            },
            [([label], counts) for label, counts in labelled.items() if self._resolve(label)],
        )

    def sides(self, case: Case, predicted: set[str] | None, reply: str | None) -> Sides:
        gold, guessed = (
            {self._id(label) for label in case.item.answer["labels"]},
            predicted or set(),
        )
        return (
            [Marked("", label in guessed, [label]) for label in sorted(gold)],
            [Marked("", label in gold, [label]) for label in sorted(guessed)],
        )

    def _id(self, typed: str) -> str:
        return self._resolve(typed) or fold(typed)

    def _resolve(self, typed: str) -> str | None:
        if self.taxonomy:
            with suppress(InputError):
                return self.taxonomy.resolve(typed)
        return self._gold_labels.get(fold(typed))

    @cached_property
    def _gold_labels(self) -> dict[str, str]:
        labels = {label for item in self.items for label in item.answer["labels"]}
        return {fold(label): label for label in sorted(labels)}
