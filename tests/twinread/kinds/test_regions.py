from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.boxes import iou
from twinread.errors import InputError
from twinread.kinds import KINDS, Rules
from twinread.taxonomy import preset

KIND = KINDS["regions"]


def region(box, text="OPEN", labels=()):
    return {"box": box, "text": text, "labels": list(labels)}


def compare(a, b, **rules):
    return KIND.compare({"regions": a}, {"regions": b}, Rules(**rules))


@pytest.mark.parametrize(
    ("other", "causes"),
    [
        (region([0, 0, 50, 20], "ＯＰＥＮ"), []),
        (region([0, 0, 49, 20]), [("box",)]),
        (region([0, 0, 100, 20], "Open", ["tiny"]), [("text", "label")]),
        (region([0, 50, 100, 70]), [("missed",), ("missed",)]),
    ],
)
def test_each_difference_has_its_causes(other, causes):
    comparison = compare([region([0, 0, 100, 20])], [other])

    assert [difference.causes for difference in comparison.differences] == causes


def test_tiny_text_agrees_by_its_edges_and_gold_is_the_mean_box():
    a, b = [region([0, 0, 4, 4])], [region([3, 3, 7, 7])]

    assert compare(a, b).common == {"regions": [region([1.5, 1.5, 5.5, 5.5])]}
    assert not compare(a, b, edge_tolerance=2).agreed


def test_dropping_keeps_agreed_regions_and_leaves_out_an_image_with_none():
    kept, lost = region([0, 0, 10, 10]), region([50, 50, 60, 60])

    assert KIND.salvage(compare([kept, lost], [kept])) == {
        "regions": [kept],
        "ignored": [{"box": lost["box"]}],
    }
    assert KIND.salvage(compare([], [])) == {"regions": []}
    assert KIND.salvage(compare([lost], [kept])) is None


crowded = st.lists(
    st.builds(
        lambda left, width, text: region([left, 0, left + width, 10], text),
        st.integers(0, 12),
        st.integers(8, 16),
        st.sampled_from("AB"),
    ),
    max_size=4,
)


@given(crowded, crowded)
def test_matching_maximises_agreeing_partners_and_then_overlapping_ones(a, b):
    def quality(pairs):
        close = [x["text"] == y["text"] for x, y in pairs if iou(x["box"], y["box"]) >= 0.5]
        return sum(close), len(close)

    fewer, more = sorted([a, b], key=len)
    best = max(
        quality(zip(fewer, chosen, strict=True)) for chosen in permutations(more, len(fewer))
    )

    comparison = compare(a, b, edge_tolerance=0)

    assert (len(comparison.common["regions"]), comparison.counts["partners"]) == best


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (region([5, 0, 5, 9]), "left < right"),
        (region([0, 0, 5, float("nan")]), "finite"),
        ({"box": [0, 0, 5, 5], "text": "OPEN"}, "needs “labels”"),
    ],
)
def test_a_bad_region_is_refused(part, cause):
    with pytest.raises(InputError, match=cause):
        KIND.clean({"regions": [part]}, preset("advspot"), (10, 10))


def test_a_duplicate_region_does_not_change_the_order_of_the_gold():
    line, word = region([0, 0, 50, 16], "A"), region([0, 5, 10, 15], "B")

    with_duplicate, without = (
        KIND.as_gold({"regions": regions}, Rules())
        for regions in ([line, word, line], [line, word])
    )

    assert with_duplicate == without
