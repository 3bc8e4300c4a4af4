"""The corrections kind: pairs of a misspelt token and its correction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import zip_longest
from typing import Annotated, Literal, NotRequired

from pydantic import AfterValidator, ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from twinread.boxes import Box, Size, iou, mean_box, require_inside
from twinread.error_types import error_type_in
from twinread.errors import InputError, Message
from twinread.kinds.base import (
    MAX_PARTS,
    Answer,
    Comparison,
    Difference,
    Kind,
    Ratio,
    Rules,
    Scheme,
    Text,
    resolve_labels,
)
from twinread.kinds.corrections.scorer import CorrectionsScorer
from twinread.pairs import comparison_key, missing_from, split_pair
from twinread.taxonomy import Taxonomy
from twinread.text import fold, normalise, storable, tidy


@with_config(ConfigDict(extra="forbid"))
class Pair(TypedDict):
    wrong: Text
    correct: Text
    type: NotRequired[Text]
    type_source: NotRequired[Literal["rule"]]
    box: NotRequired[Box]


def _check_pair(pair: Pair) -> Pair:
    wrong, correct = tidy(pair["wrong"]), tidy(pair["correct"])
    if not wrong or not correct:
        raise ValueError(Message("A pair needs both the wrong text and its correction."))
    if wrong == correct:
        raise ValueError(Message("“%(text)s” is the same as its correction.", text=wrong))
    return pair


@with_config(ConfigDict(extra="forbid"))
class CorrectionsAnswer(TypedDict):
    pairs: Annotated[
        list[Annotated[Pair, AfterValidator(_check_pair)]], Field(max_length=MAX_PARTS)
    ]
    text: NotRequired[Annotated[str, Field(max_length=20_000), AfterValidator(storable)]]


class Corrections(Kind):
    name = "corrections"
    title = Message("Error-correction pairs")
    field = "pairs"
    schema = TypeAdapter(CorrectionsAnswer)
    scorers = (CorrectionsScorer,)
    default_taxonomy = "revico"
    relabelable = True
    has_oracle = True
    kappa_title = Message("Detection κ")
    rating_titles = {"clean": Message("No error"), "error": Message("Has an error")}
    ratios = {"pair_f1": Ratio("shared_pairs", "pairs", Message("Pair F1"))}
    causes = {"missed": Message("Missed error"), "correction": Message("Correction")}
    table_columns = ("wrong", "correct")

    def clean(self, raw: object, taxonomy: Taxonomy | None, size: Size) -> Answer:
        answer = super().clean(raw, taxonomy, size)
        return answer | {"text": answer["text"].strip()} if "text" in answer else answer

    def fit(self, part: Pair, taxonomy: Taxonomy | None, size: Size) -> Pair:
        if normalise(part["wrong"]) == normalise(part["correct"]):
            raise InputError(
                Message(
                    "“%(text)s” differs from its correction only in curly and straight quotation "
                    "marks, which count as the same.",
                    text=part["wrong"],
                )
            )
        part = part | {"wrong": part["wrong"].strip(), "correct": part["correct"].strip()}
        if "box" in part:
            require_inside(part["box"], size)
        if "type" in part:
            return part | {"type": resolve_labels([part["type"]], taxonomy)[0]}
        return part

    def compare(self, a: Answer, b: Answer, rules: Rules) -> Comparison:
        first, second = _group_pairs(a), _group_pairs(b)
        shared = sorted(first.keys() & second.keys())
        common: Answer = {"pairs": [_merge(first[key] + second[key], rules) for key in shared]}
        if texts := [text for answer in (a, b) if (text := answer.get("text", "").strip())]:
            common["text"] = max(texts)
        return Comparison(
            common=common,
            differences=list(_differences(first, second, rules)),
            marked=bool(first or second),
            ratings=[(("error" if first else "clean",), ("error" if second else "clean",))],
            counts={"pairs": len(first) + len(second), "shared_pairs": 2 * len(shared)},
        )

    def scheme(self, taxonomy: Taxonomy | None) -> Scheme:
        return Scheme(("clean", "error"), exclusive=True)

    def labels_of(self, part: Pair) -> Sequence[str]:
        return [part["type"]] if "type" in part else []

    def relabel(self, part: Pair, labels: Sequence[str]) -> Pair:
        if len(labels) != 1:
            raise InputError(Message("A pair has exactly one type."))
        pair = part | {"type": labels[0]}
        pair.pop("type_source", None)
        return pair

    def describe(self, part: Pair) -> str:
        return f"{part['wrong']} → {part['correct']}"

    def missing_from(self, text: str, gold: Answer) -> list[str]:
        return missing_from(text, [(pair["wrong"], pair["correct"]) for pair in gold["pairs"]])


_Spellings = dict[tuple[str, str], list[Pair]]


def _group_pairs(answer: Answer) -> _Spellings:
    """Split an answer's pairs into single tokens, and group them by their `comparison_key`."""
    spellings: _Spellings = defaultdict(list)
    for pair in answer["pairs"]:
        for wrong, correct in split_pair(pair["wrong"], pair["correct"]):
            spellings[comparison_key(wrong, correct)].append(
                pair | {"wrong": wrong.strip(), "correct": correct.strip()}
            )
    return dict(spellings)


def _differences(first: _Spellings, second: _Spellings, rules: Rules) -> Iterator[Difference]:
    """Yield the pairs that only one annotator has, matched up if the wrong token is the same."""
    sides: dict[str, tuple[list[Pair], list[Pair]]] = defaultdict(lambda: ([], []))
    for key in sorted(first.keys() ^ second.keys()):
        sides[fold(key[0])][key in second].append(_merge(first.get(key) or second[key], rules))
    for only_a, only_b in sides.values():
        for a, b in zip_longest(only_a, only_b):
            yield Difference(("correction" if a and b else "missed",), a, b)


def _merge(spellings: list[Pair], rules: Rules) -> Pair:
    merged = Pair(
        wrong=max(pair["wrong"] for pair in spellings),
        correct=max(pair["correct"] for pair in spellings),
    )
    chosen = {pair["type"] for pair in spellings if "type" in pair and "type_source" not in pair}
    if len(chosen) == 1:
        merged["type"] = chosen.pop()
    elif rules.taxonomy and (
        label := error_type_in(rules.taxonomy, merged["wrong"], merged["correct"])
    ):
        merged["type"], merged["type_source"] = label, "rule"
    if boxes := sorted(pair["box"] for pair in spellings if "box" in pair):
        merged["box"] = reduce(lambda a, b: mean_box(a, b) if iou(a, b) > 0 else b, boxes)
    return merged
