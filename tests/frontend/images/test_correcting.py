import pytest

from adjudication.models import Gold
from annotation.queue.answering import submit
from annotation.queue.conflicts import TooLateError
from tests.support.factories import (
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    region,
    signed_in,
)
from tests.support.forms import rendered_form


def gold():
    return Gold.objects.current().get().body


def corrector(item):
    client = signed_in(member(item.project, "lead", "lead").user)

    def correct(part, **values):
        path = f"/projects/signs/images/{item.key}/correct?part={part}"
        shown = client.get(path).context["form"]
        initial = {field.name: field.value() for field in shown if field.value()}
        return client.post(path, rendered_form(client, path) | initial | {"reason": "Why"} | values)

    return client, correct


def test_a_polygon_is_stretched_to_its_new_box():
    polygon = {"polygon": [[10, 20], [90, 10], [90, 40], [10, 50]], "text": "OPEN"}
    _, correct = corrector(answer_twice(make_project("regions", 1), {"regions": [polygon]}))

    correct(0, text="OPEN", box="20, 100, 60, 180")

    [stretched] = gold()["regions"]
    assert stretched["polygon"] == [[20, 120], [60, 100], [60, 160], [20, 180]]
    assert stretched["box"] == [20, 100, 60, 180]


def test_a_region_is_changed_added_and_removed_with_a_reason():
    polygon = {"polygon": [[10, 10], [90.25, 10], [90, 40], [10, 50]], "text": "OPNE"}
    item = answer_twice(make_project("regions", 1), {"regions": [polygon]})
    client, correct = corrector(item)
    [before] = gold()["regions"]

    correct(0, text="OPEN", reason="A typo <b>")
    assert gold()["regions"] == [before | {"text": "OPEN"}]
    correct("new", text="LATE", box="10, 100, 90, 140")
    correct(0, unreadable="on")
    assert [r["text"] for r in gold()["regions"]] == ["LATE"]
    assert gold()["ignored"][0]["polygon"] == before["polygon"]
    correct(1, remove="")
    assert gold() == {"regions": [region("LATE", (10, 100, 90, 140))]}
    assert "A typo &lt;b&gt;" in client.get(f"/projects/signs/images/{item.key}").text
    assert item.comparisons.get().agreed
    assert item.questions.get(state="undrafted").answer == "LATE"


@pytest.mark.parametrize(
    "values",
    [{"text": "X", "reason": " "}, {}, {"box": "0, 0, 9000, 9"}, {"box": ""}, {"text": ""}],
    ids=str,
)
def test_a_bad_or_empty_correction_is_refused(values):
    item = answer_twice(make_project("regions", 1), {"regions": [region()]})
    assert corrector(item)[1](0, **values).context["form"].errors
    assert Gold.objects.count() == 1


def test_text_typed_for_an_unreadable_region_is_not_dropped():
    unreadable = {"regions": [], "ignored": [{"box": [10, 10, 90, 40]}]}
    correct = corrector(answer_twice(make_project("regions", 1), unreadable))[1]

    assert list(correct(0, text="OPEN", box="10, 10, 95, 40").context["form"].errors) == [
        "unreadable"
    ]
    assert list(correct("new", text="OPEN").context["form"].errors) == ["box"]
    assert gold() == unreadable


def test_neither_an_old_tab_nor_a_revision_undoes_a_correction():
    project = make_project("corrections", 1)
    answer(member(project, "a1"), pairs(("teh", "the")))
    second = answer(member(project, "a2"), pairs(("teh", "the")))
    old = Gold.objects.get().pk
    correct = corrector(second.item)[1]

    correct(0, correct="ten")
    correct(0, correct="tea", gold=old)
    with pytest.raises(TooLateError):
        submit(second, pairs(("teh", "then")))
    assert [pair["correct"] for pair in gold()["pairs"]] == ["ten"]


def test_an_images_label_is_corrected():
    project = make_project("labels", 1)
    first, second = list(project.taxonomy.labels)[:2]
    corrector(answer_twice(project, {"labels": [first]}))[1]("", labels=second)
    assert gold() == {"labels": [second]}
