"""Extracting the answer and any JSON from a model's raw reply."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import json_repair

MAX_DEPTH = 12
MAX_CANDIDATES = 1000
MAX_REPAIRED = 10_000
"""The most characters of broken JSON to repair in one reply, which can take quadratic time."""

_END_OF_REASONING = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_REASONING = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
_ANSWER = re.compile(r"<answer>", re.IGNORECASE)
_END_OF_ANSWER = re.compile(r"</answer>", re.IGNORECASE)
_FENCE = re.compile(r"```(?:[\w+-]*+[ \t\r]*+\n|json\b)?", re.IGNORECASE)

_BRACKET = re.compile(r"[\[\]{}]")
# A quote opens a string only where a value can start, and closes it only where one can end, so
# that the apostrophe in 'it's' does neither.
_STRING = r"""(?<=[\[{(,:，：])\s*+(["'])((?:\\.|\b\1(?!\s*+[\]}),:，：])|(?!\1)[^\\\n])*+)\1"""
_BRACKET_OR_STRING = re.compile(rf"[\[\]{{}}]|{_STRING}")
_PUNCTUATION = {"(": "[", ")": "]", "，": ",", "：": ":"}
_PUNCTUATION_OR_STRING = re.compile(rf"[{''.join(_PUNCTUATION)}]|{_STRING}")
_QUOTE_OR_ESCAPE = re.compile(r'"|\\.')
_LIKE_JSON = re.compile(r"""[\[{]\s*+[\[{("']""")


def answer_text(reply: str) -> str:
    """Return the last `<answer>` span, or else the whole reply, without reasoning or code fences.

    Reasoning may lack its opening tag, which some chat templates write themselves. A reply that
    was cut off while reasoning is empty.
    """
    text = _END_OF_REASONING.split(reply)[-1]
    _, *answers = _ANSWER.split(text)
    text = _END_OF_ANSWER.split(answers[-1])[0] if answers else _REASONING.split(text)[0]
    return _FENCE.sub("", text).strip()


def json_values(reply: str) -> Iterator[object]:
    """Yield the lists and objects in a reply's `answer_text`, last first, repairing broken JSON.

    Models reason before they answer, so the first value of the right shape is the answer.
    """
    text, repair_budget = answer_text(reply), MAX_REPAIRED
    for start, end in islice(reversed(_spans(text)), MAX_CANDIDATES):
        span = text[start:end]
        value = _try_parse(json.loads, span)
        if value is None:
            span = _PUNCTUATION_OR_STRING.sub(_as_json, span)
            value = _try_parse(json.loads, span)
        if value is None and len(span) <= repair_budget:
            repair_budget -= len(span)
            value = _try_parse(json_repair.loads, span)
        if isinstance(value, list | dict):
            yield value


def _try_parse(parse: Callable[[str], object], span: str) -> object:
    try:
        return parse(span)
    except (ValueError, RecursionError):
        return None


def _as_json(match: re.Match[str]) -> str:
    """Rewrite what json-repair misreads: tuples, Chinese commas, apostrophes in single quotes."""
    if match[1] is None:
        return _PUNCTUATION[match[0]]
    if match[1] == '"':
        return match[0]
    escapes = {'"': '\\"', "\\'": "'"}
    return '"' + _QUOTE_OR_ESCAPE.sub(lambda m: escapes.get(m[0], m[0]), match[2]) + '"'


def _spans(text: str) -> list[tuple[int, int]]:
    """Return the start and end of each outermost bracket, or [] if they nest too deeply."""
    spans: list[tuple[int, int]] = []
    opened: list[int] = []
    position = 0
    while match := (_BRACKET_OR_STRING if opened else _BRACKET).search(text, position):
        position = match.end()
        if match[0] in ("[", "{"):
            opened.append(match.start())
            if len(opened) > MAX_DEPTH:
                return []
        elif match[0] in ("]", "}") and opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, position))

    # A bracket that never closes is prose, or else the start of a value that was cut off.
    for start, broken in pairwise([*opened, len(text)]):
        if _LIKE_JSON.match(text, start):
            complete = [span for span in spans if span[0] < start]
            ends = [end for _, end in spans[len(complete) :] if text[start] == "["] or [len(text)]
            # The last bracket may close within a broken member. Then the list also ends before it.
            earlier = [end for end in ends if end <= broken < ends[-1]][-1:]
            return [*complete, *((start, end) for end in (*earlier, ends[-1]))]
    return spans
