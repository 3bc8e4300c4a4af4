"""The quick paths for small answers give exactly what the general ones give."""

import random
from collections import Counter

from twinread.boxes import iou, iou_matrix
from twinread.kinds import Rules
from twinread.kinds.regions import matching, reading_order


def random_regions(rng):
    """Return a few boxes on a coarse or a fine grid, so that many touch, tie or coincide."""
    side, digits = rng.choice([6, 20, 100]), rng.choice([None, None, 1, 5])
    regions = []
    for _ in range(rng.randint(1, 4)):
        left, top = (round(rng.uniform(0, 2 * side), digits) for _ in "xy")
        width, height = (round(rng.uniform(0.6, side), digits) for _ in "xy")
        text = rng.choice(["a", "b", "שלום", "出口"])
        regions.append({"box": [left, top, left + width, top + height], "text": text})
    return regions


def test_best_choices_are_the_optimal_assignment():
    rng, outcomes = random.Random(0), Counter()
    for _ in range(3000):
        a = random_regions(rng)
        b = random_regions(rng) + rng.choices(a, k=rng.randint(0, 2))
        rules = Rules(min_iou=rng.choice([0, 0.1, 0.5, 1]), edge_tolerance=rng.choice([0, 3, 9]))
        contents = rng.choice([None, [[region["text"] for region in side] for side in (a, b)]])

        quick = matching._match_best_choices(a, b, rules, contents)

        outcomes[quick is None] += 1
        assert quick in (None, matching._solve_assignment(a, b, rules, contents))
    assert min(outcomes[True], outcomes[False]) > 500


def test_one_iou_is_the_same_as_in_a_matrix():
    rng = random.Random(0)
    for _ in range(300):
        boxes = [region["box"] for region in random_regions(rng)]
        boxes += [rng.sample(boxes[0], 4), [0, 0, float("nan"), 9]]

        assert [[iou(a, b) for b in boxes] for a in boxes] == iou_matrix(boxes, boxes).tolist()


def test_boxes_below_each_other_are_read_as_separate_lines(monkeypatch):
    rng = random.Random(0)
    answers = [random_regions(rng) for _ in range(3000)]
    quick = list(map(reading_order.in_reading_order, answers))
    stacked = [a for a in quick if len(a) > 1 and reading_order._is_one_box_on_each_line(a)]
    monkeypatch.setattr(reading_order, "_is_one_box_on_each_line", lambda regions: False)

    assert list(map(reading_order.in_reading_order, answers)) == quick
    assert len(stacked) > 300
