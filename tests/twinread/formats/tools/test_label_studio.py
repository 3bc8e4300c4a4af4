import json

import pytest

from tests.support.factories import region
from tests.support.tools import percent, results, task, write
from twinread.taxonomy import preset

BOX = (40, 30, 240, 90)


@pytest.fixture
def export(tmp_path):
    return lambda *tasks: write(tmp_path / "export.json", list(tasks))


@pytest.fixture
def single_task(export):
    return lambda *regions: export(task("1.png", (1, [r for joined in regions for r in joined])))


def test_results_are_joined_by_their_id_and_percentages_become_pixels(read, single_task):
    first = results(percent(), transcription="007", style=["Printed"], sight=["Clear"])
    second = results(percent(x=0, y=50), id_="s", transcription="null")

    result = read(single_task(first[:1], second, first[1:], results({}, id_="q", quality=["Good"])))

    assert result.parts == [
        region("007", BOX, ["Printed", "Clear"]),
        region("null", (0, 150, 200, 210)),
    ]
    assert result.notes == "Labels and text for a whole image, left out: “quality”."


@pytest.mark.parametrize(
    ("shape", "box", "note"),
    [
        (percent(x=60, y=30, width=-50, height=-20), [40, 30, 240, 90], ""),
        (percent(x=-1, width=102), [0, 30, 400, 90], "Shapes cut"),
    ],
)
def test_a_backward_or_overshooting_rectangle_becomes_a_box(read, single_task, shape, box, note):
    result = read(single_task(results(shape, text="A")))

    assert result.parts == [region("A", box)]
    assert result.notes.startswith(note) if note else not result.notes


def test_points_brushes_and_stray_clicks_are_left_out_and_counted(read, single_task):
    shapes = [{"x": 5, "y": 5, "width": 1}, {"rle": [0]}, percent(width=0), percent()]

    result = read(single_task(*(results(shape, id_=str(n)) for n, shape in enumerate(shapes))))

    assert result.parts == [region("", BOX)]
    assert "no box, left out: 3" in result.notes


def test_only_submitted_blind_annotations_count(read, export):
    skipped = {"completed_by": 9, "result": [], "was_cancelled": True}
    starred = {"completed_by": 8, "result": [], "ground_truth": True}
    ana = {"id": 3, "email": "ana@example.org"}

    result = read(
        export(
            task("1.png", skipped, ("2", []), (ana, []), starred),
            task("2.png", (None, []), starred),
            task("3.png", skipped) | {"predictions": [{"result": results(percent())}]},
        )
    )

    assert result.who == [
        ("1.png", "label-studio-2"),
        ("1.png", "ana@example.org"),
        ("2.png", "export"),
        ("2.png", "label-studio-8"),
    ]
    for note in ("annotations, left out: 2", "two others, left out: 1", "annotation for: 1"):
        assert note in result.notes


@pytest.mark.parametrize(
    ("data", "image"),
    [
        ({"ocr": "/data/local-files/?d=shops/a%20b.jpg", "n": 3}, "shops/a b.jpg"),
        (
            {"img": "https://example.org/%E9%86%8B.png?sig=1", "by": "x"},
            "https://example.org/醋.png",
        ),
        ({"image": "s3://bucket/100%25.png", "mask": "m.png"}, "s3://bucket/100%25.png"),
    ],
)
def test_the_image_is_found_in_the_tasks_data(read, export, data, image):
    assert read(export(task("", (1, [])) | {"data": data})).who[0][0] == image


def test_the_kind_is_inferred_from_the_marks_unless_given(read, single_task):
    whole = results({}, id_="q", quality=["Good"])
    pair = results(percent(), transcription="teh", correction="the")
    leaf = [{"value": {"taxonomy": [["Shape", "Tiny"]]}}]

    assert read(single_task(leaf)).answers == [{"labels": ["Tiny"]}]
    assert read(single_task(whole)).answers == [{"labels": ["Good"]}]
    assert read(single_task(whole, pair), kind="labels").answers == [{"labels": ["Good"]}]
    assert read(single_task(pair)).parts == [{"wrong": "teh", "correct": "the", "box": list(BOX)}]


def test_lists_of_wrong_and_correct_words_are_paired_in_order(read, refusal, single_task):
    def typed(wrong, correct):
        both = {"wrong": wrong, "correct": correct}
        return single_task(
            [{"id": n, "from_name": n, "value": {"text": v}} for n, v in both.items()]
        )

    assert read(typed(["teh", "adn"], ["the", "and"])).parts == [
        {"wrong": "teh", "correct": "the"},
        {"wrong": "adn", "correct": "and"},
    ]
    assert "annotation 1: A pair needs both" in refusal(typed(["teh", "adn"], ["the"]))


def test_marks_of_another_kind_are_refused_and_not_read_as_empty(refusal, single_task):
    assert "kind “corrections”" in refusal(
        single_task(results(percent(), text="A")), kind="corrections"
    )
    assert "kind “labels”" in refusal(single_task(results(percent(), text="A")), kind="labels")
    assert "kind “regions”" in refusal(single_task(results({}, style=["x"])), kind="regions")


def test_the_same_choice_under_two_questions_is_two_labels(read, single_task):
    path = single_task(results({}, blurred=["yes"], turned=["yes"], style=["Printed"]))

    assert read(path).parts == ["blurred: yes", "turned: yes", "Printed"]


def test_a_field_counts_if_the_taxonomy_has_any_of_its_choices(read, refusal, single_task):
    project = {"taxonomy": preset("advspot"), "size": (400, 300)}
    known = results(percent(), text="A", style=["Tiny"], sight=["Clear"])

    result = read(single_task(known), **project)

    assert result.parts == [region("A", BOX, ["tiny"])]
    assert result.notes.endswith("lacks, left out: “Clear”.")
    assert "“Huge” is not" in refusal(
        single_task(known, results(percent(), id_="s", style=["Huge"])), **project
    )
    assert "“Good” is not" in refusal(single_task(results({}, quality=["Good"])), **project)


def test_two_unknown_text_fields_need_the_transcription_named(read, refusal, single_task):
    path = single_task(results(percent(), says="OPEN", remark="faded"))

    assert "“remark”, “says”. Say which" in refusal(path)
    assert "named “nope”" in refusal(path, text_field="nope")
    result = read(path, text_field="Says")
    assert (result.parts, result.notes) == (
        [region("OPEN", BOX)],
        "Text fields that are left out: “remark”.",
    )


def test_without_a_stated_size_percentages_are_of_the_stored_image(read, refusal, single_task):
    assert read(single_task(results(percent(), None)), size=(400, 300)).parts == [region("", BOX)]
    assert "needs “original_width”" in refusal(single_task(results(percent(rotation=5), None)))


def test_each_bad_task_is_named(refusal, export):
    two_images = task("", (1, []), number=8) | {"data": {"a": "a.png", "b": "b.png"}}
    path = export(task("1.png", (1, results(percent(x="left"))), number=7), two_images, 5)

    assert [line.partition(": ")[0] for line in refusal(path).splitlines()] == [
        "export.json, task 7, annotations[0].result[0].value.x",
        "export.json, task 8, annotation 1",
        "export.json, [2]",
    ]


def test_a_file_cut_short_is_refused(refusal, tmp_path):
    cut = write(tmp_path / "cut.json", json.dumps([task("1.png", (1, []))], indent=1)[:-2])

    assert refusal(cut).startswith("cut.json, line 14: This is not JSON")
