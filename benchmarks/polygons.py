"""Time the comparison of two answers: with 500 polygons each, and with five upright boxes each."""

import math
import statistics
import time
from random import Random

from twinread.kinds import KINDS, Answer, Rules

KIND, RUNS = KINDS["regions"], 21


def answer(seed: int, count: int, points: int, mistake_rate: float) -> Answer:
    """Return slanted words on a grid, with a share of them misread or drawn too short."""
    random, regions = Random(seed), []
    for n in range(count):
        x, y = 20 + 110 * (n % 25), 60 + 45 * (n // 25)
        width = 40 if random.random() < mistake_rate / 2 else 100
        text = f"word{n}" + "x" * (random.random() < mistake_rate / 2)
        steps = [width * i / (points // 2 - 1) for i in range(points // 2)] if points else []
        top = [[x + s, y - s / 4 + 2 * math.sin(s / 20) + random.random()] for s in steps]
        polygon = top + [[px, py + 30] for px, py in reversed(top)]
        shape = {"polygon": polygon} if points else {"box": [x, y, x + width, y + 30]}
        regions.append(shape | {"text": text})
    return KIND.read({"regions": regions})


def median_ms(count: int, points: int, mistake_rate: float) -> float:
    a, b = (answer(seed, count, points, mistake_rate) for seed in (1, 2))
    times = []
    for _ in range(RUNS):
        started = time.perf_counter()
        KIND.compare(a, b, Rules())
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


if __name__ == "__main__":
    for title, case in {
        "500 quadrilaterals, a fifth differing": (500, 4, 0.1),
        "500 polygons of 14 points, a fifth differing": (500, 14, 0.1),
        "5 upright boxes that agree": (5, 0, 0),
    }.items():
        print(f"{title}: {median_ms(*case):.2f} ms")
