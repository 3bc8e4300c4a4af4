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

# The marks of Qwen, DeepSeek and GLM; Gemini; Seed; Kimi; Mistral; Gemma; Cohere; and gpt-oss.
_TAGS = r"(?:(?:seed:)?think(?:ing)?|thought|reasoning)"
_REASONING = re.compile(
    rf"(?i:<{_TAGS}>)|◁think▷|\A\s*+\[THINK\]|<\|channel>|<\|START_THINKING\|>"
    r"|<\|begin_of_thought\|>|<\|channel\|>analysis"
)
_END_OF_REASONING = re.compile(
    rf"(?i:</{_TAGS}>)|◁/think▷|\[/THINK\]|<channel\|>|<\|END_THINKING\|>|<\|end_of_thought\|>"
    r"|<\|channel\|>final<\|message\|>|\[BEGIN FINAL RESPONSE\]"
)
# Granite marks its reasoning with two sentences.
_PROSE_REASONING = re.compile(
    r"\A\s*+Here(?:'s| is) my thought process:(?:.*?Here(?:'s| is) my response:|.*)", re.DOTALL
)
_AROUND_ANSWER = re.compile(
    r"<\|(?:begin|end)_of_(?:box|solution)\|>|<\|(?:START|END)_RESPONSE\|>|<\|(?:return|end)\|>"
    r"|\[END FINAL RESPONSE\]"
)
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
    """Return the last `<answer>` span, or else the whole reply, without reasoning or markup.

    Reasoning may lack its opening tag, which some chat templates write themselves. A reply that
    was cut off while reasoning is empty.
    """
    text = _END_OF_REASONING.split(_PROSE_REASONING.sub("", reply))[-1]
    _, *answers = _ANSWER.split(text)
    text = _END_OF_ANSWER.split(answers[-1])[0] if answers else _REASONING.split(text)[0]
    return _FENCE.sub("", _AROUND_ANSWER.sub("", text)).strip()


def has_reasoning(reply: str) -> bool:
    return is_reasoning_mark(reply) or bool(_PROSE_REASONING.match(reply))


def is_reasoning_mark(token: str) -> bool:
    """Return whether a token opens or closes reasoning, so that decoding must keep it."""
    return bool(_REASONING.search(token) or _END_OF_REASONING.search(token))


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
