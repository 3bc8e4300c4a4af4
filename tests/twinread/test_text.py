import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.text import (
    bare,
    escape_unstorable,
    fold,
    normalise,
    replace_unstorable,
    storable,
    tokens,
)


def test_normalising_keeps_letter_case_and_folding_does_not():
    assert normalise(" Ｏｐｅｎ\u3000\n ﬁre ") == "Open fire"
    assert fold("STRASSE") == fold("Straße")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No. 20, Main St.", "no20mainst"),
        ("欢迎，光临！", "欢迎光临"),
        ("영업 중", "영업중"),
        ("हिन्दी।", "हिन्दी"),
        ("CAFE\u0301", "café"),
        ("$ → !", ""),
    ],
)
def test_alphanumeric_keeps_letters_marks_and_digits_of_any_script(text, expected):
    assert bare(text) == expected


def test_a_token_is_a_word_a_chinese_character_or_the_punctuation_around_one():
    assert tokens("“It's” 陈醋3元") == ["“", "It's", "”", "陈", "醋", "3", "元"]


@given(st.text())
def test_tokens_lose_nothing_but_white_space(text):
    assert "".join(tokens(text)) == normalise(text).replace(" ", "")


@pytest.mark.parametrize("text", ["a\x00", "\ud83d"])
def test_text_that_cannot_be_stored_is_refused(text):
    with pytest.raises(ValueError, match="NUL or a broken"):
        storable(text)


def test_unstorable_characters_can_be_replaced_or_escaped():
    assert replace_unstorable("a\x00\ud83d😀") == "a\ufffd\ufffd😀"
    assert escape_unstorable("a\x00\ud83d😀") == r"a\0\ud83d😀"


def test_bare_treats_ascii_alike_with_and_without_other_characters():
    text = "".join(map(chr, range(128)))

    assert bare(text) + "é" == bare(text + "É")
