"""Files with any number of raters, checked against other implementations."""

import json
import random
from itertools import combinations

import krippendorff
import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn.metrics import cohen_kappa_score

from tests.support.tools import write
from twinread.agreement import _panels, _report, measure_file
from twinread.errors import InputError
from twinread.taxonomy import Taxonomy

SCALE = [1, 2, 3, 10]


def ratings(seed, raters, gaps):
    """Return a row for each image, in which a missing rating is 0."""
    chance = random.Random(seed)
    return np.array(
        [
            [
                0 if chance.random() < gaps else chance.choice([truth, *SCALE, truth])
                for _ in range(raters)
            ]
            for truth in chance.choices(SCALE, k=25)
        ]
    )


@pytest.fixture
def measured(tmp_path):
    def measured(rows, **options):
        lines = [",".join(f"r{n}" for n in range(len(rows[0])))]
        lines += [",".join(str(value or "") for value in row) for row in rows]
        return measure_file(write(tmp_path / "t.csv", "\n".join(lines)), **options)

    return measured


def fleiss(rows):
    counts, m = np.array([[np.sum(row == k) for k in SCALE] for row in rows]), rows.shape[1]
    observed = ((counts * (counts - 1)).sum(axis=1) / (m * (m - 1))).mean()
    chance = np.square(counts.sum(axis=0) / counts.sum()).sum()
    return (observed - chance) / (1 - chance)


@pytest.mark.parametrize(("seed", "raters", "gaps"), [(1, 2, 0), (2, 3, 0), (3, 5, 0.3)])
def test_alpha_fleiss_and_each_pairs_kappa(measured, seed, raters, gaps):
    rows = ratings(seed, raters, gaps)

    report = measured(rows)

    data = np.where(rows, rows, np.nan).T
    assert report["alpha"]["value"] == approx(
        krippendorff.alpha(data, level_of_measurement="nominal")
    )
    if gaps:
        assert "same number of answers" in report["fleiss"]["reason"]
    else:
        assert report["fleiss"]["value"] == approx(fleiss(rows))
        assert report["fleiss"]["low"] < report["fleiss"]["value"] < report["fleiss"]["high"]
    for pair, (a, b) in zip(report["by_pair"], combinations(range(raters), 2), strict=True):
        shared = rows[(rows[:, a] > 0) & (rows[:, b] > 0)]
        assert (pair["annotators"], pair["items"]) == ([f"r{a}", f"r{b}"], len(shared))
        assert pair["kappa"]["value"] == approx(cohen_kappa_score(shared[:, a], shared[:, b]))
    json.dumps(report, allow_nan=False)


def test_each_pair_weighs_less_on_an_image_with_more_answers(measured):
    report = measured([[1, 1, 1], [1, 1, 2], [1, 2, 0], [2, 0, 0]])

    assert (report["items"], report["agreed"], report["unpaired"]) == (3, 1, 1)
    assert report["agreement"] == approx((3 / 2 + 1 / 2 + 0) / (3 / 2 + 3 / 2 + 1))
    assert report["by_label"]["1"]["used"] == 6
    assert report["confusion"]["counts"] == [[4, 3], [3, 0]]


def test_complete_agreement_has_an_interval_and_no_variety_has_a_reason(measured):
    report = measured([[1] * 4, [2] * 4, [1] * 4])

    assert report["kappa"]["value"] == report["fleiss"]["value"] == 1 > report["fleiss"]["low"]
    assert report["agreement_interval"]["low"] < 1
    assert "never vary" in measured([[1] * 4] * 7)["kappa"]["reason"]


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
def test_weighted_kappa_is_scikit_learns(measured, monkeypatch, weights):
    rows = ratings(4, 3, 0)
    expected = [
        cohen_kappa_score(rows[:, a], rows[:, b], weights=weights)
        for a, b in combinations(range(3), 2)
    ]

    two, three = measured(rows[:, :2], weights=weights), measured(rows, weights=weights)
    monkeypatch.setattr(_report, "MAX_PAIRS_ONE_BY_ONE", 0)
    batched = measured(rows, weights=weights)

    assert two["kappa"]["value"] == approx(expected[0])
    assert "1 < 2 < 3 < 10." in two["notes"][0]
    for report in (three, batched):
        assert [pair["kappa"]["value"] for pair in report["by_pair"]] == approx(expected)
    assert min(expected) < three["kappa"]["value"] < max(expected)


def test_words_take_their_order_from_a_taxonomy(measured):
    rows, order = [["low", "mid"], ["high", "high"], ["mid", "low"]], ["low", "mid", "odd", "high"]
    taxonomy = Taxonomy.read({"categories": [{"id": "c", "labels": [{"id": i} for i in order]}]})

    report = measured(rows, weights="linear", taxonomy=taxonomy)

    expected = cohen_kappa_score(*zip(*rows, strict=True), labels=order, weights="linear")
    assert report["kappa"]["value"] == approx(expected)
    with pytest.raises(InputError, match="needs the labels’ order"):
        measured(rows, weights="linear")
    with pytest.raises(InputError, match="linear or quadratic"):
        measured(rows, weights="cubic")


def test_regions_of_three_people(tmp_path):
    texts = {"1.png": ["OPEN", "OPEN", "OPEN"], "2.png": ["SALE", "SEAL", None]}
    lines = [
        {
            "image": image,
            "annotator": name,
            "answer": {"regions": [{"box": [0, 0, 9, 9], "text": text}] * bool(text)},
        }
        for image, three in texts.items()
        for name, text in zip("abc", three, strict=True)
    ]
    path = write(tmp_path / "a.json", lines)

    report = measure_file(path)

    expected = krippendorff.alpha([[0, 1], [0, 2], [0, 3]], level_of_measurement="nominal")
    assert report["alpha"]["value"] == approx(expected)
    assert report["box_f1"]["value"] == approx(8 / 10)
    assert [pair["agreed"] for pair in report["by_pair"]] == [1, 1, 1]
    with pytest.raises(InputError, match="exactly one label"):
        measure_file(path, weights="linear")


def test_too_many_pairs_are_refused(measured, monkeypatch):
    monkeypatch.setattr(_panels, "MAX_PAIRS_OF_ANSWERS", 5)

    with pytest.raises(InputError, match="There are 6 pairs of answers"):
        measured([[1, 2, 1, 1]])
