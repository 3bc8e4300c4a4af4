import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinread.errors import InputError


def answer(*pairs):
    return {"pairs": [{"wrong": wrong, "correct": correct} for wrong, correct in pairs]}


def item(*pairs, **fields):
    return {"answer": answer(*pairs), **fields}


def counts(level):
    return level["tp"], level["fp"], level["fn"]


ITEMS = [
    item(("teh", "the"), ("adn", "and"), language="en"),
    item(("处", "醋"), language="zh"),
    item(("flour", "flower"), language="en"),
    item(language="en"),
    item(),
]
PREDICTED = [[("Teh", "The")], [("处", "醋")], [("flour", "floor")], [("cat", "car")], []]


@pytest.fixture(
    params=[lambda p: answer(*p), lambda p: f"<answer>{json.dumps(p)}</answer>"],
    ids=["parsed", "raw"],
)
def report(request, scored):
    return scored("corrections", ITEMS, dict(enumerate(map(request.param, PREDICTED))), "revico")


def test_the_worked_example(report):
    for scores in (report, report["published"]):
        assert counts(scores["image_detection"]) == (3, 1, 0)
        assert counts(scores["token_detection"]) == (3, 1, 1)
        assert counts(scores["token_correction"]) == (2, 2, 2)
        assert counts(scores["token_correction_on_errors"]) == (2, 1, 2)
        assert scores["image_correction"] == pytest.approx(
            {"tp": 1, "fp": 1, "fn": 2, "tn": 1}
            | {"precision": 1 / 2, "recall": 1 / 3, "f1": 2 / 5, "accuracy": 2 / 5}
        )
    assert (report["n"], report["missing"], report["unparsed"], report["warnings"]) == (5, 0, 0, [])


def test_error_types_and_languages_have_their_own_scores(report):
    def recalls(groups):
        return {
            name: (group["token_detection"]["recall"], group["token_correction"]["recall"])
            for name, group in groups.items()
        }

    assert recalls(report["by_label"]) == {
        "letter-transposition": (0.5, 0.5),
        "word-confusion": (1, 0),
        "phonetic": (1, 1),
    }
    assert recalls(report["by_category"])["english-word"] == (1, 0)
    assert {k: v["n"] for k, v in report["by_language"].items()} == {"en": 3, "und": 1, "zh": 1}
    assert counts(report["by_language"]["en"]["token_correction"]) == (1, 2, 2)


def test_a_type_in_the_gold_overrides_the_rule(scored):
    items = [{"answer": {"pairs": [{"wrong": "teh", "correct": "the", "type": "typo"}]}}]

    assert list(scored("corrections", items, {})["by_label"]) == ["typo"]


def test_published_scores_neither_split_nor_normalise(scored):
    reply = '[["陈处", "陈醋"], ["ｔｅｈ", "the"], ["same", "same"]]'

    report = scored("corrections", [item(("处", "醋"), ("teh", "the"))], {0: reply})

    assert counts(report["token_correction"]) == (2, 0, 0)
    assert counts(report["published"]["token_correction"]) == (0, 3, 2)


@pytest.mark.parametrize(
    "reply",
    [
        '```json\n[["teh", "the"], ["adn", "and"]]\n```',
        "Maybe [[\"cat\", \"car\"]]? No: [('teh', 'the'), ('adn', 'and')]",
        '[["teh", "the"], ["adn", "and"]], each as [wrong, correct]',
        '[{"Wrong": "teh", "Correct": "the"}, {"error": "adn", "correction": "and"}]',
        '{"pairs": [["teh", "the"], ["adn", "and"], ["", ""]]}',
        '{"wrong": "teh", "correct": "the"}\n{"wrong": "adn", "correct": "and"}',
        '<think>[]</think><answer>[["teh adn", "the and"], ["ca',
    ],
)
def test_replies_as_models_write_them(scored, reply):
    report = scored("corrections", ITEMS[:1], {0: reply})

    assert counts(report["token_correction"]) == (2, 0, 0)


@pytest.mark.parametrize("reply", ["<answer>[]</answer>", "[[]]", "No errors.", "无错误。"])
def test_ways_to_say_that_an_image_is_clean(scored, reply):
    report = scored("corrections", [item()], {0: reply})

    assert (report["image_detection"]["tn"], report["unparsed"]) == (1, 0)


def test_missing_and_unreadable_replies_mean_no_error_and_are_reported(scored):
    report = scored("corrections", ITEMS, {0: "I cannot see.", 1: None, 3: '[["half"]]'})

    assert (report["missing"], report["unparsed"]) == (3, 2)
    assert (report["image_detection"]["fn"], report["image_detection"]["tn"]) == (3, 2)
    assert report["image_detection"]["precision"] == 0
    assert [warning.split(": ")[1] for warning in report["warnings"]] == [
        "3 (1, 2, 4).",
        "2 (0, 3).",
    ]


def test_a_parsed_answer_of_another_shape_is_refused(scored):
    with pytest.raises(InputError, match="“0” must look like"):
        scored("corrections", ITEMS, {0: {"labels": []}})


pairs = st.sets(st.tuples(st.sampled_from("ab"), st.sampled_from("xy")), max_size=2)


@settings(max_examples=15)
@given(st.lists(st.tuples(pairs, pairs), min_size=1, max_size=6))
def test_counts_follow_the_papers_formulas(scored, images):
    report = scored(
        "corrections",
        [item(*gold) for gold, _ in images],
        {index: answer(*predicted) for index, (_, predicted) in enumerate(images)},
    )

    def overlap(sets):
        return tuple(
            map(sum, zip(*((len(g & p), len(p - g), len(g - p)) for g, p in sets), strict=True))
        )

    wrong = [({w for w, _ in g}, {w for w, _ in p}) for g, p in images]
    assert counts(report["token_correction"]) == overlap(images)
    assert counts(report["token_detection"]) == overlap(wrong)
    assert counts(report["image_correction"]) == (
        sum(bool(g) and p == g for g, p in images),
        sum(not g and bool(p) for g, p in images),
        sum(bool(g) and p != g for g, p in images),
    )
