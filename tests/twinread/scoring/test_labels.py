import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer


def item(*labels):
    return {"answer": {"labels": list(labels)}}


labels = st.sets(st.sampled_from("abcd"), max_size=3)


@settings(max_examples=25)
@given(st.lists(st.tuples(labels, labels), max_size=8))
def test_scores_equal_scikit_learns(scored, images):
    gold, predicted = zip(({"a"}, {"b"}), *images, strict=True)
    binary = MultiLabelBinarizer().fit(gold + predicted)
    truth = binary.transform(gold), binary.transform(predicted)

    report = scored("labels", [item(*g) for g in gold], dict(enumerate(map(list, predicted))))

    assert report["accuracy"] == pytest.approx(accuracy_score(*truth))
    assert report["macro_f1"] == pytest.approx(f1_score(*truth, average="macro"))
    f1_by_label = dict(zip(binary.classes_, f1_score(*truth, average=None), strict=True))
    assert {label: group["f1"] for label, group in report["by_label"].items()} == pytest.approx(
        {label: f1_by_label[label] for label in set().union(*gold)}
    )


@pytest.mark.parametrize("taxonomy", [None, "advspot"])
@pytest.mark.parametrize(
    "reply",
    [
        '<answer>["Mirrored", "tiny"]</answer>',
        "I think: {'labels': ['tiny', 'mirrored']}",
        "[mirrored, tiny]",
        "**Mirrored**, tiny.",
    ],
)
def test_replies_as_models_write_them(scored, reply, taxonomy):
    assert scored("labels", [item("mirrored", "tiny")], {0: reply}, taxonomy)["accuracy"] == 1


def test_prose_and_silence_are_wrong_even_where_the_gold_is_empty(scored):
    report = scored("labels", [item("tiny"), item(), item()], {0: "It is not tiny.", 1: ""})

    assert (report["accuracy"], report["unparsed"], report["missing"]) == (0, 2, 1)


def test_a_label_outside_the_taxonomy_is_wrong_but_is_no_class(scored):
    report = scored("labels", [item("tiny")], {0: '["tiny", "blurry"]'}, "advspot")

    assert (report["accuracy"], report["macro_f1"], list(report["by_label"])) == (0, 1, ["tiny"])


def test_a_benchmark_without_any_label_still_scores(scored):
    report = scored("labels", [item()], {0: "[]"})

    assert (report["accuracy"], report["intervals"]["macro_f1"]["n"]) == (1, 0)
