"""Label Studio's CSV, TSV and JSON-MIN, and people who each ran their own Label Studio."""

import csv
import io
import json

import pytest

from tests.support.tools import percent, results, task, write

SIZE = {"original_width": 400, "original_height": 300}
A, B = percent() | SIZE, percent(y=50) | SIZE


def row(image="/data/upload/1/0a1b2c3d-1.png", user=1, when="2026-03-02T10:00:00Z", **controls):
    facts = {"id": 1, "annotation_id": 1, "created_at": when, "lead_time": 2.5}
    return {"image": image, "annotator": user, **facts, **controls}


@pytest.fixture(params=["json", "csv", "tsv"])
def export(request, tmp_path):
    def export(*rows, name="e"):
        path = tmp_path / f"{name}.{request.param}"
        if request.param == "json":
            return write(path, rows)
        separator, names = "," if request.param == "csv" else "\t", {n for r in rows for n in r}
        table = csv.DictWriter(file := io.StringIO(), sorted(names), delimiter=separator)
        table.writeheader()
        for values in rows:
            table.writerow(
                {n: json.dumps(v) if type(v) in (list, dict) else v for n, v in values.items()}
            )
        return write(path, file.getvalue())

    return export


def test_regions_are_those_of_the_json_export(read, export, tmp_path):
    first = results(percent(), id_="a", transcription="OPEN", label=["sign"])
    second = results(percent(y=50), id_="b", transcription="007", label=["menu"])
    whole = [task("1.png", (1, first + second)), task("2.png", (1, second))]
    labels = [B | {"labels": ["menu"]}, A | {"labels": ["sign"]}]

    flat = export(
        row("1.png", bbox=[A, B], label=labels, transcription=["OPEN", "007"], shop="Bo"),
        row("2.png", bbox=[B], label=labels[:1], transcription="007", shop="Bo"),
    )

    assert read(flat).answers == read(write(tmp_path / "whole.json", whole)).answers
    assert "Other columns, left out: “shop”." in read(flat).notes


def test_texts_that_cannot_be_matched_to_regions_are_refused(refusal, export):
    message = refusal(export(row(bbox=[A, B], transcription="OPEN")))

    assert "transcription: It has 1 values for 2 regions" in message
    assert message.endswith("Export as JSON instead.")


def test_choices_several_choices_none_and_an_unanswered_task(read, export):
    result = read(
        export(
            row("1.png", choice="sign", shop="Bo"),
            row("2.png", choice={"choices": ["sign", "menu"]}),
            row("3.png", user="ana@example.org"),
            row("4.png", user="", annotation_id=None),
        )
    )

    assert [answer["labels"] for answer in result.answers] == [["sign"], ["sign", "menu"], []]
    assert result.who[2] == ("3.png", "ana@example.org")
    assert "nobody has submitted an annotation for: 1." in result.notes


def test_a_control_that_could_be_data_must_be_named(read, refusal, export):
    path = export(row(mood="calm", shop="Bo"))

    assert "“mood”, “shop”. Say which with --label-column." in refusal(path)
    assert read(path, columns={"labels": ["Mood"]}).parts == ["calm"]
    assert "holds any answers" in refusal(export(row()))


def test_a_damaged_cell_names_its_row_and_column(refusal, tmp_path):
    path = write(tmp_path / "e.csv", 'annotation_id,annotator,lead_time,box\n1,1,2,"[{""x"": 1"')

    assert refusal(path).startswith("e.csv, row 2, box: This is not JSON")


def people(result):
    return [name for _, name in result.who]


def test_files_with_the_same_user_are_different_people(read, export):
    a, b = export(row(choice="sign"), name="ana"), export(row(choice="menu"), name="bo")
    namesakes = [export(row(choice=name), name=f"{name}/export") for name in "xy"]

    assert people(read(a, b)) == ["ana", "bo"]
    assert people(read(a, b, renames={"bo": "ben"})) == ["ana", "ben"]
    assert len(set(people(read(*namesakes)))) == 2
    assert people(read(a, b, renames={"label-studio-1": "cy"})) == ["cy", "cy"]


def test_a_later_export_of_one_persons_work_is_not_a_second_person(read, export):
    when = "2026-03-02T10:00:00.123456Z"
    monday = export(row(choice="sign", when=when), name="monday")
    friday = export(row(choice="menu", when=when), row("2.png", choice="sign"), name="friday")

    assert set(people(read(monday, friday))) == {"label-studio-1"}


def test_batches_from_a_shared_server_keep_their_users(read, export):
    batches = [
        export(row(f"{image}.png", user, choice="sign"), name=f"{image}-{user}")
        for image in "ab"
        for user in (1, 2)
    ]

    assert people(read(*batches)) == ["label-studio-1", "label-studio-2"] * 2
