import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.pairs import comparison_keys, missing_from, split_pair

phrases = st.text("abA 处醋,", max_size=8)


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (("陈处", "陈醋"), [("处", "醋")]),
        (("to gether", "together"), [("to gether", "together")]),
        (("Teh cat adn dog", "The Cat and dog"), [("Teh", "The"), ("adn", "and")]),
        (("teh,", "the,"), [("teh", "the")]),
        (("in paris", "in Paris"), [("paris", "Paris")]),
        (("ｓａｍｅ", "same "), []),
    ],
)
def test_a_pair_is_split_into_the_tokens_that_differ(pair, expected):
    assert split_pair(*pair) == expected


@given(phrases, phrases)
def test_splitting_twice_changes_nothing(wrong, correct):
    assert all(split_pair(*pair) == [pair] for pair in split_pair(wrong, correct))


def test_pairs_are_compared_without_case_order_or_repeats():
    assert comparison_keys([("TEH cat", "THE cat"), ("teh", "the")]) == {("teh", "the")}


@pytest.mark.parametrize(
    ("text", "pair", "is_there"),
    [
        ("MIND TEH GAP", ("teh", "the"), True),
        ("Tehran", ("teh", "the"), False),
        ("山西陈处", ("处", "醋"), True),
        ("come to\ngether", ("to gether", "together"), True),
        ("come together", ("to gether", "together"), False),
        ("visit London", ("london", "London"), False),
    ],
)
def test_a_transcription_must_keep_each_error(text, pair, is_there):
    assert missing_from(text, [pair]) == ([] if is_there else [pair[0]])
