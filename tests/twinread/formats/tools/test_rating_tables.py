"""Tables of labels in the layouts that people make."""

import openpyxl
import pytest

from tests.support.tools import write
from twinread.taxonomy import Taxonomy

RATINGS = [("1.jpg", "sign", "sign"), ("2.jpg", "sign", "menu"), ("3.jpg", "menu", "menu")]
EXPECTED = {
    (image, who): [label]
    for image, *two in RATINGS
    for who, label in zip(("ana", "bo"), two, strict=True)
}


def wide(header, row):
    return "\n".join([header, *(row.format(*values, n=n) for n, values in enumerate(RATINGS))])


def long(header, row):
    rows = (row.format(*key, label, n=n) for n, (key, [label]) in enumerate(EXPECTED.items()))
    return "\n".join([header, *rows])


@pytest.fixture
def table(tmp_path):
    return lambda text, name="t.csv": write(tmp_path / name, text)


def labels(result):
    return {who: answer["labels"] for who, answer in zip(result.who, result.answers, strict=True)}


@pytest.mark.parametrize(
    "text",
    [
        wide("image,ana,bo", "{0},{1},{2}"),
        wide("Shop signs, March\n\nFoto;ana;bo", "{0};{1};{2}\n;;"),
        wide(",File name,ana,bo,Notes,majority,label", "{n},{0},{1},{2},seen,{1},{1}"),
        wide("ana\tbo\tid\tcity", "{1}\t{2}\t{0}\tOslo") + "\n\t\tTotal\t3",
        long("item_id,coder,category", "{0},{1},{2}"),
        long("id,WorkerId,Input.image_url,Answer.label,WorkTimeInSeconds", "{n},{1},{0},{2},4"),
        long("图片,标注员,标签", "{0},{1},{2}"),
        long("foto,wer,urteil", "{0},{1},{2}"),
        long("image,name,label", "{0},{1},{2}"),
        "rater,1.jpg,2.jpg,3.jpg\nana,sign,sign,menu\nbo,sign,menu,menu",
    ],
    ids=range(10),
)
def test_every_layout_gives_the_same_answers(read, table, text):
    result = read(table(text))

    assert labels(result) == EXPECTED
    assert result.notes.startswith("Read as a ")


def test_a_workbook_with_a_title(read, tmp_path):
    book = openpyxl.Workbook()
    for values in [["Shop signs"], [], ["Photo", "ana", "bo"], *RATINGS]:
        book.active.append(values)
    book.save(tmp_path / "t.xlsx")

    assert labels(read(tmp_path / "t.xlsx")) == EXPECTED


def test_a_file_for_each_annotator(read, table):
    ana, bo = (
        table(wide("file,rating,why", "{0},{1},x"), "ana.csv"),
        table(wide("id,type", "{0},{2}"), "bo/labels.csv"),
    )

    result = read(ana, bo)

    assert labels(result) == EXPECTED
    assert "Read as a file for each annotator, with labels in “rating”." in result.notes
    assert "Other columns, left out: “why”." in result.notes


def test_without_ids_a_row_is_an_image_unless_names_are_needed(read, refusal, table):
    path = table(wide("ana,bo", "{1},{2}\n"))

    assert labels(read(path, needs_names=False)) == {
        (f"#{i[0]}", a): v for (i, a), v in EXPECTED.items()
    }
    assert "No column names the images" in refusal(path)


def test_single_columns_keep_their_gaps_and_must_be_equally_long(read, refusal, table):
    ana, bo = table("label\nx\n\ny", "ana.csv"), table("label\nx\nx\ny", "bo.csv")

    assert read(ana, bo, needs_names=False).who[:2] == [("#1", "ana"), ("#3", "ana")]
    assert "ana.csv has another number of rows" in refusal(
        ana, table("label\nx"), needs_names=False
    )


def test_missing_values_and_whole_numbers_as_r_and_pandas_write_them(read, table):
    path = table("id,r1,r2,r3\n1,2,2.0,NA\n2,,n/a,1")
    scale = [{"id": id_} for id_ in ("1", "2", "N/A")]

    result = read(path)
    with_label = read(path, taxonomy=Taxonomy.read({"categories": [{"id": "c", "labels": scale}]}))

    assert labels(result) == {("1", "r1"): ["2"], ("1", "r2"): ["2"], ("2", "r3"): ["1"]}
    assert "not rated: 2 (“NA”, “n/a”)" in result.notes
    assert labels(with_label)["2", "r2"] == ["n/a"]


def test_headings_that_name_roles_can_be_two_annotators(read, table):
    result = read(table(wide("image,expert,reviewer", "{0},{1},{2}")))

    assert result.who[:2] == [("1.jpg", "expert"), ("1.jpg", "reviewer")]


def test_corrections_under_other_headings(read, table):
    result = read(table("File,Coder,Wrong,Correct\n1.jpg,ana,teh,the\n2.jpg,ana,,"))

    assert result.who == [("1.jpg", "ana"), ("2.jpg", "ana")]
    assert result.parts == [{"wrong": "teh", "correct": "the"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.jpg,sign,sign\n2.jpg,sign,menu", "The first row holds labels, not headings."),
        ("1,2\n2,2\n1,1", "The first row holds labels, not headings."),
        ("id,a_q1,a_q2,b_q1,b_q2\n1,0,1,0,1\n2,1,1,1,0", "several questions for each annotator"),
        ("cat,dog\n3,0\n2,1\n0,3\n1,2\n3,0", "seem to count votes"),
        ("item,rater,blur,glare\n1,a,x,p\n1,b,y,q", "“blur”, “glare” hold. Say which is which"),
        ("image,notes\n1.jpg,fine", "The table has no column of labels."),
        ("image,ana,bo\n1.jpg,x,x\n2.jpg,x,x\n3.jpg,x,x\n4.jpg,x,x,x", "row 5: The row has more"),
    ],
    ids=range(7),
)
def test_an_ambiguous_table_is_refused_with_the_cause(refusal, table, text, message):
    assert message in refusal(table(text), needs_names=False)


def test_columns_can_be_named(read, refusal, table):
    path = table("id,a_q1,a_q2,b_q1,b_q2\n1,0,1,0,0")

    assert labels(read(path, columns={"labels": ["A_q2", "b_q2"]})) == {
        ("1", "a_q2"): ["1"],
        ("1", "b_q2"): ["0"],
    }
    assert "No column with values is named “x”" in refusal(path, columns={"image": "x"})
