import json

import pytest

from twinread.agreement import Record, measure, measure_file
from twinread.errors import InputError
from twinread.kinds import KINDS, Rules
from twinread.taxonomy import preset


@pytest.fixture
def answers(tmp_path):
    def write(field, *rows):
        path = tmp_path / "a.jsonl"
        lines = ({"image": i, "annotator": a, "answer": {field: parts}} for i, a, parts in rows)
        path.write_text("\n".join(map(json.dumps, lines)))
        return path

    return write


def two_answers_each(*images):
    return [
        (f"{i}.jpg", f"a{side}", parts[side]) for i, parts in enumerate(images) for side in (0, 1)
    ]


def region(left, **more):
    return {"box": [left, 0, left + 50, 20], "text": "OPEN", **more}


def test_a_file_gives_the_figures_of_a_project_with_the_same_answers(answers):
    kind, taxonomy = KINDS["regions"], preset("advspot")
    images = [
        ([region(0, labels=["tiny"])], [region(2, labels=["tiny"])]),
        ([region(0, labels=["tiny", "rotated"])], [region(5, labels=["rotated"])]),
        ([region(0, labels=[]), region(90, labels=[])], [region(1, labels=[])]),
    ]
    compared = [kind.compare({"regions": a}, {"regions": b}, Rules(taxonomy)) for a, b in images]
    records = [Record.of(c, ("a0", "a1"), "und") for c in compared]
    project = measure(kind, taxonomy, records)
    path = answers("regions", *two_answers_each(*images), ("lone.jpg", "a0", []))

    report = measure_file(path, taxonomy=taxonomy)

    assert report["notes"].pop().endswith("1 of the images, such as “lone.jpg”.")
    assert report == project | {"kind": "regions", "unpaired": 1}
    inferred = measure_file(path)
    for name in ("kappa", "alpha", "ac1", "pabak", "box_f1", "by_pair", "by_language"):
        assert inferred[name] == project[name]


def test_labels_are_single_choice_among_those_seen_if_every_answer_has_one(answers):
    images = [(["x"], ["x"]), (["y"], [" Y"]), (["z"], ["y"]), (["x"], ["x"])]

    report = measure_file(answers("labels", *two_answers_each(*images)))

    assert list(report["by_label"]) == ["x", "y", "z"]
    assert report["pabak"]["value"] == pytest.approx((3 * 0.75 - 1) / 2)


def test_labels_are_otherwise_each_present_or_absent(answers):
    report = measure_file(answers("labels", *two_answers_each((["x"], ["x"]), ([], ["y"]))))

    assert report["pabak"]["value"] == (1 + 0) / 2


def test_a_region_may_leave_its_labels_out_where_no_taxonomy_is_given(answers):
    images = [([region(0)], [region(0, labels=[])]), ([region(0, labels=["x"])], [region(0)])]

    assert measure_file(answers("regions", *two_answers_each(*images)))["agreed"] == 1


def test_the_same_answer_twice_counts_once(answers):
    path = answers("labels", ("i", "a", ["x", "y"]), ("i", "A", ["y", "x"]), ("i", "b", ["x"]))

    assert measure_file(path)["items"] == 1


@pytest.mark.parametrize("other", ["shops/A B.JPG", "shops/a\xa0b.jpg", ".\\shops\\a b.jpg"])
def test_an_image_may_be_spelt_in_two_ways(answers, other):
    report = measure_file(answers("labels", ("shops/a b.jpg", "a", ["x"]), (other, "b", ["x"])))

    assert (report["items"], report["unpaired"]) == (1, 0)


def test_names_that_differ_only_in_case_stay_apart_if_each_has_two_answers(answers):
    rows = [(image, who, ["x"]) for image in ("aB.jpg", "Ab.jpg") for who in "ab"]

    assert measure_file(answers("labels", *rows))["items"] == 2


def test_a_changed_answer_and_an_unknown_label_are_errors_in_their_rows(answers):
    rows = [("i", "a", []), ("i", "b", []), ("i", "c", []), ("i", "a", ["tiny"]), ("j", "a", ["?"])]

    with pytest.raises(InputError) as raised:
        measure_file(answers("labels", *rows), taxonomy=preset("advspot"))

    assert str(raised.value).splitlines() == [
        "a.jsonl, line 4: a has already given a different answer for i.",
        "a.jsonl, line 5: “?” is not a label of this taxonomy.",
    ]


def test_a_file_may_have_more_labels_than_a_taxonomy(answers):
    images = [([str(n)], [str(n + n % 2)]) for n in range(2100)]

    report = measure_file(answers("labels", *two_answers_each(*images)))

    assert report["kappa"]["value"] == pytest.approx(0.5, abs=0.001)
    assert (len(report["by_label"]), len(report["confusion"]["counts"])) == (2101, 200)
