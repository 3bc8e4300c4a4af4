"""The ICDAR and character scores, and ICDAR's files."""

import json
import math
import zipfile

import pytest
from pytest import approx  # noqa: PT013

from twinread import rewards
from twinread.errors import InputError
from twinread.scoring import Prediction, read_benchmark, read_predictions, score


def region(text, left, right, top=0):
    return {"box": [left, top, right, top + 20], "text": text}


@pytest.fixture
def on_one_image(scored):
    def run(gold, predicted, ignored=()):
        answer = {"regions": gold, "ignored": [{"box": box} for box in ignored]}
        item = {"width": 777, "height": 333, "answer": answer}
        return scored("regions", [item], {0: {"regions": predicted}})

    return run


@pytest.mark.parametrize(
    ("gold", "predicted", "right"),
    [
        ("Open", "OPEN", True),
        ("(OPEN)", "OPEN", True),
        ("(OPEN)", "OPEN)", True),
        ("OPEN", "OPEN!", False),
        ("OPEN!!", "OPEN", False),
        ("OPEN-", "OPEN", False),
    ],
)
def test_only_the_gold_may_lose_a_mark_at_each_end(on_one_image, gold, predicted, right):
    icdar = on_one_image([region(gold, 0, 100)], [region(predicted, 0, 100)])["icdar"]

    assert (icdar["detection"]["f1"], icdar["end_to_end"]["f1"]) == (1, right)


def test_a_match_needs_more_than_half_and_uses_up_both_regions(on_one_image):
    gold = [region("OPEN", 0, 100)]

    assert on_one_image(gold, [region("OPEN", 0, 50)])["icdar"]["detection"]["f1"] == 0
    icdar = on_one_image(gold, [region("OVEN", 0, 90), region("OPEN", 0, 100)])["icdar"]
    assert (icdar["detection"]["recall"], icdar["end_to_end"]["recall"]) == (1, 0)


def test_icdar_compares_a_box_with_a_polygon_as_given(on_one_image):
    gold = {"polygon": [[0, 90], [90, 0], [100, 10], [10, 100]], "text": "A"}

    report = on_one_image([gold], [{"box": [0, 0, 100, 100], "text": "A"}])

    assert (report["spotting"]["f1"], report["icdar"]["detection"]["f1"]) == (1, 0)
    assert on_one_image([gold], [gold])["icdar"]["detection"]["f1"] == 1


def test_no_score_counts_a_prediction_in_an_ignored_region(on_one_image):
    gold, blur = [region("OPEN", 0, 100)], [[200, 0, 300, 20]]

    inside = on_one_image(gold, [*gold, region("x", 249, 349)], blur)
    half_inside = on_one_image(gold, [*gold, region("x", 250, 350)], blur)

    figures = [inside["spotting"], inside["characters"], *inside["icdar"].values()]
    assert [figure["f1"] for figure in figures] == [1] * 4
    assert half_inside["icdar"]["detection"]["precision"] == 0.5


def test_the_spotting_reward_respects_ignored_regions():
    gold = [region("OPEN", 0, 100), {"box": [200, 0, 300, 20], "ignored": True}]

    assert rewards.spotting(json.dumps([gold[0], region("x", 210, 290)]), gold) == 1
    assert rewards.spotting("[]", gold[1:]) == 1


WHOLE, PIECES = [region("RIVERSIDE", 0, 90)], [region("RIVER", 0, 50), region("SIDE", 50, 90)]


@pytest.mark.parametrize(
    ("gold", "predicted", "precision", "recall"),
    [
        (WHOLE, PIECES[::-1], 1, 8 / 9),
        (PIECES, WHOLE, 8 / 9, 1),
        (WHOLE, [region("RIVEKSIDE", 0, 90)], 8 / 9, 8 / 9),
        (WHOLE, [region("RIVER", 0, 50), region("FAR", 0, 50, top=200)], 5 / 8, 5 / 9),
        (WHOLE, [region("x", n, n + 10) for n in range(0, 90, 10)], 0, 0),
    ],
    ids=["split", "merged", "misread", "missed and added", "penalty beyond the credit"],
)
def test_each_character_earns_credit(on_one_image, gold, predicted, precision, recall):
    report = on_one_image(gold, predicted)

    f1 = 2 * precision * recall / ((precision + recall) or 1)
    assert report["characters"] == approx({"precision": precision, "recall": recall, "f1": f1})
    interval = report["intervals"]["characters"]["f1"]
    assert interval["low"] <= f1 + 1e-9 < interval["high"]


