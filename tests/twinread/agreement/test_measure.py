import json
import random
from collections import Counter
from dataclasses import replace
from statistics import mean

import krippendorff
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from twinread.agreement import Record, measure
from twinread.errors import Message
from twinread.kinds import KINDS
from twinread.taxonomy import Taxonomy

CORRECTIONS, LABELS, REGIONS = KINDS["corrections"], KINDS["labels"], KINDS["regions"]
COEFFICIENTS = ("kappa", "alpha", "ac1", "pabak")
SINGLE_CHOICE = Taxonomy.read(
    {"categories": [{"id": "all", "labels": [{"id": id_} for id_ in "wxyz"]}]}
)
MULTIPLE_CHOICE = SINGLE_CHOICE.model_copy(update={"multiple": True})


def labelled(first, second, raters="ab", language="en", times=1):
    """Return a record in which each letter is a label."""
    ratings = [(tuple(first), tuple(second))]
    return Record(
        tuple(raters), language, first == second, bool(first + second), ratings, {}, times
    )


def corrected(first, second, shared, times=1):
    """Return a record from how many pairs each rater found, and how many both did."""
    ratings = [tuple(("error" if found else "clean",) for found in (first, second))]
    counts = {"pairs": first + second, "shared_pairs": 2 * shared}
    agreed = first == second == shared
    return Record(("a", "b"), "en", agreed, bool(first + second), ratings, counts, times)


def boxed(*partners, alone=0, iou=0.8, same_text=0):
    ratings = [(tuple(first), tuple(second)) for first, second in partners]
    n = len(partners)
    counts = {"boxes": 2 * n + alone, "partnered_boxes": 2 * n, "partners": n}
    counts |= {"iou": iou * n, "equal_texts": same_text, "texts": n}
    units = [(a or "-", b or "-") for a, b in partners] + [("-", "")] * alone
    return Record(("a", "b"), "en", False, True, ratings, counts, units=units)


def simulated(choices, team="ab", images=150):
    generator = random.Random(1)
    records = []
    for _ in range(images):
        truth, raters = generator.choice(choices), generator.sample(team, 2)
        habits = [choices[team.index(rater) % len(choices)] for rater in raters]
        answers = [truth if generator.random() < 0.7 else habit for habit in habits]
        records.append(labelled(*answers, raters, generator.choice(["en", "zh"])))
    return records


def columns(records, rate="".join):
    """Return the ratings of each of two annotators."""
    by_name = [sorted(zip(r.raters, r.ratings[0], strict=True)) for r in records]
    return [[rate(sides[side][1]) for sides in by_name] for side in (0, 1)]


def nominal_alpha(first, second):
    codes = np.unique([first, second], return_inverse=True)[1].reshape(2, -1)
    return krippendorff.alpha(codes, level_of_measurement="nominal")


def observed(first, second):
    return mean(a == b for a, b in zip(first, second, strict=True))


def gwet(first, second, q):
    shares = [count / (2 * len(first)) for count in Counter(first + second).values()]
    chance = sum(share * (1 - share) for share in shares) / (q - 1)
    return (observed(first, second) - chance) / (1 - chance)


def references(first, second, q):
    return {
        "kappa": cohen_kappa_score(first, second),
        "alpha": nominal_alpha(first, second),
        "ac1": gwet(first, second, q),
        "pabak": (q * observed(first, second) - 1) / (q - 1),
    }


def values(report):
    return {name: report[name]["value"] for name in COEFFICIENTS}


def team_kappa(records, rate="".join):
    rated = [dict(zip(r.raters, map(rate, r.ratings[0]), strict=True)) for r in records]
    counts = {
        name: Counter(row[name] for row in rated if name in row) for name in set().union(*rated)
    }
    chance = mean(
        sum(counts[a][k] / counts[a].total() * counts[b][k] / counts[b].total() for k in counts[a])
        for a, b in rated
    )
    return (mean(len(set(row.values())) == 1 for row in rated) - chance) / (1 - chance)


