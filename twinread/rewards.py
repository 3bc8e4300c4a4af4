"""Rewards for reinforcement learning, built from the scorers' own functions.

Each scores one raw reply from 0 to 1, reading its `<answer>` span if it has one. Boxes are on the
scale of 0 to 1000. docs/methods/training.md defines them.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from twinread.boxes import iou
from twinread.errors import InputError
from twinread.kinds.corrections.scorer import parse_pairs
from twinread.kinds.parsing import get_field
from twinread.kinds.regions.questions import contains_letters, parse_reading
from twinread.kinds.regions.readings import to_reading, to_region_reading
from twinread.kinds.regions.spotting import (
    as_shape,
    match_predictions,
    outside_ignored,
    parse_readings,
    similarity,
)
from twinread.pairs import comparison_keys
from twinread.polygons import Shape
from twinread.replies import answer_text

__all__ = ["answer_inclusion", "box_to_text", "for_trl", "multi_level", "spotting", "text_to_box"]

_SURPLUS_PENALTY = 0.1


def text_to_box(reply: str, box: Sequence[float]) -> float:
    """Return the IoU of the reply's box, or 0 if it has none (ArmorOCR's equation 12)."""
    predicted = parse_reading(reply).box
    return iou(predicted, list(box)) if predicted else 0.0


def box_to_text(reply: str, text: str) -> float:
    """Return the normalised Levenshtein similarity, with letter case (equation 13)."""
    return similarity(parse_reading(reply).text, text)


def spotting(reply: str, regions: Iterable[Mapping[str, Any]]) -> float:
    """Return the F1 against regions that each have a `box` and a `text` (equations 14 and 15).

    A region with `"ignored": True` needs no text, and a prediction in it counts neither way. An
    empty list is the right answer where there are no others. An unreadable reply never is.
    """
    gold: list[Shape] = []
    ignored: list[Shape] = []
    for region in regions:
        reading, is_ignored = to_region_reading(region), bool(get_field(region, "ignored"))
        if reading is None or reading.box is None or not (is_ignored or to_reading(region)):
            raise InputError(f"A region is an object with “box” and “text”, not {region!r}.")
        (ignored if is_ignored else gold).append(as_shape(reading))
    if (readings := parse_readings(reply)) is None:
        return 0.0
    predicted = outside_ignored([as_shape(reading) for reading in readings], ignored)
    count = len(predicted) + len(gold)
    return 2 * len(match_predictions(predicted, gold)) / count if count else 1.0


def answer_inclusion(reply: str, answer: str) -> float:
    """Return 1 if the reply's text contains the answer, even inside a word (equation 16)."""
    return float(contains_letters(parse_reading(reply).text, answer))


def multi_level(reply: str, pairs: Iterable[Sequence[str]]) -> float:
    """Return ReViCo's reward, which checks the format, then detection, then the pairs."""
    parsed = parse_pairs(reply, strict=True) if _follows_format(reply) else None
    if parsed is None:
        return 0.0
    gold, predicted = (
        comparison_keys((wrong, correct) for wrong, correct in pairs),
        comparison_keys(parsed),
    )
    if not gold or not predicted:
        return float(gold == predicted)
    wrong = {token.lower() for token, _ in gold}
    detected = len(wrong & {token.lower() for token, _ in predicted}) / len(wrong)
    corrected = len(predicted & gold) / len(gold)
    surplus = max(0, len(predicted) - len(gold))
    return max(0.0, (detected + corrected) / 2 - _SURPLUS_PENALTY * surplus)


def for_trl(
    reward: Callable[[str, Any], float], column: str = ""
) -> Callable[..., list[float | None]]:
    """Wrap a reward for use in `GRPOTrainer`'s `reward_funcs`.

    Its target is in the dataset's `column`, by default named as the reward's second argument. A row
    with None there is left to the other rewards, so one dataset can mix tasks (equation 17).
    """
    column = column or list(inspect.signature(reward).parameters)[1]

    def adapted(completions: Sequence[Any], **columns: Any) -> list[float | None]:
        replies = (c if isinstance(c, str) else c[-1]["content"] for c in completions)
        return [
            None if target is None else reward(reply, target)
            for reply, target in zip(replies, columns[column], strict=True)
        ]

    adapted.__name__ = reward.__name__  # TRL logs each reward under its name.
    return adapted


def _follows_format(reply: str) -> bool:
    """Return whether the last `<answer>` comes after any reasoning, is closed, and holds a list."""
    reasoning_end, opened, closed = map(reply.lower().rfind, ("</think", "<answer>", "</answer>"))
    span = answer_text(reply)
    return reasoning_end < opened < closed and span.startswith("[") and span.endswith("]")
