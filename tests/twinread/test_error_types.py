import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.error_types import error_type
from twinread.taxonomy import preset

EXAMPLES = {
    "letter-omission": ["resturant>restaurant", "COFFE>Coffee"],
    "letter-insertion": ["untill>until"],
    "letter-substitution": ["seperate>separate", "cafe>café"],
    "letter-transposition": ["teh>the"],
    "split-word": ["to gether>together"],
    "word-confusion": ["flour>flower", "SEAL>SALE", "tongues>tongs"],
    "other-english": ["push>open", "alot>a lot", "paris>Paris"],
    "phonetic": ["处>醋", "在>再", "旦>蛋", "兰>男"],
    "graphic": ["未>末", "问>间", "兔>免", "洒>酒"],
    "phonetic-graphic": ["清>请", "密>蜜", "按>安"],
    "other-chinese": ["猫>狗", "河>海", "光临>欢迎光临", "A>啊"],
    None: ["20>30", "мир>миг"],
}


@pytest.mark.parametrize(
    ("pair", "expected"), [(pair, type_) for type_, pairs in EXAMPLES.items() for pair in pairs]
)
def test_the_type_of_a_pair(pair, expected):
    assert error_type(*pair.split(">")) == expected


def test_the_examples_cover_the_preset():
    assert EXAMPLES.keys() == {*preset("revico").labels, None}


characters = st.characters(min_codepoint=0x3400, max_codepoint=0x9FA5)


@given(characters, characters)
def test_error_type_of_two_characters_is_symmetric(a, b):
    assert error_type(a, b) == error_type(b, a)
