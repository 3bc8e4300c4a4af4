"""ReViCo's four scores, as its Appendix E defines them."""

from collections.abc import Iterator, Set

from twinread.error_types import error_type_in
from twinread.errors import Message
from twinread.kinds.parsing import as_text, get_field, parts_in_reply, read_parts
from twinread.kinds.scorers import (
    Case,
    Counts,
    Item,
    Marked,
    Metric,
    Scorer,
    Sides,
    Tally,
    count_hits,
    recall_metric,
    retrieval_metrics,
)
from twinread.pairs import TextPair, comparison_keys
from twinread.replies import answer_text
from twinread.taxonomy import preset
from twinread.text import bare

_LEVELS = {
    "image_detection.": Message("Image detection"),
    "token_detection.": Message("Token detection"),
    "image_correction.": Message("Image correction"),
    "token_correction.": Message("Token correction"),
    "token_correction_on_errors.": Message("Token correction, erroneous images only"),
}
_IMAGE_LEVELS = ("image_detection.", "image_correction.")
_TOKEN_LEVELS = ("token_detection.", "token_correction.")
_VERSIONS = ("", "published.")

_LISTS = ("pairs", "errors", "corrections", "answer")
_WRONG = ("wrong", "error", "incorrect", "original", "typo", "错误", "错字")
_CORRECT = ("correct", "correction", "corrected", "right", "正确", "正字")
_NO_ERROR = {"none", "noerror", "noerrors", "无", "无错误", "没有错误"}


def _metrics() -> Iterator[Metric]:
    for version in _VERSIONS:
        for level, heading in _LEVELS.items():
            yield from retrieval_metrics(prefix := version + level, heading)
            if level in _IMAGE_LEVELS:
                right = {f"{prefix}tp": 1, f"{prefix}tn": 1}
                every = right | {f"{prefix}fp": 1, f"{prefix}fn": 1}
                yield Metric(f"{prefix}accuracy", Message("Accuracy"), right, every, heading)


class CorrectionsScorer(Scorer[list[TextPair]]):
    name = "corrections"
    title = Message("Corrections")
    headline, label_headline = "token_correction.f1", "token_correction.recall"
    metrics = tuple(_metrics())
    totals = tuple(
        version + level + count
        for version in _VERSIONS
        for level in _LEVELS
        for count in ("tp", "fp", "fn", *(["tn"] if level in _IMAGE_LEVELS else []))
    )
    label_metrics = tuple(recall_metric(level, _LEVELS[level]) for level in _TOKEN_LEVELS)
    label_totals = tuple(level + count for level in _TOKEN_LEVELS for count in ("tp", "fn"))
    example = '{"pairs": [{"wrong": "teh", "correct": "the"}]}'

    def read_answer(self, answer: object, case: Case) -> list[TextPair] | None:
        return _without_blanks(read_parts(answer, _pair, _LISTS))

    def read_reply(self, reply: str, case: Case) -> list[TextPair] | None:
        return parse_pairs(reply)

    def tally(self, case: Case, predicted: list[TextPair] | None, reply: str | None) -> Tally:
        pairs = [(pair["wrong"], pair["correct"]) for pair in case.item.answer["pairs"]]
        gold, guessed = comparison_keys(pairs), comparison_keys(predicted or [])
        lowered = [{(w.lower(), c.lower()) for w, c in side} for side in (predicted or [], pairs)]
        published = {f"published.{name}": count for name, count in count_pairs(*lowered).items()}
        detected = {wrong.lower() for wrong, _ in guessed}
        return Tally(
            {**count_pairs(guessed, gold), **published},
            [
                (
                    [label],
                    count_hits("token_detection.", seen := pair[0].lower() in detected, seen, 1)
                    | count_hits("token_correction.", pair in guessed, pair in guessed, 1),
                )
                for pair, label in self._types(case.item).items()
                if label
            ],
        )

    def sides(self, case: Case, predicted: list[TextPair] | None, reply: str | None) -> Sides:
        types, guessed = self._types(case.item), comparison_keys(predicted or [])
        gold = []
        for pair in case.item.answer["pairs"]:
            keys = comparison_keys([both := (pair["wrong"], pair["correct"])])
            labels = sorted({label for key in keys if (label := types[key])})
            gold.append(Marked(" → ".join(both), keys <= guessed, labels, pair.get("box")))
        return gold, [
            Marked(" → ".join(p), comparison_keys([p]) <= set(types)) for p in predicted or []
        ]

    def _types(self, item: Item) -> dict[TextPair, str | None]:
        taxonomy = self.taxonomy or preset("revico")
        return {
            key: pair.get("type") or error_type_in(taxonomy, *key)
            for pair in item.answer["pairs"]
            for key in sorted(comparison_keys([(pair["wrong"], pair["correct"])]))
        }


def parse_pairs(reply: str, *, strict: bool = False) -> list[TextPair] | None:
    """Return the pairs in a raw reply as it spells them, or None if it cannot be parsed.

    A malformed pair is skipped, unless `strict`.
    """
    pairs = _without_blanks(parts_in_reply(reply, _pair, _LISTS, strict=strict))
    return [] if pairs is None and bare(answer_text(reply)) in _NO_ERROR else pairs


def count_pairs(predicted: Set[TextPair], gold: Set[TextPair]) -> Counts:
    """Return one image's counts, from pairs that are already normalised for comparison."""
    detected, wrong = {w.lower() for w, _ in predicted}, {w.lower() for w, _ in gold}
    flagged, erroneous = bool(predicted), bool(gold)
    corrected, clean = erroneous and predicted == gold, not (flagged or erroneous)
    tokens = len(predicted & gold), len(predicted), len(gold)
    return {
        **count_hits("image_detection.", flagged and erroneous, flagged, erroneous),
        "image_detection.tn": clean,
        **count_hits("token_detection.", len(detected & wrong), len(detected), len(wrong)),
        "image_correction.tp": corrected,
        "image_correction.fp": flagged and not erroneous,
        "image_correction.fn": erroneous and not corrected,
        "image_correction.tn": clean,
        **count_hits("token_correction.", *tokens),
        **(count_hits("token_correction_on_errors.", *tokens) if erroneous else {}),
    }


def _pair(value: object) -> TextPair | None:
    if isinstance(value, dict):
        value = [get_field(value, *_WRONG), get_field(value, *_CORRECT)]
    if not isinstance(value, list | tuple) or len(value) != 2:
        return None
    wrong, correct = map(as_text, value)
    return None if wrong is None or correct is None else (wrong, correct)


def _without_blanks(pairs: list[TextPair] | None) -> list[TextPair] | None:
    """Remove the blank pair that some models give for a clean image."""
    return pairs and [pair for pair in pairs if "".join(pair).strip()]
