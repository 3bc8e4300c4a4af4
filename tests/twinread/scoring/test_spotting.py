import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.kinds.regions.spotting import match_predictions, parse_readings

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


@pytest.mark.parametrize(
    "reply",
    [
        '[{"bbox_2d": [0, 500, 100, 600], "label": "OPEN"}]',
        '[{"bbox_2d": [0, 500, 100, 600], "label": "text", "text_content": "OPEN"}]',
        '{"words": [{"bounding_box": [0, 500, 100, 500, 100, 600, 0, 600], "word": "OPEN"}]}',
        '[{"text": "OPEN", "bbox": {"x1": "0", "y1": "500", "x2": "100", "y2": "600"}}]',
        '[{"box_2d": [500, 0, 600, 100], "label": "OPEN"}]',
        '[null, {"bbox": [0, 500, 100, 600], "text": "OPEN"}, "and so on", {"note": 1}]',
        '<|begin_of_box|>[{"bbox": [0, 500, 100, 600], "text": "OPEN"}]<|end_of_box|>',
        "<ref>OPEN</ref><box>[[0, 500, 100, 600]]</box>",
        "<ref>OPEN</ref><quad>(0,500),(100,500),(100,600),(0,600)</quad>",
        "<|ref|>OPEN<|/ref|><|det|>[[0, 500, 100, 600]]<|/det|>",
        "<|object_ref_start|>OPEN<|object_ref_end|><|box_start|>(0,500),(100,600)<|box_end|>",
        "<think><ref>SHUT</ref><box>[[1, 2, 3, 4]]</box></think>OPEN[[0, 500, 100, 600]]",
        "I found this:\nOPEN(0,500),(100,600)",
    ],
)
def test_the_forms_that_models_write_are_read(scored, reply):
    report = scored("regions", [ITEM], {0: reply})

    assert (report["spotting"]["tp"], report["spotting"]["fp"], report["warnings"]) == (1, 0, [])


def test_an_entry_without_text_costs_only_its_own_precision(scored):
    reply = '[{"text": "OPEN", "bbox": [0, 500, 100, 600]}, {"bbox": [800, 800, 900, 850]}]'

    assert scored("regions", [ITEM], {0: reply})["spotting"]["precision"] == 0.5


def test_one_tag_may_give_several_boxes():
    readings = parse_readings("<ref>a < b</ref><box>[[1, 2, 3, 4], [5, 6, 7, 8]]</box>")

    assert [r[:2] for r in readings] == [("a < b", [1, 2, 3, 4]), ("a < b", [5, 6, 7, 8])]


def test_a_detectors_class_is_not_its_text(scored):
    report = scored("regions", [ITEM], {0: {"regions": [{"box": GOLD[0]["box"], "label": "text"}]}})

    assert (report["icdar"]["detection"]["recall"], report["spotting"]["f1"]) == (0.5, None)
