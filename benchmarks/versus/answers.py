"""The simulated answers that every contender is sent."""

import random
from collections.abc import Sequence
from typing import Any

WIDTH, HEIGHT = 800, 600
WORDS = ("OPEN", "Bakery", "No parking", "Platform 9", "Mind the step")
MISTAKE_RATE = 0.05
"""The share of answers with a misread word, so that about one image in ten is disputed."""


def annotator(number: int) -> str:
    return f"simulated-{number}"


def five_boxes(
    rng: random.Random, labels: Sequence[str] = (), mistake_rate: float = MISTAKE_RATE
) -> dict[str, Any]:
    """Return an answer of five jittered boxes. `labels` has one label for each box."""
    regions: list[dict[str, Any]] = []
    for row, word in enumerate(WORDS):
        corners = (40, 20 + 110 * row, 400, 100 + 110 * row)
        box = [round(corner + rng.uniform(-2, 2), 1) for corner in corners]
        regions.append({"box": box, "text": word} | ({"labels": [labels[row]]} if labels else {}))
    if rng.random() < mistake_rate:
        rng.choice(regions)["text"] = f"misread {rng.randrange(1000)}"
    return {"regions": regions}
