import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.errors import InputError
from twinread.rewards import (
    answer_inclusion,
    box_to_text,
    for_trl,
    multi_level,
    spotting,
    text_to_box,
)
from twinread.scoring import Benchmark, Prediction, score

BOX = [100, 100, 300, 200]
OPEN, SHUT = {"box": BOX, "text": "OPEN"}, {"box": [500, 500, 700, 600], "text": "SHUT"}
TEH, ADN = ("teh", "the"), ("adn", "and")

words = st.sampled_from(["OPEN", "open", "SHUT", "陈醋", "열림"])
boxes = st.builds(lambda x, y: [x, y, x + 100, y + 50], st.integers(0, 90), st.integers(0, 20))
regions = st.lists(st.fixed_dictionaries({"box": boxes, "text": words}), max_size=4)
pairs = st.lists(st.sampled_from([TEH, ADN, ("teh", "ten"), ("处", "醋")]), max_size=4)
replies = st.lists(
    st.sampled_from(["<answer>", "</answer>", "[", "]", '["teh", "the"]', "1e999,", str(BOX)])
    | st.text(max_size=4),
    max_size=6,
).map("".join)


def answered(value):
    return f"I looked. <answer>{json.dumps(value)}</answer>"


def spots(regions):
    return answered([{"bbox": region["box"], "text": region["text"]} for region in regions])


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ([TEH, ADN], [("Teh", "The")], 0.5),
        ([("处", "醋")], [("处", "醋")], 1),
        ([("flour", "flower")], [("flour", "floor")], 0.5),
        ([], [("cat", "car")], 0),
        ([], [], 1),
        ([TEH], [], 0),
        ([("处", "醋")], [("陈处", "陈醋")], 1),
        ([TEH], [TEH, ("cat", "car"), ("dog", "dig")], 0.8),
        ([TEH], [TEH, TEH], 1),
        ([TEH, ("teh", "ten")], [TEH], 0.75),
        ([TEH], [(f"w{n}", "x") for n in range(3)], 0),
    ],
)
def test_the_multi_level_reward(gold, predicted, expected):
    assert multi_level(answered(predicted), gold) == pytest.approx(expected)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "[]",
        "<answer>[]",
        "<answer></answer>",
        "<answer>none</answer>",
        '<answer>{"pairs": []}</answer>',
        "<answer>[1, 2, 3]</answer>",
        "<answer>[]</answer> or <answer>[]",
        "<think><answer>[]</answer></think>[]",
    ],
)
def test_a_broken_format_earns_nothing_even_on_a_clean_image(reply):
    assert multi_level(reply, []) == 0


@pytest.mark.parametrize(
    ("reward", "reply", "target", "expected"),
    [
        (text_to_box, "[100, 100, 300, 200]", BOX, 1),
        (text_to_box, '{"text": "OPEN", "bbox": [200, 100, 400, 200]}', BOX, 1 / 3),
        (text_to_box, "<answer>[100, 100, 200, 200]</answer> [100, 100, 300, 200]", BOX, 0.5),
        (text_to_box, "[300, 200, 100, 100]", BOX, 0),
        (text_to_box, "On the door.", BOX, 0),
        (box_to_text, " OPEN\n", "OPEN", 1),
        (box_to_text, "<analyze>Red.</analyze><answer>kitten</answer>", "sitting", 4 / 7),
        (box_to_text, '{"text": "Open"}', "OPEN", 0.25),
        (box_to_text, "", "OPEN", 0),
        (spotting, spots([OPEN]), [OPEN, SHUT], 2 / 3),
        (spotting, spots([OPEN, OPEN]), [OPEN], 2 / 3),
        (spotting, spots([OPEN | {"box": [100, 100, 200, 200]}]), [OPEN], 1),
        (spotting, spots([OPEN | {"box": [100, 100, 199, 200]}]), [OPEN], 0),
        (spotting, spots([OPEN | {"text": "ABCDEFGHIX"}]), [OPEN | {"text": "ABCDEFGHIJ"}], 1),
        (spotting, spots([OPEN | {"text": "OPEM"}]), [OPEN], 0),
        (spotting, "[]", [], 1),
        (spotting, "I cannot tell.", [], 0),
        (answer_inclusion, "It says “open now”.", "OPEN NOW", 1),
        (answer_inclusion, "OPEN? <answer>SHUT</answer>", "OPEN", 0),
        (answer_inclusion, '{"text": "x", "bbox": [120, 1, 130, 2]}', "20", 0),
        (answer_inclusion, "열림", "열림", 1),
    ],
)
def test_the_grounded_rewards(reward, reply, target, expected):
    assert reward(reply, target) == pytest.approx(expected)


def test_a_region_without_a_box_is_the_callers_mistake():
    with pytest.raises(InputError, match="“box” and “text”"):
        spotting("[]", [{"text": "OPEN"}])


@given(replies)
def test_any_reply_gets_a_float_from_0_to_1(reply):
    for value in (
        text_to_box(reply, BOX),
        box_to_text(reply, "OPEN"),
        spotting(reply, [OPEN]),
        answer_inclusion(reply, "OPEN"),
        multi_level(reply, [TEH]),
    ):
        assert type(value) is float
        assert 0 <= value <= 1


@given(pairs, pairs)
def test_only_the_gold_pairs_earn_everything_in_any_order(gold, predicted):
    reward = multi_level(answered(predicted), gold)

    assert reward == multi_level(answered(predicted[::-1]), gold)
    assert (reward == 1) == (set(predicted) == set(gold))


@given(regions.filter(bool), regions)
def test_spotting_is_the_scorers_f1(gold, predicted):
    item = {"id": "a", "width": 1000, "height": 1000, "answer": {"regions": gold}}
    benchmark = Benchmark.read({"format": "twinread/1", "kind": "regions", "items": [item]})

    report = score(benchmark, [Prediction("a", reply=spots(predicted))])

    assert spotting(spots(predicted), gold) == pytest.approx(report["spotting"]["f1"])


def test_an_adapter_scores_its_own_rows_of_text_or_of_messages():
    reward, chat = for_trl(box_to_text), [{"role": "assistant", "content": "OPEX"}]

    scores = reward(completions=["OPEN", chat, "[]"], prompts=[], text=["OPEN", "OPEN", None])

    assert scores == [1, 0.75, None]
    assert reward.__name__ == "box_to_text"
    assert for_trl(multi_level, "gold")(completions=[answered([])], gold=[[]]) == [1]


def test_nothing_heavy_is_imported():
    script = (
        "import sys, twinread.rewards, twinread.training;"
        "print({'django', 'peft', 'torch', 'transformers', 'trl'} & sys.modules.keys())"
    )

    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
