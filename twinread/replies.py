"""Finding what a model meant in its raw reply."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import json_repair

MAX_DEPTH = 12
MAX_CANDIDATES = 1000
MAX_REPAIRED = 10_000
"""Characters of broken JSON that are mended in one reply. Mending takes quadratic time at worst."""

_END_OF_THOUGHT = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_THOUGHT = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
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
    """The last `<answer>` span, or else the whole reply, without reasoning or code fences.

    Reasoning may lack its opening tag, which some chat templates write themselves. A reply that
    was cut off while reasoning is empty.
    """
    text = _END_OF_THOUGHT.split(reply)[-1]
    _, *answers = _ANSWER.split(text)
    text = _END_OF_ANSWER.split(answers[-1])[0] if answers else _THOUGHT.split(text)[0]
    return _FENCE.sub("", text).strip()


def json_values(reply: str) -> Iterator[object]:
    """The lists and objects in a reply's `answer_text`, mended where need be, the last one first.

    Models reason before they answer, so the first value of the right shape is the answer.
    """
    text, allowance = answer_text(reply), MAX_REPAIRED
    for start, end in islice(reversed(_spans(text)), MAX_CANDIDATES):
        span = text[start:end]
        value = _parsed(json.loads, span)
        if value is None:
            span = _PUNCTUATION_OR_STRING.sub(_as_json, span)
            value = _parsed(json.loads, span)
        if value is None and len(span) <= allowance:
            allowance -= len(span)
            value = _parsed(json_repair.loads, span)
        if isinstance(value, list | dict):
            yield value


def _parsed(parse: Callable[[str], object], span: str) -> object:
    try:
        return parse(span)
    except (ValueError, RecursionError):
        return None


def _as_json(found: re.Match[str]) -> str:
    """What json-repair misreads: tuples, Chinese commas, apostrophes within single quotes."""
    if found[1] is None:
        return _PUNCTUATION[found[0]]
    if found[1] == '"':
        return found[0]
    escapes = {'"': '\\"', "\\'": "'"}
    return '"' + _QUOTE_OR_ESCAPE.sub(lambda m: escapes.get(m[0], m[0]), found[2]) + '"'


def _spans(text: str) -> list[tuple[int, int]]:
    """Where the outermost brackets open and close. None at all where they nest too deeply."""
    spans: list[tuple[int, int]] = []
    opened: list[int] = []
    position = 0
    while found := (_BRACKET_OR_STRING if opened else _BRACKET).search(text, position):
        position = found.end()
        if found[0] in ("[", "{"):
            opened.append(found.start())
            if len(opened) > MAX_DEPTH:
                return []
        elif found[0] in ("]", "}") and opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, position))

    # A bracket that never closes is prose, or else the start of a value that was cut off.
    for start, broken in pairwise([*opened, len(text)]):
        if _LIKE_JSON.match(text, start):
            whole = [span for span in spans if span[0] < start]
            ends = [end for _, end in spans[len(whole) :] if text[start] == "["] or [len(text)]
            # The last bracket may close within a broken member. Then the list also ends before it.
            earlier = [end for end in ends if end <= broken < ends[-1]][-1:]
            return [*whole, *((start, end) for end in (*earlier, ends[-1]))]
    return spans