@pytest.mark.parametrize("start", range(0, 14, 3))
def test_curved_text_read_exactly_earns_every_character_from_any_first_point(on_one_image, start):
    angles = [math.pi * (1 - n / 6) for n in range(7)]
    outer, inner = (
        [[200 + r * math.cos(a), 200 - r * math.sin(a)] for a in angles] for r in (150, 120)
    )
    ring = outer + inner[::-1]
    arch = {"polygon": ring[start:] + ring[:start], "text": "HARBOUR"}

    assert on_one_image([arch], [arch])["characters"]["f1"] == 1


def test_a_detector_has_no_figures_that_need_text(on_one_image):
    report = on_one_image([region("OPEN", 0, 100)], [{"box": [0, 0, 100, 20]}])

    assert report["icdar"]["detection"]["f1"] == 1
    needing_text = [report["icdar"]["end_to_end"], report["characters"], report["spotting"]]
    assert [figure["f1"] for figure in needing_text] == [None] * 3
    assert on_one_image([region("OPEN", 0, 100)], [])["characters"]["f1"] == 0


@pytest.mark.parametrize(
    ("polygon", "cause"),
    [
        ([[0, 0], [9, 9]], "this one has 2"),
        ([[0, 0]] * 100_000, "this one has 100,000"),
        ([[0, 0], [9, 0], [math.nan, 9]], "finite numbers"),
    ],
    ids=["two", "many", "nan"],
)
def test_a_malformed_polygon_in_a_parsed_answer_is_refused(on_one_image, polygon, cause):
    with pytest.raises(InputError, match=cause):
        on_one_image([], [{"polygon": polygon, "text": "A"}])


def line(left, right, rest=""):
    return f"{left},0,{right},0,{right},20,{left},20{rest}"


def write(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, lines in files.items():
                archive.writestr(name, "\ufeff" + "\r\n".join(lines))
    else:
        path.mkdir()
        for name, lines in files.items():
            (path / name).write_text("\n".join(lines))
    return path


GOLD = {
    "gt_1.txt": [line(1200, 1300, ",OPEN"), line(0, 90, ",###")],
    "gt_2.txt": [line(0, 90, ",A,B")],
    "README.txt": ["About this data."],
}


def score_files(tmp_path, results, suffix=".zip"):
    gold = read_benchmark(write(tmp_path / f"gt{suffix}", GOLD))
    return score(gold, read_predictions(write(tmp_path / f"res{suffix}", results)))


@pytest.mark.parametrize("suffix", [".zip", ""])
@pytest.mark.parametrize("confidence", ["", ",0.93"])
def test_icdar_files_are_scored_without_a_project(tmp_path, suffix, confidence):
    results = {
        "res_1.txt": [line(1200, 1300, confidence + ",open"), line(0, 80, confidence + ",x")],
        "res_2.txt": [line(0, 90, confidence + ",AB"), line(500, 600, confidence + ",x")],
    }

    report = score_files(tmp_path, results, suffix)

    assert [figure["f1"] for figure in report["icdar"].values()] == approx([0.8, 0.4])
    assert report["warnings"] == []


@pytest.mark.parametrize(
    ("results", "cause"),
    [
        ({"res_3.txt": []}, "res.zip/res_3.txt: The id “3” is unknown"),
        ({"res_1.txt": ["", "1,2,3,nan"]}, "res.zip/res_1.txt, line 2: A line is"),
        ({"res_1.txt": [], "2.txt": [line(0, 9)]}, "2.txt: The file must be named res_NAME.txt"),
        ({"res_1.txt": [], "old/res_1.txt": []}, "Another file has this name"),
        ({"notes.md": []}, "No file in it is named res_NAME.txt"),
    ],
)
def test_a_bad_result_file_is_named(tmp_path, results, cause):
    with pytest.raises(InputError, match=cause):
        score_files(tmp_path, results)


@pytest.mark.parametrize("given", [{"reply": "[]"}, {"answer": [{"bbox": [0, 0, 9, 9]}]}])
def test_scaled_boxes_are_refused_where_the_sizes_are_unknown(tmp_path, given):
    with pytest.raises(InputError, match="sizes are unknown"):
        score(read_benchmark(write(tmp_path / "gt", GOLD)), [Prediction("1", **given)])
