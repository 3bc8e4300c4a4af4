from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from evaluation.samples import Candidate, draw


def stratum(language, labels, how_many):
    names = [f"{language}{'+'.join(labels)}{n}" for n in range(how_many)]
    return [Candidate(name, name, language, labels) for name in names]


def test_strata_keep_their_shares_and_a_case_counts_under_its_rarest_label():
    cases = [
        *stratum("en", [], 100),
        *stratum("en", ["tiny"], 50),
        *stratum("zh", ["tiny"], 40),
        *stratum("zh", ["tiny", "mirrored"], 10),
    ]

    for seed in range(5):
        drawn = Counter((case.language, len(case.labels)) for case in draw(cases, 20, seed))

        assert drawn == {("en", 0): 10, ("en", 1): 5, ("zh", 1): 4, ("zh", 2): 1}


def test_the_seed_fixes_the_sample_and_strata_do_not_alternate():
    cases = [*stratum("en", [], 100), *stratum("en", ["tiny"], 100)]
    first, second = draw(cases, 40, 1), draw(cases, 40, 2)

    assert set(map(str, first)) != set(map(str, second))
    assert "000" in "".join(str(len(case.labels)) for case in first)


@given(
    st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from(["x", "y", "xy", ""]))),
    st.integers(1, 10),
    st.integers(0, 99),
)
def test_a_sample_is_as_large_as_one_case_per_image_allows_in_any_order(rows, size, seed):
    cases = [Candidate(str(n), image, "en", labels) for n, (image, labels) in enumerate(rows)]

    drawn = draw(cases, size, seed)

    assert len({case.item_id for case in drawn}) == len(drawn)
    assert len(drawn) == min(size, len({case.item_id for case in cases}))
    assert draw(cases[::-1], size, seed) == drawn
