from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from twinread.balance import Profile, Target, sample

LABELS = st.frozensets(st.sampled_from("abc"))
PROFILES = st.builds(
    lambda language, labels: Profile(language, labels, bool(labels)),
    st.sampled_from(["en", "zh", "zh-Hant"]),
    LABELS,
)
IMAGES = st.dictionaries(st.integers(0, 999).map(str), PROFILES, max_size=40)
TARGETS = st.lists(
    st.builds(
        Target,
        st.integers(1, 12),
        st.sampled_from(["", "a", "b"]),
        st.sampled_from(["", "en", "zh"]),
        st.sampled_from([None, True, False]),
    ),
    max_size=5,
)


@given(IMAGES, TARGETS, st.integers(0, 9))
def test_a_sample_meets_each_target_as_far_as_it_can_in_any_order(images, targets, seed):
    drawn = sample(images, targets, seed)

    counts, supply = Counter(images[id_] for id_ in drawn), Counter(images.values())
    assert all(t.count_in(counts) >= min(t.wanted, t.count_in(supply)) for t in targets)
    assert len(set(drawn)) == len(drawn) <= sum(target.wanted for target in targets)
    assert sample(dict(reversed(images.items())), targets[::-1], seed) == drawn


def test_targets_that_do_not_overlap_are_met_exactly_and_the_seed_picks_the_images():
    images = {str(n): Profile("en", frozenset(), n % 2 == 0) for n in range(100)}
    targets = [Target(10, marked=True), Target(5, marked=False)]

    first, second = (sample(images, targets, seed) for seed in (1, 2))

    assert Counter(images[id_].marked for id_ in first) == {True: 10, False: 5}
    assert first != second
