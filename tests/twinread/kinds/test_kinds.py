import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.errors import InputError
from twinread.kinds import KINDS, Rules, kind_named
from twinread.taxonomy import preset

labels = st.lists(st.sampled_from(["tiny", "mirrored", "rotated"]), max_size=2)
boxes = st.builds(
    lambda x, y, width: [x, y, x + width, y + 10],
    *(st.sampled_from(values) for values in ([0, 4, 8, 30], [0, 5], [10, 14])),
)
pairs = st.fixed_dictionaries(
    {
        "wrong": st.sampled_from(["teh", "TEH", "teh cat", "陈处"]),
        "correct": st.sampled_from(["the", "The", "ten", "the cat", "陈醋"]),
    },
    optional={"type": st.sampled_from(["phonetic", "split-word"]), "box": boxes},
)
slanted = boxes.map(
    lambda b: {
        "box": b,
        "polygon": [[b[0], b[1] + 3], [b[2], b[1]], [b[2], b[3] - 3], [b[0], b[3]]],
    }
)
shapes = st.fixed_dictionaries({"box": boxes | st.just([0, 0, 50, 16])}) | slanted
contents = st.fixed_dictionaries(
    {"text": st.sampled_from(["A", "Ａ", "B", "B "]), "labels": labels}
)
regions = st.builds(lambda shape, content: shape | content, shapes, contents)
PARTS = {
    "corrections": st.lists(pairs, max_size=4),
    "regions": st.lists(regions, max_size=4),
    "labels": labels,
}

pytestmark = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def rules_for(kind):
    return Rules(preset(kind.default_taxonomy or "advspot"))


def draw_answer(kind, data):
    answer = {kind.field: data.draw(PARTS[kind.name])}
    return answer | ({"ignored": data.draw(st.lists(shapes, max_size=2))} if kind.has_units else {})


@given(data=st.data())
def test_every_part_is_agreed_or_in_exactly_one_difference(kind, data):
    a, b = (kind.as_gold(draw_answer(kind, data), rules_for(kind)) for _ in "ab")

    result = kind.compare(a, b, rules_for(kind))

    differing = [part for d in result.differences for part in d.a_parts() if "ignored" not in part]
    assert len(result.common[kind.field]) + len(differing) == len(a[kind.field])
    if (gold := kind.salvage(result)) is not None:
        assert kind.clean(gold, rules_for(kind).taxonomy, (100, 100)) == gold


@given(data=st.data())
def test_swapping_the_annotators_only_swaps_the_sides(kind, data):
    a, b = (draw_answer(kind, data) for _ in "ab")

    ab, ba = kind.compare(a, b, rules_for(kind)), kind.compare(b, a, rules_for(kind))

    assert (ab.common, ab.marked, ab.counts) == (ba.common, ba.marked, ba.counts)
    assert ab.differences == [d.swapped() for d in ba.differences]
    assert ab.units == [unit[::-1] for unit in ba.units]
    assert ab.ratings == [rating[::-1] for rating in ba.ratings]


@given(data=st.data())
def test_order_never_matters(kind, data):
    parts, other = data.draw(PARTS[kind.name]), {kind.field: data.draw(PARTS[kind.name])}
    answer, shuffled = {kind.field: parts}, {kind.field: data.draw(st.permutations(parts))}
    rules = rules_for(kind)

    assert kind.compare(answer, shuffled, rules).agreed
    assert kind.compare(answer, other, rules) == kind.compare(shuffled, other, rules)


@given(data=st.data())
def test_gold_is_a_valid_answer_that_stays_as_it_is(kind, data):
    rules = rules_for(kind)
    gold = kind.as_gold(draw_answer(kind, data), rules)

    assert kind.clean(gold, rules.taxonomy, (100, 100)) == gold == kind.as_gold(gold, rules)


def test_an_empty_answer_must_be_given_on_purpose(kind):
    assert kind_named(kind.name).read({kind.field: []}) == {kind.field: []}
    with pytest.raises(InputError, match=kind.field):
        kind.read({})
