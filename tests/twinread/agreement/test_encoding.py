import numpy as np
from hypothesis import given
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
