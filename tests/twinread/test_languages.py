import pytest

from twinread.errors import InputError
from twinread.languages import language_tag


@pytest.mark.parametrize(
    ("typed", "tag"),
    [(" EN ", "en"), ("zh_hans_cn", "zh-Hans-CN"), ("Chinese", "zh"), ("英文", "en"), ("", "und")],
)
def test_a_tag_has_one_spelling(typed, tag):
    assert language_tag(typed) == tag


@pytest.mark.parametrize("typed", ["e", "en,zh", "Klingon", "en-", "en\nzh"])
def test_anything_else_is_refused(typed):
    with pytest.raises(InputError, match="not a language tag"):
        language_tag(typed)
