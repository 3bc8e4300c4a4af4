import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.kinds.regions.spotting import match_predictions

GOLD = [
    {"box": [0, 0, 300, 70], "text": "RESTAURANT", "labels": ["mirrored"]},
    {"box": [0, 350, 300, 420], "text": "OPEN", "labels": ["mirrored", "tiny"]},
]
ITEM = {"width": 3000, "height": 700, "answer": {"regions": GOLD}}


@pytest.mark.parametrize(
    ("readings", "expected"),
    [
        ([("RESTAURANT", [0, 0, 50, 100])], (1, 0, 1)),
        ([("RESTAURANT", [0, 0, 49, 100])], (0, 1, 2)),
        ([("RESTAURENT", [0, 0, 100, 100])], (1, 0, 1)),
        ([("RESTOURENT", [0, 0, 100, 100])], (0, 1, 2)),
        ([("open", [0, 500, 100, 600])], (0, 1, 2)),
        ([("OPEN", [0, 500, 100, 600])] * 600, (1, 599, 1)),
        ([("OPEN", None)], (0, 1, 2)),
        ([], (0, 0, 2)),
    ],
)
def test_a_match_needs_half_the_box_and_nine_tenths_of_the_text(scored, readings, expected):
    reply = json.dumps([{"text": text, "bbox": box} for text, box in readings])

    report = scored("regions", [ITEM], {0: reply})

    assert tuple(report["spotting"][count] for count in ("tp", "fp", "fn")) == expected
    assert len(report["warnings"]) == sum(box is None for _, box in readings)


def test_parsed_answers_are_in_pixels_and_labels_get_recall(scored):
    report = scored("regions", [ITEM], {0: {"regions": GOLD[:1]}})

    assert report["spotting"]["f1"] == pytest.approx(2 / 3)
    assert {k: v["spotting"]["recall"] for k, v in report["by_label"].items()} == {
        "mirrored": 0.5,
        "tiny": 0,
    }


def strip(left, right):
    return {"text": "A", "box": [left, 0, right, 10]}


def test_matching_is_greedy_as_in_the_paper():
    assert match_predictions([strip(1, 11), strip(-3, 7)], [strip(0, 10), strip(4, 14)]) == {0: 0}


strips = st.lists(st.integers(0, 8).map(lambda left: strip(left, left + 10)), max_size=4)


@given(strips, strips, st.data())
def test_order_never_matters(predicted, gold, data):
    shuffled = [data.draw(st.permutations(side)) for side in (predicted, gold)]

    assert len(match_predictions(*shuffled)) == len(match_predictions(predicted, gold))
