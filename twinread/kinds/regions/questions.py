"""Scoring grounded questions: whether the reply contains the answer, and how well its box fits."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

from twinread.boxes import Box, iou, to_scale
from twinread.errors import Message
from twinread.kinds.parsing import as_text, get_field
from twinread.kinds.regions.readings import (
    Reading,
    box_warnings,
    count_box_faults,
    tagged_readings,
    to_box,
    to_reading,
)
from twinread.kinds.scorers import Case, Counts, Marked, Metric, Question, Scorer, Sides, Tally
from twinread.replies import answer_text, json_values
from twinread.text import bare, contains_whole_words, fold

_IGNORED_BY_ADVSPOT = re.compile("[^a-z0-9\u4e00-\u9fa5]+")
_ADVSPOT_BLANK = "<empty>"
_FOUR_WHOLE_NUMBERS = re.compile(r"(?<!\d)" + r"\s*+,\s*+".join([r"(\d++)"] * 4))


def _mean(key: str, title: str, over: str = "questions") -> Metric:
    return Metric(key, title, {key: 1}, {over: 1}, main=True)


class _Converted(Reading):
    """A parsed answer whose raw reply gives the box in some other convention."""


class QuestionsScorer(Scorer[Reading]):
    name = "questions"
    title = Message("Questions")
    headline = label_headline = "accuracy"
    metrics = label_metrics = (
        _mean("accuracy", Message("Accuracy")),
        _mean("exact_match", Message("Exact match")),
        _mean("mean_iou", Message("Mean IoU"), over="boxes"),
        _mean("published.accuracy", Message("Accuracy"), over="published.questions"),
        _mean("published.mean_iou", Message("Mean IoU"), over="published.questions"),
    )
    example = '{"text": "OPEN", "box": [40, 12, 220, 64]}'

    def cases(self) -> Iterator[Case]:
        return (Case(question.id, item) for item in self.items for question in item.questions)

    def read_answer(self, answer: object, case: Case) -> Reading | None:
        if (text := as_text(answer)) is not None:
            return Reading(text, None)
        if (regions := get_field(answer, "regions")) == []:
            return Reading("", None)
        reading = to_reading(_unwrap(regions or answer), case.item.size)
        return _Converted(*reading) if reading and get_field(answer, "converted_from") else reading

    def read_reply(self, reply: str, case: Case) -> Reading | None:
        if reading := _parse_structured(reply):
            return reading
        return prose if (prose := _parse_prose(reply)).box else None

    def tally(self, case: Case, predicted: Reading | None, reply: str | None) -> Tally:
        question = self._questions[case.id]
        gold = to_scale(question.box, case.item.size)
        reading = predicted or parse_reading(reply or "")
        answers, has_box = _answers(question), not question.boxless
        is_right = any(contains(reading.text, answer) for answer in answers)
        is_exact = any(equals(reading.text, answer) for answer in answers)
        counts = {
            "questions": 1,
            "boxes": has_box,
            "accuracy": is_right,
            "exact_match": is_exact,
            "short_inside": is_right and not is_exact and _is_short(question.answer),
            "mean_iou": iou(reading.box, gold) if has_box and reading.box else 0,
            **count_box_faults([predicted] if has_box and predicted else []),
        }
        advspot_reading = reading if reply is None else _parse_like_advspot(reply)
        if isinstance(predicted, _Converted) and _ADVSPOT_BLANK not in (reply or ""):
            advspot_reading = advspot_reading._replace(box=predicted.box)
        published = {
            "published.questions": 1,
            "published.accuracy": any(
                _advspot_accepts(advspot_reading.text, answer) for answer in answers
            ),
            "published.mean_iou": iou(_round_box(advspot_reading.box), _round_box(gold))
            if has_box and advspot_reading.box
            else 0,
        }
        # AdvSpot's script counts a question in a category once for each label that it has there.
        labelled = [([label], published) for label in dict.fromkeys(question.labels)]
        return Tally({**counts, **published}, [(question.labels, counts), *labelled])

    def sides(self, case: Case, predicted: Reading | None, reply: str | None) -> Sides:
        question, reading = self._questions[case.id], predicted or parse_reading(reply or "")
        right = any(contains(reading.text, answer) for answer in _answers(question))
        guessed = [reading.marked(right, case.item.size)] if reading.text or reading.box else []
        box = None if question.boxless else question.box
        return [Marked(question.answer, right, question.labels, box)], guessed

    def gold_boxes(self, case: Case) -> list[Box]:
        question = self._questions[case.id]
        return [] if question.boxless else [question.box]

    def warnings(self, totals: Counts) -> Iterator[Message]:
        if short := int(totals.get("short_inside", 0)):
            yield Message(
                "Very short answers that were found inside a longer reply: %(count)s. That can "
                "be chance, so compare accuracy with exact match.",
                count=short,
            )
        if boxless := int(totals.get("questions", 0) - totals.get("boxes", 0)):
            yield Message(
                "Questions whose gold has no box, which mean IoU leaves out: %(count)s.",
                count=boxless,
            )
        yield from box_warnings(totals)

    @cached_property
    def _questions(self) -> dict[str, Question]:
        return {question.id: question for item in self.items for question in item.questions}


def parse_reading(reply: str) -> Reading:
    """Return a reply's text field and box, or else all its text and any box in it."""
    return _parse_structured(reply) or _parse_prose(reply)


def contains(text: str, answer: str) -> bool:
    """Return whether the answer is in the text as whole words, which is what accuracy counts."""
    return contains_whole_words(text, answer) if bare(answer) else contains_letters(text, answer)


def contains_letters(text: str, answer: str) -> bool:
    """Apply ArmorOCR's equation 16. Symbols count only in an answer that has nothing else."""
    form = bare if bare(answer) else fold
    return bool(form(answer)) and form(answer) in form(text)


def equals(text: str, answer: str) -> bool:
    form = bare if bare(answer) else fold
    return bool(form(answer)) and form(answer) == form(text)


def _answers(question: Question) -> tuple[str, ...]:
    return question.answer, *question.also_accepted


def _parse_prose(reply: str) -> Reading:
    return Reading(answer_text(reply), _last_box(reply))


def _parse_structured(reply: str) -> Reading | None:
    if readings := tagged_readings(reply):
        return readings[-1]
    for value in json_values(reply):
        if reading := to_reading(_unwrap(value)):
            return reading if reading.box else reading._replace(box=_last_box(reply))
    return None


def _last_box(reply: str) -> Box | None:
    return next(filter(None, (to_box(_unwrap(value)) for value in json_values(reply))), None)


def _unwrap(value: object) -> object:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _is_short(answer: str) -> bool:
    """Return whether it has at most two letters or digits, or one Chinese character."""
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in bare(answer)) <= 2


def _parse_like_advspot(reply: str) -> Reading:
    if _ADVSPOT_BLANK in reply:
        return Reading("", None)
    match = _FOUR_WHOLE_NUMBERS.search(reply)
    return Reading(reply, [min(float(edge), 1e9) for edge in match.groups()] if match else None)


def _advspot_accepts(text: str, answer: str) -> bool:
    text, answer = (_IGNORED_BY_ADVSPOT.sub("", side.lower()) for side in (text, answer))
    return bool(answer) and answer in text


def _round_box(box: Box) -> Box:
    return [round(edge) for edge in box]
