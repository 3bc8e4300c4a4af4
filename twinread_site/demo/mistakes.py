"""Add random mistakes to a true answer. `rate` is the probability of a mistake."""

from collections.abc import Callable
from random import Random

from twinread.boxes import Size
from twinread.kinds import Answer

_MISTAKEN_FOR = {
    "rotated": "stylized",
    "post-processing": "capture-artifacts",
    "capture-artifacts": "post-processing",
    "low-contrast": "post-processing",
    "pattern-overlay": "line-encoding",
    "line-encoding": "pattern-overlay",
    "dot-encoding": "symbol-encoding",
}


def _pairs(truth: Answer, size: Size, rate: float, random: Random) -> Answer:
    pairs = []
    for pair in truth["pairs"]:
        wrong, correct = pair["wrong"], pair["correct"]
        if random.random() > rate:
            adds_s = correct.isascii() and random.random() < rate
            pairs.append({"wrong": wrong, "correct": correct + "s" * adds_s})
    return {"pairs": pairs}


def _regions(truth: Answer, size: Size, rate: float, random: Random) -> Answer:
    regions = []
    for region in truth["regions"]:
        # m: missed, b: wrong box, t: wrong text, l: wrong label.
        mistake = random.choice("mbttll") if random.random() < rate / 2 else ""
        left, top, right, bottom = (edge + random.randint(-1, 1) for edge in region["box"])
        if mistake == "b":
            right -= round((right - left) * 0.55)
        box = [max(left - 1, 0), max(top - 1, 0), min(right + 1, size[0]), min(bottom + 1, size[1])]
        text = _mistyped(region["text"], random) if mistake == "t" else region["text"]
        labels = _mistaken(region["labels"]) if mistake == "l" else region["labels"]
        shape: Answer = {"box": box}
        if "polygon" in region and mistake != "b":
            shape["polygon"] = [[n + random.randint(-1, 1) for n in xy] for xy in region["polygon"]]
        if mistake != "m":
            regions.append(shape | {"text": text, "labels": labels})
    return {"regions": regions, "ignored": truth.get("ignored", [])}


def _labels(truth: Answer, size: Size, rate: float, random: Random) -> Answer:
    return {"labels": _mistaken(truth["labels"])} if random.random() < rate else truth


def _mistyped(text: str, random: Random) -> str:
    at = random.randrange(len(text))
    return text[:at] + text[at + 1 :]


def _mistaken(labels: list[str]) -> list[str]:
    if not labels:
        return ["stylized"]
    *kept, last = labels
    return [*kept, _MISTAKEN_FOR[last]] if last in _MISTAKEN_FOR else kept


ADD_MISTAKES: dict[str, Callable[[Answer, Size, float, Random], Answer]] = {
    "corrections": _pairs,
    "regions": _regions,
    "labels": _labels,
}
