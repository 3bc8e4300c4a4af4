import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.kinds.regions.spotting import parse_readings
from twinread.replies import MAX_DEPTH, MAX_REPAIRED, answer_text, has_reasoning, json_values


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (" OPEN\n", "OPEN"),
        ("<think>SHUT?</think>OPEN", "OPEN"),
        ("SHUT?</think>\nOPEN", "OPEN"),
        ("<think>It may be SHUT, or", ""),
        ("I use <answer></answer> tags. <ANSWER>OPEN</ANSWER> Done.", "OPEN"),
        ("<think><answer>SHUT</answer></think><answer>OPEN", "OPEN"),
        ("```text\r\nOPEN\r\n```", "OPEN"),
        ("```OPEN```", "OPEN"),
        ("<|begin_of_box|>OPEN<|end_of_box|>", "OPEN"),
        ("Here is my thought process: SHUT? Here is my response: OPEN", "OPEN"),
        ("Here is my thought process: SHUT?", ""),
        ("SHUT?[BEGIN FINAL RESPONSE]OPEN[END FINAL RESPONSE]", "OPEN"),
        ('{"text": "[THINK] BIG"}', '{"text": "[THINK] BIG"}'),
    ],
)
def test_the_answer_is_what_is_left_without_reasoning_and_fences(reply, expected):
    assert answer_text(reply) == expected


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("◁think▷", "◁/think▷"),
        ("[THINK]", "[/THINK]"),
        ("<thought>", "</thought>"),
        ("<seed:think>", "</seed:think>"),
        ("<|channel>thought\n", "<channel|>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_each_familys_reasoning_is_left_out(opening, closing):
    replies = [f"{opening}SHUT?{closing}OPEN", f"SHUT?{closing}OPEN", f"{opening}SHUT?"]

    assert [answer_text(reply) for reply in replies] == ["OPEN", "OPEN", ""]
    assert all(map(has_reasoning, replies))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('It is [probably] this: ```json\n{"a": "]"}\n```', [{"a": "]"}, ["probably"]]),
        ("[('it's', 'its'), ('dogs'', 'dog\\'s')]", [[["it's", "its"], ["dogs'", "dog's"]]]),
        ("{'text': 'a, (b)', 'bbox': None}", [{"text": "a, (b)", "bbox": None}]),
        ('[["处"，"醋"],]', [[["处", "醋"]]]),
        ('A stray [ and then [["a", "b"]]', [[["a", "b"]]]),
        ('[["a", "b"], ["c", "d"], ["e', [[["a", "b"], ["c", "d"]]]),
        ('{"bbox": [1, 2], "text": "OPEN"', [{"bbox": [1, 2], "text": "OPEN"}]),
        ("No JSON here.", []),
    ],
)
def test_values_are_repaired_and_come_last_first(reply, expected):
    assert list(json_values(reply)) == expected


words = st.text("ab '\"[]{}(),:，\\\n处", max_size=6)


@given(st.lists(st.lists(words, max_size=3) | st.dictionaries(words, words), max_size=3))
def test_valid_json_is_read_unchanged_among_prose(value):
    reply = f"Here it's: {json.dumps(value, ensure_ascii=False)} (that's all)"

    assert list(json_values(reply)) == [value]


@given(st.text("[]{}()'\",:a1 \\\n/*-"))
def test_no_reply_raises(reply):
    assert all(isinstance(value, list | dict) for value in json_values(reply))


def test_deep_nesting_and_long_broken_json_are_skipped():
    assert list(json_values("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1))) == []
    assert list(json_values("[" + "a," * MAX_REPAIRED + "]")) == []


@pytest.mark.parametrize("keys", [("text", "bbox"), ("bbox", "text")])
def test_wherever_a_list_is_cut_off_its_whole_members_are_read(keys):
    first, second = (
        json.dumps({key: {"text": text, "bbox": [1, 2, 30, 40]}[key] for key in keys})
        for text in ("OPEN", "SHUT")
    )

    for length in range(len(second) + 1):
        assert parse_readings(f"[{first}, {second[:length]}")[0][:2] == ("OPEN", [1, 2, 30, 40])