@pytest.mark.parametrize(
    ("choices", "q"), [("wxyz", 4), ("xxxy", 4), (["x", "", "y"], 5)], ids=["all", "two", "none"]
)
def test_single_choice_figures_equal_the_references(choices, q):
    records = simulated(choices)

    assert values(measure(LABELS, SINGLE_CHOICE, records)) == approx(
        references(*columns(records), q)
    )


def test_several_labels_average_the_references_over_the_labels_in_use():
    records = simulated(["x", "xy", "", "yz", "z"])
    by_label = {k: references(*columns(records, lambda r, k=k: k in r), q=2) for k in "xyz"}

    report = measure(LABELS, MULTIPLE_CHOICE, records)

    for label, expected in by_label.items():
        assert values(report["by_label"][label]) == approx(expected)
    assert values(report) == approx(
        {c: mean(e[c] for e in by_label.values()) for c in COEFFICIENTS}
    )
    assert report["by_label"]["w"]["used"] == 0
    assert values(report["by_label"]["w"]) == dict.fromkeys(COEFFICIENTS)


def test_a_teams_kappa_takes_chance_from_each_annotators_own_shares():
    records = simulated("wxyz", team="abc")

    report = measure(LABELS, SINGLE_CHOICE, records)

    assert report["kappa"]["value"] == approx(team_kappa(records))
    assert report["by_label"]["x"]["kappa"]["value"] == approx(
        team_kappa(records, lambda rating: "x" in rating)
    )


def test_each_pair_has_its_own_cohens_kappa():
    records = simulated("wxyz", team="cab")

    by_pair = measure(LABELS, SINGLE_CHOICE, records)["by_pair"]

    assert [pair["annotators"] for pair in by_pair] == [["a", "b"], ["a", "c"], ["b", "c"]]
    for pair in by_pair:
        shared = [r for r in records if sorted(r.raters) == pair["annotators"]]
        assert (pair["items"], pair["agreed"]) == (len(shared), sum(r.agreed for r in shared))
        assert pair["kappa"]["value"] == approx(cohen_kappa_score(*columns(shared)))
        assert pair["kappa"] == approx(measure(LABELS, SINGLE_CHOICE, shared)["kappa"])


def test_a_large_teams_pairs_have_values_without_intervals():
    records = [labelled(*answers, (f"a{i}", "b")) for i in range(201) for answers in ("xx", "yy")]

    report = measure(LABELS, SINGLE_CHOICE, records)

    assert report["by_pair"][200]["kappa"] == {"value": 1, "low": None, "high": None, "n": 2}


def test_a_language_has_the_same_figures_as_when_measured_alone():
    records = simulated("wxyz", team="abc")
    alone = measure(
        LABELS, SINGLE_CHOICE, [r for r in records if r.language == "zh"], breakdowns=False
    )

    assert measure(LABELS, SINGLE_CHOICE, records)["by_language"]["zh"] | {"notes": []} == alone


def test_corrections_have_detection_kappa_and_pair_f1():
    records = [corrected(0, 0, 0, 50), corrected(1, 1, 1, 35), corrected(2, 1, 0, 5)]

    report = measure(CORRECTIONS, None, [*records, corrected(1, 0, 0, 10)])

    assert [report[k] for k in ("items", "agreed", "disputed", "agreement")] == [100, 85, 15, 0.85]
    assert (report["marked_agreement"]["value"], report["marked_agreement"]["n"]) == (0.7, 50)
    assert report["kappa"]["value"] == approx(0.8)
    assert (report["pair_f1"]["value"], report["pair_f1"]["n"]) == (70 / 95, 95)
    assert [report["by_label"]["error"][key] for key in ("used", "both", "one")] == [90, 40, 10]
    assert report["confusion"] == {"categories": ["clean", "error"], "counts": [[50, 10], [10, 40]]}


