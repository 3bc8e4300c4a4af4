"""Checks on a question that need neither its image nor a model."""

import re
from collections.abc import Iterable
from enum import StrEnum
from itertools import groupby

from twinread.errors import InputError, Message
from twinread.text import bare, fold, storable, tokens

MAX_QUESTION = 500
_VERY_SHORT = 3

_NUMBER = r"\d++(?:\.\d++)?+"
_COORDINATES = re.compile(
    rf"""
      (?<![\d.]) {_NUMBER} (?: \s?[,;、]\s? {_NUMBER} ){{3}}    # 40, 12, 220, 64
    | [(\[] \s? {_NUMBER} (?: [,;、\s]+ {_NUMBER} )+ \s? [)\]]  # (40, 12)
    | (?<![a-z]) [xy] _? (?: [012] | min | max )? \s?[=:≈]\s? \d
    | \d \s? (?: px | pixels? ) (?![a-z]) | \d \s? 个? 像素
    | (?: coordinates? | 坐标 | 座標 ) \D{{0,12}} \d
    | bounding.box | (?<![a-z]) bbox | 边界框 | 邊界框 | 包围框 | 检测框
    """,
    re.VERBOSE,
)


class QuestionWarning(StrEnum):
    """Something for a reviewer to look at. The value is a stable code."""

    HOLDS_ANSWER = "holds-answer"
    HOLDS_COORDINATES = "holds-coordinates"
    REPEATS_ANOTHER = "repeats-another"
    LEADS_ELSEWHERE = "leads-elsewhere"
    GUESSABLE = "guessable"
    UNCHECKED = "unchecked"

    @property
    def message(self) -> Message:
        return _MESSAGES[self]


_MESSAGES = {
    QuestionWarning.HOLDS_ANSWER: Message("The question holds its own answer."),
    QuestionWarning.HOLDS_COORDINATES: Message("The question mentions coordinates."),
    QuestionWarning.REPEATS_ANOTHER: Message("The question repeats another on this image."),
    QuestionWarning.LEADS_ELSEWHERE: Message("The question did not lead a model to this region."),
    QuestionWarning.GUESSABLE: Message("A model answered the question without seeing the image."),
    QuestionWarning.UNCHECKED: Message("A check by a model could not be made."),
}


def clean_question(question: str) -> str:
    """Return the question on one line. Raises InputError if it is too long, empty or unstorable."""
    question = " ".join(question.split())
    if len(question) > MAX_QUESTION:
        raise InputError(Message("A question has at most %(most)s characters.", most=MAX_QUESTION))
    if not bare(question):
        raise InputError(Message("A question needs some words."))
    try:
        return storable(question)
    except ValueError as error:
        raise InputError(error.args[0]) from None


def check_question(question: str, answer: str, others: Iterable[str] = ()) -> list[QuestionWarning]:
    """Return a question's warnings. `others` are the questions about the image's other regions."""
    checks = {
        QuestionWarning.HOLDS_ANSWER: contains_answer(question, answer),
        QuestionWarning.HOLDS_COORDINATES: _COORDINATES.search(fold(question)),
        QuestionWarning.REPEATS_ANOTHER: bare(question) in map(bare, others),
    }
    return [warning for warning, applies in checks.items() if applies]


def contains_answer(text: str, answer: str) -> bool:
    """Check containment as the scorer does, but do not find “on” in “front” or “20” in “120”."""
    if not (wanted := bare(answer)):
        symbols = fold(answer)
        return bool(symbols) and symbols in fold(text).rstrip("?.。")
    # Scripts without letter case often have no spaces, or join particles to a word.
    if len(wanted) > _VERY_SHORT or not all(c.islower() or c.isdigit() for c in wanted):
        return wanted in bare(text)
    words = _words(text)
    return any(
        "".join(words[start : start + count]) == wanted
        for start in range(len(words))
        for count in range(1, len(wanted) + 1)
    )


def _words(text: str) -> list[str]:
    return [
        "".join(run)
        for token in tokens(fold(text))
        for is_word, run in groupby(token, key=lambda character: bool(bare(character)))
        if is_word
    ]
