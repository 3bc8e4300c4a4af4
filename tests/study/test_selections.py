from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from study.selections import cells_of
from twinread.agreement import Record, measure
from twinread.kinds import KINDS

ratings = st.sets(st.sampled_from("wxyz")).map(sorted)


@given(st.lists(st.tuples(ratings, ratings), min_size=1, max_size=6))
def test_an_image_is_in_the_cells_that_the_confusion_matrix_counts_it_in(rated):
    record = Record(("a", "b"), "en", False, True, rated, {})
    categories, counts = measure(KINDS["regions"], None, [record])["confusion"].values()

    assert Counter(cells_of(rated)) == Counter(
        {
            (row or "", column or ""): count
            for row, line in zip(categories, counts, strict=True)
            for column, count in zip(categories, line, strict=True)
        }
    )