def test_label_kappa_rates_each_partnered_region():
    records = [
        boxed(("x", "x"), ("x", ""), ("", ""), iou=0.9, same_text=3),
        boxed(("", ""), alone=2, iou=0.5),
    ]

    report = measure(REGIONS, MULTIPLE_CHOICE, records)

    assert report["label_kappa"]["value"] == approx(cohen_kappa_score([1, 1, 0, 0], [1, 0, 0, 0]))
    assert (report["label_kappa"]["n"], report["kappa"]["n"]) == (4, 6)
    figures = [report[name]["value"] for name in ("box_f1", "mean_iou", "text_agreement")]
    assert figures == approx([0.8, 0.8, 0.75])


def test_confusion_matrix_pairs_the_labels_that_only_one_rater_gave():
    records = [labelled("wx", "wy", times=3), labelled("y", "x"), labelled("w", "wz")]

    assert measure(LABELS, MULTIPLE_CHOICE, [*records, labelled("", "", times=2)])["confusion"] == {
        "categories": ["w", "x", "y", "z", None],
        "counts": [
            [4, 0, 0, 0, 0],
            [0, 0, 4, 0, 0],
            [0, 4, 0, 0, 0],
            [0, 0, 0, 0, 1],
            [0, 0, 0, 1, 2],
        ],
    }


def test_answers_with_several_labels_survive_a_change_to_single_choice():
    records = simulated(["x", "xy", "z"])

    assert measure(LABELS, SINGLE_CHOICE, records) == measure(LABELS, MULTIPLE_CHOICE, records)


@pytest.mark.parametrize(("agreed", "items"), [(0, 30), (184, 200), (5, 5)])
def test_agreement_has_wilsons_interval(agreed, items):
    records = [labelled("x", "x", times=agreed), labelled("x", "y", times=items - agreed)]

    figure = measure(LABELS, SINGLE_CHOICE, records)["agreement_interval"]

    wilson = binomtest(agreed, items).proportion_ci(method="wilson")
    assert (figure["low"], figure["high"]) == approx(tuple(wilson))


@pytest.mark.parametrize("team", ["ab", "abcdef"], ids=["repeated-rows", "distinct-rows"])
def test_kappas_interval_matches_a_plain_bootstrap(team):
    records, generator = simulated("wxyz", team, images=120), random.Random(2)
    plain = [team_kappa(generator.choices(records, k=120)) for _ in range(500)]

    kappa = measure(LABELS, SINGLE_CHOICE, records)["kappa"]

    assert [kappa["low"], kappa["high"]] == approx(np.quantile(plain, [0.025, 0.975]), abs=0.025)


def test_the_bootstrap_draws_images_and_not_regions():
    def interval(copies):
        records = [boxed(*[("x", "x"), ("", "")] * copies), boxed(*[("x", ""), ("", "")] * copies)]
        kappa = measure(REGIONS, MULTIPLE_CHOICE, records * 20)["kappa"]
        return kappa["low"], kappa["high"]

    assert interval(copies=25) == approx(interval(copies=1), abs=0.03)


def swapped(record):
    ratings = [[list(second), list(first)] for first, second in record.ratings]
    return replace(record, raters=record.raters[::-1], ratings=ratings)


def renamed(records, names):
    return [replace(r, raters=tuple(names["abcde".index(n)] for n in r.raters)) for r in records]


def without_names(report):
    pairs = sorted(json.dumps(pair | {"annotators": None}) for pair in report["by_pair"])
    return report | {"by_pair": pairs}


