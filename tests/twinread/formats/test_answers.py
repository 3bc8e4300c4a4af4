import json

import pytest

from twinread.errors import InputError
from twinread.formats.answers import AnswerRow, read_answers
from twinread.kinds import KINDS

TEH, ADN = {"wrong": "teh", "correct": "the"}, {"wrong": "adn", "correct": "and"}


@pytest.fixture
def lines(tmp_path):
    def write(*values):
        path = tmp_path / "a.jsonl"
        path.write_text("".join(f"{v if type(v) is str else json.dumps(v)}\n" for v in values))
        return path

    return write


@pytest.fixture
def table(tmp_path):
    def write(*rows):
        path = tmp_path / "a.csv"
        path.write_text("\n".join(rows))
        return path

    return write


def line(answer, image="x.jpg", annotator="a1"):
    return {"image": image, "annotator": annotator, "answer": answer}


def problems(path, kind=None):
    with pytest.raises(InputError) as raised:
        read_answers(path, kind)
    return [str(problem) for problem in raised.value.problems]


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_the_kind_follows_from_the_answers(lines, kind):
    answer = {kind.field: []}

    assert read_answers(lines(line(answer))) == (
        kind,
        [AnswerRow("a.jsonl, line 1", "x.jpg", "a1", answer)],
    )


def test_keys_and_annotators_ignore_letter_case_and_padding(lines):
    typed = {"Pairs": [{"WRONG": "teh", " correct": "the"}]}
    path = lines(line({"pairs": []}), {"Image": 7, "annotator ": " A1", "ANSWER": typed})

    assert read_answers(path)[1][1][1:] == ("7", "a1", {"pairs": [TEH]})


def test_every_problem_is_reported_at_once(lines):
    reported = problems(
        lines(
            line({"pairs": []}),
            "{oops",
            line({"pairs": [{"wrong": "teh"}]}),
            line({"pairs": []}, annotator=None),
            line({"pairs": []}, image="\ud800"),
            line({"pairs": []}) | {"Image": "y.jpg"},
            [],
        )
    )

    assert [problem.partition(":")[0] for problem in reported] == [
        "a.jsonl, line 2",
        "a.jsonl, line 3, pairs[0].correct",
        "a.jsonl, line 4",
        "a.jsonl, line 5, image",
        "a.jsonl, line 6",
        "a.jsonl, line 7",
    ]


def test_answers_of_another_kind_are_refused(lines):
    assert "line 1, labels" in problems(lines(line({"pairs": []})), KINDS["labels"])[0]


def test_a_file_without_answers_is_refused(lines, table):
    assert problems(lines("")) == ["a.jsonl: The file holds no answers."]
    assert problems(table("image,annotator,label")) == ["a.csv: The file holds no answers."]


def test_the_rows_of_one_answer_are_joined_even_if_not_adjacent(table):
    path = table("image,annotator,wrong,correct", "x,a1,teh,the", "x,a2,,", "x,A1,adn,and")

    assert read_answers(path) == (
        KINDS["corrections"],
        [
            AnswerRow("a.csv, row 2", "x", "a1", {"pairs": [TEH, ADN]}),
            AnswerRow("a.csv, row 3", "x", "a2", {"pairs": []}),
        ],
    )


def test_a_table_of_labels_has_a_row_for_each(table):
    kind, rows = read_answers(table("image;annotator;label", "x;a1;null", "x;a1;007"))

    assert (kind.name, rows[0].answer) == ("labels", {"labels": ["null", "007"]})


def test_bad_rows_of_a_table_are_each_named(table):
    reported = problems(
        table("image,annotator,wrong,correct", "x,a1,teh,the", "x,a1,adn,", "x,a1,,", ",a2,,")
    )

    assert reported[0] == "a.csv, row 3: A pair needs both the wrong text and its correction."
    assert reported[1].startswith("a.csv, row 4: a1 has both an empty row")
    assert reported[2] == "a.csv, row 5: “image” needs a name."


def test_columns_that_fit_two_kinds_require_the_kind_option(table):
    path = table("image,annotator,wrong,correct,label", "x,a1,teh,the,tiny")

    assert "--kind" in problems(path)[0]
    assert read_answers(path, KINDS["labels"])[1][0].answer == {"labels": ["tiny"]}


def test_columns_that_fit_no_kind_are_refused(table):
    assert (
        "image, annotator, wrong, correct"
        in problems(table("image,annotator,wrong", "x,a1,teh"))[0]
    )


def test_regions_have_no_table_form(table):
    assert "JSON Lines" in problems(table("image,annotator"), KINDS["regions"])[0]
