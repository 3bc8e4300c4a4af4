from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from twinread.agreement import EncodedRecords, Record
from twinread.kinds import KINDS
from twinread.kinds.base import NOT_MARKED

KIND = KINDS["regions"]
rating = st.lists(st.sampled_from("xyz"), max_size=2, unique=True)
category = st.sampled_from([NOT_MARKED, "p", "q", "r"])
records = st.builds(
    Record,
    raters=st.permutations("abcd").map(lambda names: tuple(names[:2])),
    language=st.sampled_from(["en", "zh", "fr"]),
    agreed=st.booleans(),
    marked=st.booleans(),
    ratings=st.lists(st.tuples(rating, rating), max_size=3),
    counts=st.fixed_dictionaries({"iou": st.floats(0, 3)}),
    times=st.integers(1, 3),
    units=st.lists(st.tuples(category, category), max_size=3),
)


def contents(encoded):
    return [v.tolist() if isinstance(v, np.ndarray) else v for v in vars(encoded).values()]


@given(st.lists(st.lists(st.tuples(records, st.booleans()), max_size=4), min_size=1, max_size=3))
def test_joining_and_taking_equal_encoding_the_result(parts):
    joined = EncodedRecords.join([EncodedRecords.of(KIND, [r for r, _ in part]) for part in parts])
    rows = [row for part in parts for row in part]

    taken = joined.take(np.array([chosen for _, chosen in rows], bool))

    expected = EncodedRecords.of(KIND, [record for record, chosen in rows if chosen])
    assert contents(joined) == contents(EncodedRecords.of(KIND, [record for record, _ in rows]))
    assert contents(taken) == contents(expected)
    assert taken.digest() == expected.digest()
    assert (taken.digest() == joined.digest()) == all(chosen for _, chosen in rows)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(records, max_size=4), st.floats(0, 3))
def test_merging_joins_exactly_the_records_that_differ_only_in_their_counts(drawn, overlap):
    drawn += [replace(record, counts={"iou": overlap}) for record in drawn[::2]]
    keys = [
        (r.raters, r.language, r.agreed, r.marked, sorted(r.ratings), sorted(r.units))
        for r in drawn
    ]
    firsts = sorted({keys.index(key) for key in keys})

    merged, merged_into = EncodedRecords.of(KIND, drawn).merged()

    expected = [
        replace(
            drawn[n],
            counts={},
            times=sum(r.times for r, k in zip(drawn, keys, strict=True) if k == keys[n]),
        )
        for n in firsts
    ]
    assert contents(merged) == contents(EncodedRecords.of(KIND, expected))
    assert merged_into.tolist() == [firsts.index(keys.index(key)) for key in keys]
