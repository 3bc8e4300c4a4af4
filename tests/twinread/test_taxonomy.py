import pytest

from twinread.errors import InputError
from twinread.taxonomy import MAX_LABELS, PRESETS, Taxonomy, preset


def taxonomy(**categories):
    return Taxonomy.read(
        {"categories": [{"id": id_, "labels": labels} for id_, labels in categories.items()]}
    )


@pytest.mark.parametrize("name", PRESETS)
def test_presets_are_complete_in_both_languages(name):
    for label in preset(name).labels.values():
        assert label.name_in("zh-Hans") != label.name_in("en")
        assert "" != label.definition_in("en") != label.definition_in("zh")


def test_a_label_is_found_by_id_or_name_in_any_case():
    ids = {preset("revico").resolve(typed) for typed in ("SPLIT-WORD", " split word", "单词拆分")}

    assert ids == {"split-word"}


def test_a_name_that_two_labels_share_finds_neither():
    labels = taxonomy(all=[{"id": "a", "name": "Other"}, {"id": "b", "name": "Other"}])

    with pytest.raises(InputError, match="“Other” is not a label"):
        labels.resolve("Other")


def test_labels_are_distinct_and_few():
    with pytest.raises(InputError, match="twice"):
        taxonomy(one=[{"id": "a"}], two=[{"id": "A"}])
    with pytest.raises(InputError, match="at most"):
        taxonomy(all=[{"id": str(n)} for n in range(MAX_LABELS + 1)])


def test_a_removed_label_is_retired_in_its_old_category():
    earlier = taxonomy(one=[{"id": "a"}, {"id": "b"}], two=[{"id": "c"}])

    kept = taxonomy(one=[{"id": "a"}]).keeping_labels_of(earlier)

    assert {c.id: [(x.id, x.retired) for x in c.labels] for c in kept.categories} == {
        "one": [("a", False), ("b", True)],
        "two": [("c", True)],
    }
