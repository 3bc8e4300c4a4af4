from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinread.errors import InputError
from twinread.splits import Candidate, draw_splits, group_near_duplicates, read_shares

SHARES = {"train": 0.7, "dev": 0.1, "test": 0.2}


@pytest.mark.parametrize(
    "typed",
    ["train=80,test=20", "Train: 80%; TEST: 20%", "train 0.8 test .2", "train=4， test=1,"],
)
def test_shares_are_read_as_people_type_them(typed):
    assert read_shares(typed) == pytest.approx({"train": 0.8, "test": 0.2})


@pytest.mark.parametrize("typed", ["", "80/20", "train=80,test", "a=1,A=2", "a=0,b=1", "a=-1"])
def test_unclear_shares_are_refused(typed):
    with pytest.raises(InputError, match="train=80"):
        read_shares(typed)


@pytest.mark.parametrize("seed", range(5))
def test_groups_equal_those_from_comparing_every_pair(seed):
    random = Random(seed)
    hashes = [random.getrandbits(64) for _ in range(20)]
    for _ in range(80):
        flipped = random.sample(range(64), random.choice([0, 3, 7, 7, 8, 9]))
        hashes.append(random.choice(hashes) ^ sum(1 << bit for bit in flipped))
    expected = list(range(len(hashes)))
    for a, first in enumerate(hashes):
        for b, second in enumerate(hashes[:a]):
            if (first ^ second).bit_count() <= 7:
                expected = [expected[a] if group == expected[b] else group for group in expected]

    groups = group_near_duplicates(hashes, 7)

    assert len(set(zip(groups, expected, strict=True))) == len(set(groups)) == len(set(expected))


@given(st.lists(st.integers(1, 40), min_size=1, max_size=12), st.integers(0, 9))
def test_each_stratum_gets_its_shares_to_within_one_image(sizes, seed):
    strata = [stratum for stratum, size in enumerate(sizes) for _ in range(size)]
    candidates = [Candidate(str(n), n, stratum) for n, stratum in enumerate(strata)]

    drawn = draw_splits(candidates, SHARES, seed)

    counts = Counter((c.stratum, drawn[c.id]) for c in candidates)
    assert all(
        abs(counts[stratum, name] - share * size) < 1
        for stratum, size in enumerate(sizes)
        for name, share in SHARES.items()
    )
    assert drawn == draw_splits(candidates[::-1], SHARES, seed)


def test_strata_of_one_image_still_give_the_overall_shares_and_the_seed_matters():
    candidates = [Candidate(str(n), n, n) for n in range(100)]

    drawn = draw_splits(candidates, SHARES, 0)

    assert Counter(drawn.values()) == {"train": 70, "dev": 10, "test": 20}
    assert drawn != draw_splits(candidates, SHARES, 1)


def test_near_duplicates_stay_together_and_an_image_keeps_its_split():
    candidates = [Candidate(str(n), n // 3, "", "held" * (n == 0)) for n in range(60)]

    drawn = draw_splits(candidates, SHARES, 0)

    assert ("0" in drawn, drawn["1"], drawn["2"]) == (False, "held", "held")
    assert len({(int(id_) // 3, split) for id_, split in drawn.items()}) == 20
