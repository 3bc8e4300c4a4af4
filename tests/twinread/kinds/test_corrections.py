import pytest

from twinread.errors import InputError
from twinread.kinds import KINDS, Rules
from twinread.taxonomy import Taxonomy, preset

KIND, REVICO = KINDS["corrections"], preset("revico")
TEH = {"wrong": "teh", "correct": "the"}
BY_RULE = TEH | {"type": "letter-transposition", "type_source": "rule"}
OTHER = Taxonomy.read({"categories": [{"id": "all", "labels": [{"id": "typo"}]}]})


def compare(a, b, taxonomy=None):
    return KIND.compare({"pairs": a}, {"pairs": b}, Rules(taxonomy))


def test_pairs_agree_once_split_and_gold_takes_the_spelling_that_sorts_last():
    comparison = compare([{"wrong": "TEH END", "correct": "THE END"}], [TEH])

    assert comparison.agreed
    assert comparison.common == {"pairs": [TEH]}


def test_two_corrections_of_one_token_are_one_difference():
    ten, adn = TEH | {"correct": "ten"}, {"wrong": "adn", "correct": "and"}

    comparison = compare([TEH], [ten, adn])

    assert [d[:3] for d in comparison.differences] == [
        (("missed",), None, adn),
        (("correction",), TEH, ten),
    ]
    assert KIND.salvage(comparison) is None


@pytest.mark.parametrize(
    ("a", "b", "gold"),
    [
        ({}, {}, BY_RULE),
        ({"type": "split-word"}, {"type": "graphic"}, BY_RULE),
        ({"type": "graphic"}, {}, TEH | {"type": "graphic"}),
        ({"type": "graphic", "type_source": "rule"}, {}, BY_RULE),
    ],
)
def test_the_rule_decides_a_type_only_where_people_did_not(a, b, gold):
    comparison = compare([TEH | a], [TEH | b], REVICO)

    assert comparison.agreed
    assert comparison.common == {"pairs": [gold]}


@pytest.mark.parametrize("taxonomy", [None, OTHER, OTHER.keeping_labels_of(REVICO)])
def test_the_rule_gives_no_type_that_the_project_does_not_offer(taxonomy):
    assert compare([TEH], [TEH], taxonomy).common == {"pairs": [TEH]}


def test_a_type_that_a_lead_corrected_is_no_longer_the_rules():
    assert KIND.relabel(BY_RULE, ["graphic"]) == TEH | {"type": "graphic"}
    with pytest.raises(InputError, match="exactly one"):
        KIND.relabel(BY_RULE, [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"correct": " "}, "needs both"),
        ({"correct": "ｔｅｈ"}, "same as its correction"),
        ({"type": "typo"}, "not a label"),
        ({"box": [0, 0, 20, 5]}, "outside the image"),
    ],
)
def test_a_bad_pair_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        KIND.clean({"pairs": [TEH | change]}, REVICO, (10, 10))


def test_a_pair_that_changes_only_letter_case_keeps_its_direction():
    up, down = {"wrong": "paris", "correct": "Paris"}, {"wrong": "Paris", "correct": "paris"}

    assert compare([up], [up]).agreed
    assert [difference.causes for difference in compare([up], [down]).differences] == [
        ("correction",)
    ]


def test_spaces_and_curly_apostrophes_cause_no_dispute_and_gold_is_trimmed():
    a, b = {"wrong": "dont ", "correct": "don’t"}, {"wrong": "dont", "correct": "don't "}

    [pair] = compare([a], [b]).common["pairs"]

    assert (pair["wrong"], pair["correct"]) == ("dont", "don’t")
