"""A release repeats nothing that was blacked out."""

from io import BytesIO
from zipfile import ZipFile

import pytest

from annotation import jobs
from annotation.images.erasure import black_out
from annotation.images.rights import set_rights
from annotation.models import Item
from exports.delivery import as_zip
from exports.releases import start_release
from questions.wordings import write
from study.plan import change_plan
from tests.evaluation.baselines.support import (
    accept_questions,
    freeze,
    model_run,
    released,
    with_gold,
)
from tests.questions.support import ACCEPT, lines, review
from tests.support.factories import answer, make_project, member, pairs, take

NUMBER = "555-0142"
SECOND_LINE = [60, 80, 120, 110]


def hide(item, *boxes):
    black_out(Item.objects.get(pk=item.pk), boxes, member(item.project, "lead", "lead").user)


def whole_release(project, version="1"):
    """Return a new release with blind answers, and all of its files' bytes."""
    jobs.run(start_release(project, version, blind_answers=True).job_id)
    release = project.releases.get(version=version)
    archive = ZipFile(BytesIO(b"".join(as_zip(release))))
    return release, b"".join(map(archive.read, archive.namelist()))


def transcribe(project, text):
    for name, stage in (("r1", "transcribe"), ("r2", "proofread")):
        answer(member(project, name, "reviewer"), {"text": text}, stage)


def test_oracle_text_is_typed_again_from_blank():
    project = make_project()
    body = pairs(("teh", "the"), ("Smiht", "Smith"))
    body["pairs"][1]["box"] = [100, 100, 200, 130]
    [item] = with_gold(project, body)
    change_plan(project, has_oracle=True)
    transcribe(project, f"Call teh office: Smiht {NUMBER}")

    hide(item, SECOND_LINE)

    assert NUMBER.encode() not in whole_release(project)[1]
    assert take(member(project, "r1", "reviewer"), "transcribe").subject.transcript.text == ""
    transcribe(project, "Call teh office:")
    assert released(freeze(project, "2"))[item.key]["answer"]["text"] == "Call teh office:"


def test_text_that_came_with_the_answers_and_hidden_pairs_are_left_out():
    project = make_project()
    body = pairs(("teh", "the"), ("Smiht", "Smith"), (f"Tle:{NUMBER}", f"Tel:{NUMBER}"))
    body["pairs"][1]["box"] = [100, 100, 200, 130]
    [item] = with_gold(project, body | {"text": f"teh Smiht Tle:{NUMBER}"})

    hide(item, SECOND_LINE)

    release, content = whole_release(project)
    assert [word for word in (b"Smiht", b"0142") if word in content] == []
    assert "teh" in [pair["wrong"] for pair in released(release)[item.key]["answer"]["pairs"]]


def test_no_address_leads_to_the_original_even_if_it_is_set_afterwards():
    project = make_project()
    item, other = with_gold(project, pairs(), pairs())
    Item.objects.filter(pk=item.pk).update(name="https://example.org/original.png")
    hide(item, SECOND_LINE)

    address = "https://example.org/original.png"
    set_rights([item.pk], url=address, source=f"From {address}", licence="CC0")
    set_rights([other.pk], url="https://example.org/other.png")

    release, content = whole_release(project)
    assert (b"original.png" in content, b"other.png" in content) == (False, True)
    assert released(release)[item.key]["licence"] == "CC0"


def test_a_hidden_region_becomes_ignored_and_its_questions_are_left_out():
    project = make_project("regions")
    [item, _] = with_gold(project, lines("OPEN", "Ms Doe", "SALE", "EXIT"), lines("STOP"))
    wordings = ["What is at the top?", "Who is named?", "What is under Ms Doe?", "Near 555 0142?"]
    lead = member(project, "lead", "lead").user
    for question, wording in zip(item.questions.order_by("number"), wordings, strict=True):
        write(question, wording, lead, insist=True)
        review(member(project, "r1", "reviewer"), ACCEPT)

    hide(item, SECOND_LINE)

    release, content = whole_release(project)
    listed = released(release)[item.key]
    assert [region["text"] for region in listed["answer"]["regions"]] == ["OPEN", "SALE", "EXIT"]
    assert listed["answer"]["ignored"] == [{"box": [40, 72, 220, 124]}]
    assert [question["question"] for question in listed["questions"]] == wordings[:1]
    assert (b"Doe" in content, release.facts["agreement"]["items"]) == (False, 2)


@pytest.mark.parametrize(
    ("box", "is_hidden"), [([150, 10, 200, 40], False), ([90, 90, 99, 99], True)]
)
def test_a_polygon_is_hidden_by_its_outline_and_not_by_its_box(box, is_hidden):
    project, unreadable = make_project("regions"), {"box": [300, 200, 350, 250]}
    slanted = [[10, 10], [40, 10], [200, 190], [170, 190]]
    body = {"regions": [{"polygon": slanted, "text": NUMBER}], "ignored": [unreadable]}
    [item] = with_gold(project, body)

    hide(item, box)

    gold = released(freeze(project))[item.key]["answer"]
    outline = {"box": [10, 10, 200, 190], "polygon": slanted}
    assert (len(gold["regions"]), gold["ignored"]) == (
        (0, [unreadable, outline]) if is_hidden else (1, [unreadable])
    )


def test_where_the_black_boxes_were_not_recorded_every_number_is_left_out():
    project = make_project("regions")
    [item] = with_gold(project, lines("OPEN", NUMBER))
    hide(item, SECOND_LINE)
    project.erasures.update(boxes=[])

    regions = released(freeze(project))[item.key]["answer"]["regions"]

    assert [region["text"] for region in regions] == ["OPEN"]


def test_replies_to_a_question_with_an_imported_id_are_deleted():
    project = make_project("regions")
    [item] = with_gold(project, lines("OPEN", NUMBER))
    accept_questions(project)
    item.questions.filter(number=2).update(given_key="their-id")
    run = model_run(freeze(project), "model", {item.questions.get(number=2): NUMBER})

    hide(item, SECOND_LINE)

    assert not run.predictions.exists()
