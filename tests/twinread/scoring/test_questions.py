import pytest

BOX = [40, 12, 220, 60]


def item(answer="OPEN", labels=(), id_="q"):
    return {
        "width": 800,
        "height": 600,
        "answer": {"regions": [{"box": BOX, "text": answer}]},
        "questions": [{"id": id_, "answer": answer, "box": BOX, "labels": labels}],
    }


@pytest.mark.parametrize(
    ("answer", "prediction", "own", "published"),
    [
        ("OPEN", '{"text": "open!", "bbox": [50, 20, 275, 100]}', (1, 1, 1), (1, 1)),
        ("OPEN", "[{'text': 'We are open', 'bbox_2d': [50, 20, 275, 60]}]", (1, 0, 0.5), (1, 0.5)),
        ("OPEN", "It says OPEN, at [50, 20, 275, 100].", (1, 0, 1), (1, 1)),
        ("OPEN", "<think>OPEN?</think>SHUT", (0, 0, 0), (1, 0)),
        ("OPEN", "OPEN <empty> [50, 20, 275, 100]", (1, 0, 1), (0, 0)),
        ("OPEN", '{"text": "OPEN", "bbox": [50.0, 20.0, 275.0, 100.0]}', (1, 1, 1), (1, 0)),
        ("OPEN", '{"text": "OPEN", "bbox": [275, 100, 50, 20]}', (1, 1, 0), (1, 0)),
        ("OPEN", '{"text": "OPEN", "bbox": [0, 0, NaN, 1e999]}', (1, 1, 0), (1, 0)),
        ("OPEN", "1, 2, 3, " + "9" * 5000, (0, 0, 0), (0, 0)),
        ("20", '{"text": "35", "bbox": [0, 0, 120, 1]}', (0, 0, 0), (1, 0)),
        ("20", '{"text": null, "bbox": [0, 0, 120, 1]}', (0, 0, 0), (1, 0)),
        ("20", '{"text": 20}', (1, 1, 0), (1, 0)),
        ("영업 중", '{"text": "영업중"}', (1, 1, 0), (0, 0)),
        ("$", '{"text": "5"}', (0, 0, 0), (0, 0)),
        ("$", '{"text": "$5"}', (1, 0, 0), (0, 0)),
        ("OPEN", {"text": "OPEN", "box": BOX}, (1, 1, 1), (1, 1)),
        ("OPEN", {"text": "OPEN", "bbox": [50, 20, 275, 100]}, (1, 1, 1), (1, 1)),
        ("OPEN", {"regions": [{"text": "OPEN", "box": BOX}]}, (1, 1, 1), (1, 1)),
        ("OPEN", {"regions": []}, (0, 0, 0), (0, 0)),
        ("OPEN", None, (0, 0, 0), (0, 0)),
    ],
    ids=lambda value: str(value)[:40],
)
def test_one_question(scored, answer, prediction, own, published):
    report = scored("regions", [item(answer)], {"q": prediction})

    assert (report["accuracy"], report["exact_match"], report["mean_iou"]) == pytest.approx(own)
    assert tuple(report["published"].values()) == pytest.approx(published, abs=1e-6)


def test_the_published_gold_box_is_in_whole_numbers(scored):
    reply = '{"text": "OPEN", "bbox": [50, 20, 275, 100]}'

    report = scored("regions", [item() | {"height": 601}], {"q": reply})

    assert report["mean_iou"] < report["published"]["mean_iou"] == 1


def test_a_question_counts_under_each_of_its_labels(scored):
    items = [item(labels=["rotated", "mirrored"]), item(labels=["mirrored"], id_="r")]

    report = scored("regions", items, {"q": "OPEN", "r": "SHUT"}, "advspot")

    assert {k: v["accuracy"] for k, v in report["by_label"].items()} == {
        "rotated": 1,
        "mirrored": 0.5,
    }
    [category] = report["by_category"].values()
    assert (category["n"], category["accuracy"]) == (2, 0.5)
    assert category["published"]["accuracy"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(("answer", "warned"), [("20", 1), ("醋", 1), ("陈醋", 0), ("BUS", 0)])
def test_very_short_answers_cause_a_warning(scored, answer, warned):
    report = scored("regions", [item(answer)], {"q": {"text": answer, "box": BOX}})

    assert [warning[:10] for warning in report["warnings"]] == ["Very short"] * warned


@pytest.mark.parametrize(
    ("box", "warning"), [([0, 0, 1400, 90], "beyond 1000: 1"), ([0, "n/a"], "readable box: 1")]
)
def test_doubtful_boxes_cause_a_warning(scored, box, warning):
    report = scored("regions", [item()], {"q": {"text": "OPEN", "bbox": box}})

    assert warning in report["warnings"][0]


def test_the_ids_decide_between_questions_and_spotting(scored):
    facts = {"protocol": {"on_disagreement": "drop"}}

    questions = scored("regions", [item()], {"q": {"text": "OPEN", "box": BOX}}, **facts)
    spotting = scored("regions", [item()], {0: item()["answer"]}, **facts)

    assert (questions["scorer"], questions["warnings"]) == ("questions", [])
    assert spotting["spotting"]["f1"] == 1
    assert "not fully annotated" in spotting["warnings"][0]
