"""Agreement on regions, where a missed or misread region is a disagreement."""

import random
import tracemalloc
from dataclasses import replace
from string import ascii_lowercase

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from sklearn.metrics import cohen_kappa_score

from twinread.agreement import Record, hide_categories, measure
from twinread.intervals import wilson
from twinread.kinds import KINDS, Rules

REGIONS, LABELS = KINDS["regions"], KINDS["labels"]


def image(*pairs, raters=("a", "b")):
    """Return a record from pairs of texts at one position. None means no region."""
    a, b = (
        {
            "regions": [
                {"box": [0, 30 * n, 90, 30 * n + 20], "text": pair[side]}
                for n, pair in enumerate(pairs)
                if pair[side] is not None
            ]
        }
        for side in (0, 1)
    )
    return Record.of(REGIONS.compare(a, b, Rules()), raters)


def test_missed_and_misread_regions_lower_kappa():
    records = [image(("OPEN", "OPEN"), ("SALE", "SEAL"), ("EXIT", None)), image()]

    report = measure(REGIONS, None, records)

    assert (report["kappa"]["value"], report["alpha"]["value"]) == approx((5 / 13, 5 / 12))
    assert report["by_pair"][0]["kappa"] == report["kappa"]
    assert report["kappa"]["n"] == 4


def test_without_text_or_labels_box_f1_is_the_headline():
    report = measure(REGIONS, None, [image(("", ""), ("", None)), image()])

    for name in ("kappa", "alpha", "ac1", "pabak", "text_agreement"):
        assert report[name]["value"] is None
    assert "box F1" in report["by_pair"][0]["kappa"]["reason"]
    assert report["box_f1"]["value"] == approx(2 / 3)


words = st.sampled_from(["A", "B", "C", "D", None])
images = st.lists(st.lists(st.tuples(words, words), max_size=4), min_size=1, max_size=8)


@settings(max_examples=25)
@given(images)
def test_kappa_and_alpha_equal_those_of_the_reference_packages(drawn):
    records = [image(("X", "Y"), ("X", "X")), *(image(*pairs) for pairs in drawn)]
    _, codes = np.unique([unit for record in records for unit in record.units], return_inverse=True)
    ratings = codes.reshape(-1, 2).T

    report = measure(REGIONS, None, records)

    assert report["kappa"]["value"] == approx(cohen_kappa_score(*ratings))
    alpha = krippendorff.alpha(ratings, level_of_measurement="nominal")
    assert report["alpha"]["value"] == approx(alpha)


def team(images, vocabulary, names="abcde"):
    draw = random.Random(1)

    def unit():
        word = str(draw.randrange(vocabulary))
        return word, draw.choice([word, word, word, "", word + "x"])

    blank = image()
    return [
        replace(blank, raters=tuple(draw.sample(names, 2)), units=[unit() for _ in range(3)])
        for _ in range(images)
    ]


# In the large team, some categories have few users and others have most.
@pytest.mark.parametrize("names", ["abcde", ascii_lowercase], ids=["small", "large"])
def test_a_teams_chance_agreement_comes_from_the_two_who_rated(names):
    records = team(60, 6, names)
    ratings_by_name = {name: [] for name in names}
    for record in records:
        for name, ratings in zip(record.raters, zip(*record.units, strict=True), strict=True):
            ratings_by_name[name] += ratings
    chance = np.mean(
        [np.equal.outer(*(ratings_by_name[name] for name in r.raters)).mean() for r in records]
    )
    observed = np.mean([a == b for record in records for a, b in record.units])

    kappa = measure(REGIONS, None, records, breakdowns=False)["kappa"]["value"]

    assert kappa == approx((observed - chance) / (1 - chance))


def test_hiding_categories_or_shuffling_images_changes_no_figure():
    records = team(60, 40)
    known = {category for record in records[:30] for unit in record.units for category in unit}
    hidden = [*records[:30], *hide_categories(records[30:], known | {""})]
    renamed = [
        replace(r, units=[tuple(c and c[::-1] + "?" for c in unit) for unit in r.units])
        for r in records
    ]

    assert hidden != records
    assert measure(REGIONS, None, renamed[::-1]) == measure(REGIONS, None, records)
    assert measure(REGIONS, None, hidden) == measure(REGIONS, None, records)


def with_overlaps(records, overlaps):
    counts = ({"iou": 3 * overlap, "partners": 3} for overlap in overlaps)
    return [replace(r, counts=c) for r, c in zip(records, counts, strict=True)]


def test_images_that_differ_only_in_their_texts_and_overlaps_may_come_in_any_order():
    texts = [str(n // 2) for n in range(24)]  # Every text is on two images.
    records = [image((text, text)) for text in texts] + [image(("x", "y"))] * 6
    records = with_overlaps(records, np.linspace(0.6, 1, 30))
    shuffled = random.Random(0).sample(records, 30)

    assert measure(REGIONS, None, shuffled) == measure(REGIONS, None, records)


@pytest.mark.parametrize("values", [3, 10**6], ids=["repeated", "distinct"])
def test_mean_ious_interval_matches_a_plain_bootstrap(values):
    generator = np.random.default_rng(1)
    overlaps = generator.integers(values, size=200) / values
    plain = generator.choice(overlaps, (4000, 200)).mean(axis=1)

    figure = measure(REGIONS, None, with_overlaps([image()] * 200, overlaps))["mean_iou"]

    assert (figure["value"], figure["n"]) == (approx(overlaps.mean()), 600)
    assert [figure["low"], figure["high"]] == approx(np.quantile(plain, [0.025, 0.975]), abs=0.005)


def test_memory_does_not_grow_with_the_square_of_the_categories():
    records = team(5000, 10**9)
    tracemalloc.start()
    measure(REGIONS, None, records, breakdowns=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < 150e6  # A dense table of its 18,000 categories would take 2.6 GB.


@pytest.mark.parametrize("name", ["kappa", "alpha", "ac1", "pabak", "box_f1", "mean_iou"])
def test_no_interval_of_regions_has_zero_width(name):
    figure = measure(REGIONS, None, [image((text, text)) for text in "ABCDE"])[name]

    assert 0 < figure["low"] < figure["value"] == figure["high"] == approx(1)


def test_five_agreeing_images_take_their_bounds_from_wilson():
    agreed = [LABELS.compare({"labels": [x]}, {"labels": [x]}, Rules()) for x in "xxxyy"]

    kappa = measure(LABELS, None, [Record.of(comparison, ("a", "b")) for comparison in agreed])[
        "kappa"
    ]

    chance = 0.6**2 + 0.4**2
    assert (kappa["low"], kappa["high"]) == approx(((wilson(5, 5)[0] - chance) / (1 - chance), 1))
