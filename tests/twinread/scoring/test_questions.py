import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.kinds.regions.questions import contains, contains_letters
from twinread.rewards import answer_inclusion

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
        ("OPEN", "<ref>OPEN</ref><box>[[50, 20, 275, 100]]</box>", (1, 1, 1), (1, 1)),
        ("OPEN", '[{"box_2d": [20, 50, 100, 275], "label": "OPEN"}]', (1, 1, 1), (1, 2500 / 33500)),
        ("OPEN", "<|begin_of_box|>OPEN<|end_of_box|>", (1, 1, 0), (1, 0)),
        ("TEA", "It hangs under a white awning.", (0, 0, 0), (1, 0)),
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
    report = scored("regions", [item(answer)], {"q": {"text": f"A {answer}", "box": BOX}})
    exact = scored("regions", [item(answer)], {"q": {"text": answer, "box": BOX}})

    assert [warning[:10] for warning in report["warnings"]] == ["Very short"] * warned
    assert exact["warnings"] == []


@pytest.mark.parametrize(
    ("box", "warning"),
    [([0, 0, 1400, 90], "outside the image: 1"), ([0, "n/a"], "readable box: 1")],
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


@pytest.mark.parametrize(
    ("answer", "reply", "right"),
    [
        ("TEA", "under a white awning", False),
        ("TEA", "steam, then tea.", True),
        ("EXIT", "a complex italic script", False),
        ("20", "120", False),
        ("20", "No. 20!", True),
        ("HELLO WORLD", 'It says "helloworld".', True),
        ("OPEN", "O P E N", True),
        ("OPEN", "牌子上写着OPEN字样", True),
        ("营业", "正在营业中", True),
        ("24小时", "124小时", False),
        ("เปิด", "ร้านเปิดแล้ว", True),
        ("कम", "कमी", False),
    ],
)
def test_accuracy_needs_whole_words_but_the_papers_reward_does_not(answer, reply, right):
    assert contains(reply, answer) == right
    assert answer_inclusion(reply, answer) == 1


@given(st.lists(st.text("ab1", min_size=1, max_size=3), max_size=5), st.text("ab1", min_size=1))
def test_an_answer_is_right_exactly_when_it_is_a_run_of_words(words, answer):
    runs = {"".join(words[i:j]) for i in range(len(words)) for j in range(i + 1, len(words) + 1)}

    assert contains(", ".join(words), answer) == (answer in runs)
    assert contains_letters(", ".join(words), answer) == (answer in "".join(words))
