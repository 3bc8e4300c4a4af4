"""An image's page shows what leads did to it, and shows each kind of difference."""

from annotation.queue.answering import submit
from questions.wordings import write
from study import pilots
from tests.evaluation.baselines.support import work_through
from tests.questions.support import gold
from tests.study.support import OTHER, TYPO
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    region,
    signed_in,
    take,
)

HOME = "/projects/signs"
LINE = {"regions": [region("NO ENTRY", (10, 10, 210, 40)), region("faint", (10, 100, 90, 130))]}
WORDS = {
    "regions": [region("NO", (10, 10, 70, 40)), region("ENTRY", (90, 10, 210, 40))],
    "ignored": [{"box": [5, 95, 95, 135]}],
}


def lead_of(project):
    return signed_in(member(project, "lead", "lead").user)


def events_of(client, item):
    history = client.get(f"{HOME}/images/{item.key}").context["history"]
    return [(event.what, str(event.who), event.note) for event in history.events()][1:]


def test_keeping_excluding_and_returning_are_in_the_history():
    project = make_project(images=1, screens=True)
    item, lead = project.items.get(), lead_of(project)

    lead.post(f"{HOME}/images/selected", {"keep": ""})
    for action in ("exclude", "exclude", "return"):
        lead.post(f"{HOME}/images/{item.key}/{action}")

    assert [event[:2] for event in events_of(lead, item)] == [
        ("Kept without screening", "lead"),
        ("Excluded", "lead"),
        ("Returned", "lead"),
    ]


def test_a_withdrawn_question_is_in_the_history_and_on_its_page():
    project = make_project("regions")
    [question], lead = gold(project, "OPEN"), lead_of(project)
    write(question, "What does the door say?", member(project, "r1", "reviewer").user)

    page = lead.post(f"{HOME}/questions/{question.pk}", {"withdraw": ""}, follow=True)

    assert "Withdrawn by lead" in page.text
    withdrawn = ("Withdrew a question", "lead", "What does the door say?")
    assert withdrawn in events_of(lead, question.item)


def test_a_decision_that_a_revision_reopened_says_that_it_no_longer_counts(project, lead):
    first = answer(member(project, "a1"), TYPO)
    answer(member(project, "a2"), OTHER)
    answer(member(project, "judge", "adjudicator"), TYPO, "adjudicate")

    submit(first, OTHER)

    notes = {what: note for what, _who, note in events_of(lead, first.item)}
    assert notes["Revised"] == ""
    assert notes["Decided"].startswith("No longer counts")


def test_splits_and_unreadable_regions_are_shown_and_can_be_selected():
    project = make_project("regions", images=1)
    item, lead = answer_twice(project, LINE, WORDS), lead_of(project)

    page = lead.get(f"{HOME}/images/{item.key}")

    sides = {
        difference.causes[0]: sorted([part.text for part in side] for side in difference.sides)
        for difference in page.context["history"].differences()
    }
    assert sides["Split differently"] == [["NO", "ENTRY"], ["NO ENTRY"]]
    assert ["faint"] in sides["Readable or not"]
    assert "No text" not in page.text
    for cause in ("split", "unreadable"):
        assert lead.get(f"{HOME}/images?cause={cause}").context["page"].items == [item]


def test_a_pilot_shows_splits_and_unreadable_regions():
    project = make_project("regions")
    [item], lead = add_images(project, 1), lead_of(project)
    pilots.start(project, [item.pk])
    for name, body in (("a1", LINE), ("a2", WORDS)):
        work_through(member(project, name), "pilot", lambda _, body=body: body)

    page = lead.get(f"{HOME}/study/rounds/pilots/1")

    assert [image.agreement for _item, image in page.context["images"]] == [0]
    assert "ENTRY" in lead.get(f"{HOME}/study/rounds/pilots/1/{item.key}").text
    assert take(member(project, "a1"), "pilot") is None
