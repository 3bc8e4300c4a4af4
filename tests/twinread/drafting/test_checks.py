import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.drafting import QuestionWarning, check_question, clean_question
from twinread.errors import InputError, Message


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Does the sign say ｏｐｅｎ?", "OPEN"),
        ("What is above the no-parking sign?", "NO PARKING"),
        ("Which word is on the complex item?", "EXIT"),
        ("What is beside gate 20?", "20"),
        ("What is on Joe's door?", "JOE"),
        ("What is under the U.S. flag?", "US"),
        ("What is on the A1 sign?", "A-1"),
        ("写着OK的牌子上是什么？", "ok"),
        ("红色的出口标志上写着什么？", "出口"),
        ("출구는 어디입니까?", "출구"),
        ("Which way does the → point?", "→"),
    ],
)
def test_a_question_that_contains_its_answer_gets_a_warning(question, answer):
    assert check_question(question, answer) == ["holds-answer"]


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What is at the front?", "ON"),
        ("What is beside gate 120?", "20"),
        ("What is written on the wall?", "A"),
        ("What is on the start line?", "art"),
        ("门口的牌子上写着什么？", "出口"),
        ("Which symbol is on the door?", "?"),
        ("Which symbol is on the door?", ""),
        ("What is on the 2nd of the 3 boxes, left of bus 12, 14 or 16?", "OPEN"),
        ("What is under the price 1,299.00 (in red)?", "OPEN"),
        ("Which coordinates are printed on the map?", "51N"),
        ("What is on the box: 2 words?", "OPEN"),
    ],
)
def test_a_good_question_gets_no_warning(question, answer):
    assert check_question(question, answer) == []


@pytest.mark.parametrize(
    "question",
    [
        "What is written at [40, 12, 220, 64]?",
        "What is written at 0.1,0.25,0.5,0.75?",
        "What is written at [40 12 220 64]?",
        "What is written near (40, 12)?",
        "What is written at x=40?",
        "What is written 40 pixels from the top?",
        "What is inside the Bounding Box?",
        "位于（４０，１２）的文字是什么？",
        "坐标为40和12的文字是什么？",
        "边界框内的文字是什么？",
    ],
)
def test_a_question_with_coordinates_gets_a_warning(question):
    assert check_question(question, "OPEN") == ["holds-coordinates"]


def test_a_repeat_differs_only_in_case_and_punctuation():
    others = ["What is on the door?", "What is on the left sign?"]

    assert check_question("what is on the door", "OPEN", others) == ["repeats-another"]
    assert check_question("What is on the right sign?", "OPEN", others) == []


@given(
    st.text(st.characters(categories=["Lu", "Ll", "Lo", "Nd"], max_codepoint=0xD7A3), min_size=1)
)
def test_a_quoted_answer_is_always_found(answer):
    assert QuestionWarning.HOLDS_ANSWER in check_question(f"Is it “{answer}”?", answer)


def test_every_warning_can_be_translated():
    assert all(isinstance(warning.message, Message) for warning in QuestionWarning)


def test_a_question_is_kept_on_one_line():
    assert clean_question(" What is\r\non the door？ ") == "What is on the door？"


@pytest.mark.parametrize("question", ["", " … ", "Why" * 200, "Why\x00?", "Why\ud800?"])
def test_what_cannot_be_a_question_is_refused(question):
    with pytest.raises(InputError):
        clean_question(question)