RECORDS = st.lists(
    st.builds(
        labelled,
        *[st.sampled_from(["", "x", "y"])] * 2,
        raters=st.permutations("abcde").map(lambda names: names[:2]),
        language=st.sampled_from(["en", "zh"]),
        times=st.integers(1, 3),
    ),
    max_size=8,
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(
    RECORDS,
    st.sampled_from([SINGLE_CHOICE, MULTIPLE_CHOICE]),
    st.permutations("vwxyz"),
    st.randoms(),
)
def test_order_sides_grouping_and_names_change_nothing(records, taxonomy, names, generator):
    singles = [replace(r, times=1) for r in renamed(records, names) for _ in range(r.times)]
    changed = [swapped(r) if generator.random() < 0.5 else r for r in singles]
    generator.shuffle(changed)

    report = measure(LABELS, taxonomy, records)

    assert without_names(measure(LABELS, taxonomy, changed)) == without_names(report)
    assert json.loads(json.dumps(report, allow_nan=False)) == report


@pytest.mark.parametrize("names", ["acbde", "badce", "cedab"])
def test_names_change_nothing_even_among_annotators_who_answered_alike(names):
    ring = ["ab", "bc", "cd", "de", "ea"]
    records = [labelled(*answers, pair, times=3) for pair in ring for answers in ("xx", "yy", "xy")]

    assert without_names(measure(LABELS, SINGLE_CHOICE, renamed(records, names))) == without_names(
        measure(LABELS, SINGLE_CHOICE, records)
    )


def test_the_headline_is_the_same_without_breakdowns_or_languages():
    records = simulated(["x", "xy", "z"], team="abc")
    one_language = [replace(record, language="und") for record in records]

    headline = measure(LABELS, MULTIPLE_CHOICE, one_language, breakdowns=False)

    assert "by_pair" not in headline
    assert headline.items() <= measure(LABELS, MULTIPLE_CHOICE, records).items()


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("taxonomy", [None, SINGLE_CHOICE], ids=["plain", "labelled"])
def test_without_images_every_figure_has_a_reason(kind, taxonomy):
    report = measure(kind, taxonomy, [])

    assert (report["items"], report["agreement"], report["by_pair"]) == (0, None, [])
    for name in ("agreement_interval", "marked_agreement", *COEFFICIENTS, *kind.ratios):
        assert report[name] == {"value": None, "reason": "No image has two answers yet.", "n": 0}
        assert isinstance(report[name]["reason"], Message)


def test_where_every_image_is_clean_kappa_is_undefined_and_ac1_is_not():
    report = measure(CORRECTIONS, None, [corrected(0, 0, 0, times=30)])

    assert values(report) == {"kappa": None, "alpha": None, "ac1": 1, "pabak": 1}
    assert "never vary" in report["kappa"]["reason"]
    assert report["marked_agreement"]["value"] is report["pair_f1"]["value"] is None


def test_regions_without_labels_or_partners_have_no_kappa():
    assert "label" in measure(REGIONS, None, [boxed(("", ""))])["kappa"]["reason"]
    report = measure(REGIONS, MULTIPLE_CHOICE, [boxed(alone=2)])
    assert (report["kappa"]["value"], report["mean_iou"]["value"]) == (None, None)
    assert report["box_f1"]["value"] == 0


@pytest.mark.parametrize(
    ("taxonomy", "counts", "note"),
    [
        (
            SINGLE_CHOICE,
            {("x", "x"): 94, ("x", "y"): 5, ("y", "y"): 1},
            "96% of the ratings are “x”",
        ),
        (
            SINGLE_CHOICE,
            {("", ""): 94, ("", "y"): 5, ("y", "y"): 1},
            "96% of the answers hold no label",
        ),
        (MULTIPLE_CHOICE, {("", ""): 94, ("", "y"): 5, ("y", "y"): 1}, "absent almost everywhere"),
        (SINGLE_CHOICE, {("x", "x"): 9, ("y", "y"): 9, ("x", "y"): 2}, "fewer than 30"),
        (SINGLE_CHOICE, {("x", "x"): 41, ("y", "y"): 41, ("x", "y"): 18}, None),
    ],
)
def test_a_note_appears_only_where_kappa_could_be_misread(taxonomy, counts, note):
    records = [labelled(*answers, times=times) for answers, times in counts.items()]

    notes = measure(LABELS, taxonomy, records)["notes"]

    assert [note in sentence for sentence in notes] == ([True] if note else [])
