import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from twinread.leaderboard import Rank, differences, rank
from twinread.leaderboard._ranking import holm, paired_tests


def right_on(images, of):
    """Return a run with one case per image, which is right on these images."""
    return np.array([[image in images, 1] for image in range(of)], float)


def f1_run(seed, skill, images):
    generator = np.random.default_rng(seed)
    gold = np.random.default_rng(0).integers(0, 4, images)
    tp, fp = generator.binomial(gold, skill), generator.poisson(0.3, images)
    return np.stack([2 * tp, tp + fp + gold], axis=1).astype(float)


def scipy_gap(a, b):
    """Return row numbers and a statistic for SciPy, which cannot shuffle two-term rows."""
    rows = np.concatenate([a, b])

    def gap(first, second, axis):
        x, y = (rows[side.astype(int)].sum(axis=-2) for side in (first, second))
        return x[..., 0] / x[..., 1] - y[..., 0] / y[..., 1]

    return np.arange(len(rows)).reshape(2, -1), gap


@pytest.mark.parametrize(("skill", "images"), [(0.6, 12), (0.9, 12), (0.62, 150), (0.7, 150)])
def test_p_is_that_of_scipys_paired_permutation_test(skill, images):
    a, b = f1_run(1, skill, images), f1_run(2, 0.55, images)
    expected = stats.permutation_test(
        *scipy_gap(a, b), permutation_type="samples", vectorized=True, rng=1
    ).pvalue

    assert paired_tests([a, b], [(0, 1)])[0] == pytest.approx(expected, rel=0.08, abs=0.004)


@pytest.mark.parametrize(("only_a", "only_b"), [(5, 0), (6, 0), (20, 9), (7, 7)])
def test_on_accuracy_it_is_mcnemars_exact_test(only_a, only_b):
    a, b = right_on(range(40 + only_a), 99), right_on([*range(40), *range(99 - only_b, 99)], 99)
    expected = stats.binomtest(only_a, only_a + only_b).pvalue

    assert paired_tests([a, b], [(0, 1)])[0] == pytest.approx(expected, abs=0.005)


def test_the_interval_is_that_of_scipys_paired_bootstrap():
    a, b = f1_run(1, 0.7, 200), f1_run(2, 0.55, 200)
    expected = stats.bootstrap(*scipy_gap(a, b), paired=True, method="percentile", rng=1)

    gap = differences([a, b], [(0, 1)])[0, 1]

    assert gap.value == pytest.approx(np.divide(*a.sum(axis=0)) - np.divide(*b.sum(axis=0)))
    assert gap[1:] == pytest.approx(tuple(expected.confidence_interval), abs=0.008)


def test_many_questions_about_one_image_are_one_piece_of_evidence():
    few_images = [50 * right_on(right, 4) for right in (range(4), [])]
    many_images = [right_on(right, 200) for right in (range(200), [])]

    assert not rank(few_images).is_real(0, 1)
    assert rank(few_images).differences[0, 1] == (1, None, None)
    assert rank(many_images).is_real(0, 1)


def test_holms_correction():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm(np.array([0.6, 0.7])).tolist() == [1, 1]


def test_a_difference_must_survive_the_other_comparisons():
    a, b = right_on(range(56), 100), right_on(range(50), 100)

    assert rank([a, b]).is_real(0, 1)
    assert not rank([a, b, right_on(range(53), 100)]).is_real(0, 1)


def test_ties_need_not_be_transitive():
    ranking = rank([right_on(range(right), 100) for right in (50, 58, 95, 54, 5)])

    assert ranking.order == [2, 1, 3, 0, 4]
    assert [str(ranking.rank_of(run)) for run in ranking.order] == ["1", "2–3", "2–4", "3–4", "5"]


def test_among_very_many_pairs_a_clear_difference_survives_the_correction():
    p = paired_tests([right_on(range(40), 40), right_on([], 40)], [(0, 1)] * 1001)

    assert holm(p).max() < 0.05


def test_one_run_is_first():
    assert rank([right_on([], 3)]).rank_of(0) == Rank(1, 1)


def test_equally_good_runs_rarely_differ_significantly():
    boards = ([f1_run(4 * board + n + 1, 0.6, 40) for n in range(4)] for board in range(40))

    assert sum(min(rank(runs).p.values()) <= 0.05 for runs in boards) <= 4


_image = st.integers(0, 3).flatmap(
    lambda denominator: st.tuples(st.integers(0, denominator), st.just(denominator))
)


@settings(max_examples=25)
@given(st.lists(st.tuples(_image, _image, _image), min_size=1, max_size=30))
def test_the_order_of_the_runs_changes_nothing(images):
    runs = list(np.array(images, float).swapaxes(0, 1))
    ranking, backwards = rank(runs), rank(runs[::-1])

    for position, run in enumerate(ranking.order, start=1):
        best, worst = ranking.rank_of(run)
        assert best <= position <= worst
        assert backwards.rank_of(2 - run) == (best, worst)
    assert ranking.p[0, 1] == backwards.p[1, 2] == ranking.p[1, 0]
    assert ranking.differences[0, 1] == pytest.approx(backwards.differences[2, 1])
