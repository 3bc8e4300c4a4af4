import pytest

from twinread.errors import InputError
from twinread.kinds import KINDS
from twinread.kinds.scorers import Marked
from twinread.scoring import Benchmark, Prediction, headline_of, mark, report, score

BOX, OTHER_BOX = [20, 10, 100, 50], [120, 60, 180, 90]


def benchmark(kind, *items):
    sized = [{"id": n, "width": 200, "height": 100} | item for n, item in enumerate(items)]
    return Benchmark.read({"format": "twinread/1", "kind": kind, "items": sized})


def replies(**by_id):
    return [Prediction(id_.strip("_"), reply=reply) for id_, reply in by_id.items()]


def typos(*pairs):
    return {"answer": {"pairs": [{"wrong": wrong, "correct": right} for wrong, right in pairs]}}


def signs():
    regions = [
        {"box": BOX, "text": "OPEN", "labels": ["tiny"]},
        {"box": OTHER_BOX, "text": "SALE", "labels": ["mirrored"]},
    ]
    questions = [{"id": r["text"], "answer": r["text"], **r} for r in regions]
    return benchmark("regions", {"answer": {"regions": regions}, "questions": questions})


@pytest.mark.parametrize("scorer", [s for kind in KINDS.values() for s in kind.scorers])
def test_every_headline_is_a_plain_ratio(scorer):
    for metric in headline_of(scorer), headline_of(scorer, of_labels=True):
        assert metric.main
        assert not metric.macro


def test_a_subset_scores_as_a_benchmark_of_its_own():
    items = typos(("teh", "the")), typos(), typos(("adn", "and"))
    predictions = replies(_0='[["teh", "the"]]', _1='[["a", "b"]]', _2="[]")

    assert score(benchmark("corrections", *items), predictions, only=["0", "1"]) == score(
        benchmark("corrections", *items[:2]), predictions[:2]
    )


def test_a_subset_still_refuses_unknown_ids():
    with pytest.raises(InputError, match="unknown"):
        mark(benchmark("corrections", typos()), replies(_9="[]"), only=["0"])


def test_a_scorer_can_be_named():
    assert [score(signs(), [], name)["missing"] for name in ("questions", "spotting")] == [2, 1]
    with pytest.raises(InputError, match="not scored by “labels”"):
        mark(signs(), [], "labels")


def test_corrections():
    marks = mark(
        benchmark("corrections", typos(("teh", "the"), ("tehre", "there"), ("an", "and")), typos()),
        replies(_0='[["Teh", "The"], ["tehre", "there"], ["cat", "car"]]', _1="[]"),
    )
    gold, predicted = marks.sides(marks.marks[0])

    assert [marks.is_right(case_mark) for case_mark in marks] == [False, True]
    assert marks.labels_lost(marks.marks[0]) == {"letter-omission"}
    assert gold[2] == Marked("an → and", False, ["letter-omission"])
    assert [part.matched for part in (*gold, *predicted)] == [True, True, False] * 2
    assert marks.terms(headline_of(marks.scorer)).tolist() == [[4, 6], [0, 0]]
    assert report(marks)["token_correction"]["f1"] == 4 / 6


def test_an_images_questions_are_one_row_of_terms():
    marks = mark(signs(), replies(OPEN='{"text": "open", "bbox": [0, 0, 500, 500]}', SALE="Sold"))
    right, wrong = marks

    assert marks.terms(headline_of(marks.scorer)).tolist() == [[1, 2]]
    assert marks.sides(right)[1] == [Marked("open", True, box=[0, 0, 100, 50])]
    assert marks.sides(wrong) == (
        [Marked("SALE", False, ["mirrored"], OTHER_BOX)],
        [Marked("Sold", False)],
    )
    assert (marks.labels_lost(right), marks.labels_lost(wrong)) == (set(), {"mirrored"})


def test_a_region_spotted_twice_is_matched_once():
    twice = [{"text": "OPEN", "box": [22, 10, 100, 50]}, {"text": "OPEN", "box": BOX}]
    marks = mark(signs(), [Prediction("0", {"regions": twice})])
    gold, predicted = marks.sides(marks.marks[0])

    assert [part.matched for part in gold] == [True, False]
    assert [part.matched for part in predicted] == [False, True]


def test_a_label_counts_as_an_error_when_missed_and_when_wrongly_given():
    items = ({"answer": {"labels": labels}} for labels in (["a", "b"], ["c"]))
    marks = mark(benchmark("labels", *items), replies(_0='["a", "c"]'))

    assert marks.labels_lost(marks.marks[0]) == {"b", "c"}
    assert marks.sides(marks.marks[0])[1] == [Marked("", True, ["a"]), Marked("", False, ["c"])]
