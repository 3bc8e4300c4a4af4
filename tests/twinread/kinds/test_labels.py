import pytest

from twinread.errors import InputError
from twinread.kinds import KINDS, Rules
from twinread.taxonomy import preset

KIND, SEVERAL, ONE = KINDS["labels"], preset("advspot"), preset("revico")


def test_labels_are_stored_as_sorted_distinct_ids():
    answer = KIND.clean({"labels": ["TINY", "mirrored", "tiny"]}, SEVERAL, (1, 1))

    assert answer == {"labels": ["mirrored", "tiny"]}


def test_a_single_choice_taxonomy_takes_one_label():
    with pytest.raises(InputError, match="allows one label"):
        KIND.clean({"labels": ["graphic", "phonetic"]}, ONE, (1, 1))


@pytest.mark.parametrize(
    ("taxonomy", "sides"), [(ONE, [("a", "b")]), (SEVERAL, [("a", None), (None, "b")])]
)
def test_two_labels_are_one_difference_only_if_they_exclude_each_other(taxonomy, sides):
    comparison = KIND.compare({"labels": ["a"]}, {"labels": ["b"]}, Rules(taxonomy))

    assert [(d.a, d.b) for d in comparison.differences] == sides


def test_labels_that_people_settled_cannot_be_relabelled():
    with pytest.raises(InputError, match="they stay"):
        KIND.relabel("tiny", ["mirrored"])
