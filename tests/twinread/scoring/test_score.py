import numpy as np
import pytest
from scipy.stats import binomtest, bootstrap

from twinread.errors import InputError
from twinread.kinds import KINDS
from twinread.kinds.scorers import Item
from twinread.scoring import Benchmark, Prediction, score

TINY = {"labels": ["tiny"]}


def test_unknown_and_repeated_ids_are_named_together():
    benchmark = Benchmark(KINDS["labels"], [Item("a", TINY)])
    predictions = [Prediction(id_, TINY, where=f"line {n}") for n, id_ in enumerate("axay", 1)]

    with pytest.raises(InputError) as raised:
        score(benchmark, predictions)

    assert [str(problem).split(" is ")[0] for problem in raised.value.problems] == [
        "line 2: The id “x”",
        "line 3: The id “a”",
        "line 4: The id “y”",
    ]


def test_a_parsed_answer_overrides_the_raw_reply():
    benchmark = Benchmark(KINDS["labels"], [Item("a", TINY)])

    assert score(benchmark, [Prediction("a", TINY, reply="[]")])["accuracy"] == 1


@pytest.mark.parametrize("right", [0, 11, 30])
def test_a_proportion_of_images_has_wilsons_interval(scored, right):
    report = scored("labels", [{"answer": TINY}] * 30, dict.fromkeys(range(right), TINY))

    low, high = binomtest(right, 30).proportion_ci(method="wilson")
    assert report["intervals"]["accuracy"] == pytest.approx({"low": low, "high": high, "n": 30})


def test_a_perfect_score_is_not_certain(scored):
    report = scored("labels", [{"answer": TINY}] * 5, dict.fromkeys(range(5), TINY))

    assert report["intervals"]["macro_f1"]["low"] < 0.6


def questions(outcomes):
    """Return items and predictions: an item for each row, a right or wrong one for each cell."""
    asked = {"answer": "OPEN", "box": [0, 0, 5, 5], "labels": ["tiny"]}
    items = [
        {"id": i, "width": 9, "height": 9, "answer": {"regions": []}}
        | {"questions": [asked | {"id": f"{i}-{j}"} for j in range(len(row))]}
        for i, row in enumerate(outcomes)
    ]
    return items, {
        f"{i}-{j}": {"text": "OPEN" if right else "SHUT", "box": [0, 0, 5, 1 + (i + j) % 7]}
        for (i, j), right in np.ndenumerate(outcomes)
    }


def test_the_bootstrap_resamples_images_and_not_their_questions(scored):
    images = np.arange(100) < 40

    report = scored("regions", *questions(np.repeat(images[:, None], 5, axis=1)))

    low, high = bootstrap([images], np.mean, method="percentile", rng=0).confidence_interval
    expected = {"low": low, "high": high, "n": 500}
    assert report["intervals"]["accuracy"] == pytest.approx(expected, abs=0.015)


def test_order_changes_no_digit(scored):
    items, predictions = questions(np.random.default_rng(0).random((30, 3)) < 0.5)

    backwards = scored("regions", items[::-1], dict(reversed(predictions.items())))

    assert backwards == scored("regions", items, predictions)
