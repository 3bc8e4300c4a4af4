import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.images.flags import flag
from annotation.models import Answer, Flag, Ineligibility
from annotation.projects.guidelines import revise_guidelines
from annotation.queue.answering import submit
from annotation.queue.conflicts import SeatLostError, SeenResultsError
from annotation.queue.leases import held, lapse, skip
from frontend.images import views as images
from tests.support.factories import (
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    region,
    signed_in,
    take,
)
from twinread.taxonomy import Taxonomy

IMAGES = "/projects/signs/images"
TEH = pairs(("teh", "the"))


def names(response):
    return [item.name for item in response.context["page"].items]


def follow(client, response, rel):
    link = re.search(f'rel="{rel}" href="([^"]+)"', response.text)
    return link and client.get(IMAGES + unescape(link[1]))


@pytest.mark.parametrize("query", ["state=gold", "rating=error"])
def test_pages_go_forward_and_back_within_the_filter(monkeypatch, project, lead, query):
    monkeypatch.setattr(images, "PAGE_SIZE", 2)
    add_images(project, 3)
    for _ in range(5):
        answer_twice(project, TEH)

    first = lead.get(f"{IMAGES}?{query}")
    last = follow(lead, follow(lead, first, "next"), "next")
    back = follow(lead, last, "prev")
    start = follow(lead, back, "prev")

    assert [names(page) for page in (last, back, start)] == [
        ["5.png"],
        ["3.png", "4.png"],
        ["1.png", "2.png"],
    ]
    assert follow(lead, last, "next") is follow(lead, start, "prev") is None
    assert "5 images" in last.text


def test_filters_combine_and_those_without_a_control_can_be_removed(project, lead):
    answer_twice(project, TEH)
    answer_twice(project, TEH, pairs())
    answer_twice(project, TEH, pairs(), names=("a1", "a3"))

    response = lead.get(
        IMAGES, {"outcome": "differed", "partner": "a2", "cell": ["clean", "error"]}
    )

    assert names(response) == ["2.png"]
    assert "The two gave: No error × Has an error" in response.text
    assert 'href="?outcome=differed&amp;cell=clean&amp;cell=error"' in response.text
    assert names(lead.get(IMAGES, {"name": "3.PNG"})) == ["3.png"]
    assert "No image matches" in lead.get(IMAGES, {"name": "%"}).text


def test_the_controls_show_what_was_chosen_as_text(project, lead):
    project.batches.create(name='"><b>')
    answer_twice(project, TEH)

    page = lead.get(IMAGES, {"annotator": "a2", "batch": '"><b>'}).text

    assert re.findall(r'<option value="([^"]+)" selected>(.*?)</option>', page) == [
        ("a2", "a2"),
        ("&quot;&gt;&lt;b&gt;", "&quot;&gt;&lt;b&gt;"),
    ]


@pytest.mark.parametrize(
    "query",
    [
        *(
            "state=lost",
            "after=x",
            f"before={10**30}",
            "name=%00",
            "cell=clean",
            "annotator=nobody",
        ),
        *("day=9999-12-31", "since=0001-01-01T00:00%2B14:00", "until=soon"),
    ],
)
def test_an_invalid_filter_is_named_in_the_error(lead, query):
    response = lead.get(f"{IMAGES}?{query}")

    assert response.status_code == 400
    assert re.search(r'role="alert">\w[\w ]*: ', response.text)


def test_the_history_holds_everything_that_happened(project, lead):
    a1, a2, a3, slow, judge = (
        *(member(project, name) for name in ("a1", "a2", "a3", "slow")),
        member(project, "judge", "adjudicator"),
    )
    late = take(slow)
    item = late.item
    lapse(held())
    skip(take(a3), "Too blurred for me")
    flag(take(a2), "other", "Is this <b>a menu</b>?")
    lead.post(f"{IMAGES}/{item.key}/return")
    first = answer(a1, pairs(("adn", "and")))
    submit(first, TEH)
    revise_guidelines(project, "Look twice.", a1.user)
    for access in (a2, judge):
        access.project.refresh_from_db()
    answer(a2, pairs())
    with pytest.raises(SeatLostError):
        submit(late, pairs(("cta", "cat")))
    answer(judge, TEH, "adjudicate", note="Plainly misspelt")
    stored = {"body": pairs(), "outcome": "uncounted", "guideline_version": 0}
    first.answers.create(**stored)  # As earlier versions stored a revision after a decision.

    response = lead.get(f"{IMAGES}/{item.key}")

    events = response.context["history"].events()
    assert [(event.what, str(event.who or "")) for event in events] == [
        ("Imported", ""),
        ("Skipped it", "a3"),
        ("Flagged: Other", "a2"),
        ("Returned", "lead"),
        ("Answered", "a1"),
        ("Revised", "a1"),
        ("Answered", "a2"),
        ("The answers differed", ""),
        ("Sent too late to count", "slow"),
        ("Decided", "judge"),
        ("Gold, by adjudication", ""),
        ("Revised after others had relied on it", "a1"),
        ("Opened its answers as a lead", "lead"),
    ]
    for text in ("Too blurred", "&lt;b&gt;a menu", "adn → and", "cta → cat", "Plainly misspelt"):
        assert text in response.text
    assert response.text.count("guidelines version 1") == 2


def test_each_side_of_a_difference_is_shown_under_its_author():
    project = make_project("regions", images=1)
    item = answer_twice(project, {"regions": [region("by a1")]}, {"regions": [region("by a2")]})

    response = signed_in(member(project, "lead", "lead").user).get(f"{IMAGES}/{item.key}")

    [difference] = response.context["history"].differences()
    assert [part.text for [part] in difference.sides] == [
        f"by {layer.title}" for layer in response.context["blind"]
    ]
    assert len(re.findall(r'<svg x="40(.0)?" y="12(.0)?" width="180(.0)?"', response.text)) == 2


def test_an_images_queries_do_not_grow_with_its_history(project, lead):
    def queries(revisions):
        assignment = answer(member(project, "a1"), pairs())
        for number in range(revisions):
            submit(assignment, pairs(("teh", f"the{number}")))
        with CaptureQueriesContext(connection) as captured:
            lead.get(f"{IMAGES}/{assignment.item.key}")
        return len(captured)

    assert queries(0) == queries(4)


def test_a_lead_excludes_a_flagged_image_and_returns_it(project, lead):
    flag(assignment := take(member(project, "a1")), "personal")
    address = f"{IMAGES}/{assignment.item.key}"
    assert "a1 flagged this image: Personal details." in lead.get(address).text

    response = lead.post(f"{address}/exclude?needs=flag")
    assert response.url == f"{address}?needs=flag"
    assert names(lead.get(IMAGES, {"state": "excluded"})) == ["1.png"]
    assert Flag.objects.get().outcome == "excluded"

    lead.post(f"{address}/return")
    assert take(member(project, "a2")).item == assignment.item


def test_a_lead_corrects_an_error_type_of_the_gold_that_they_see(project, lead):
    item = answer_twice(project, TEH)
    address, label = f"{IMAGES}/{item.key}", next(iter(project.taxonomy.labels))
    assert "by rule" in lead.get(address).text
    change = {"gold": item.golds.get().pk, "position": 0, "label": label}

    unknown = lead.post(f"{address}/relabel", change | {"label": "odd"}, follow=True)
    changed = lead.post(f"{address}/relabel", change, follow=True)
    again = lead.post(f"{address}/relabel", change, follow=True)

    assert "is not a label" in unknown.text
    assert "Corrected a type in the gold" in changed.text
    assert "The gold has changed meanwhile" in again.text
    assert item.golds.current().get().body["pairs"][0]["type"] == label
    assert lead.post(f"{address}/relabel", {"gold": "x"}).status_code == 400


def test_labels_that_two_people_agreed_on_cannot_be_changed():
    project = make_project("labels", images=1)
    item = answer_twice(project, {"labels": ["tiny"]})
    lead = signed_in(member(project, "lead", "lead").user)
    change = {"gold": item.golds.get().pk, "position": 0, "label": "rotated"}

    assert "/relabel" not in lead.get(f"{IMAGES}/{item.key}").text
    assert lead.post(f"{IMAGES}/{item.key}/relabel", change).status_code == 400


@pytest.mark.parametrize(
    ("role", "stage"), [("annotator", "annotate"), ("adjudicator", "adjudicate")]
)
def test_a_lead_who_could_work_on_an_image_sees_its_answers_only_by_giving_that_up(role, stage):
    project = make_project(images=1)
    item = answer(member(project, "first"), TEH).item
    if stage == "adjudicate":
        answer(member(project, "second"), pairs())
    working = member(project, "lead", "lead", role)
    lead, address = signed_in(working.user), f"{IMAGES}/{item.key}"

    for page in (IMAGES, address, "/projects/signs/dashboard"):
        assert "teh" not in lead.get(page).text
    assert take(working, stage).item == item

    assert "teh → the" in lead.post(f"{address}/open", follow=True).text
    assert take(working, stage) is None


@pytest.mark.parametrize("label", ["tiny", "小字", 'a "b" \\c', "5_%"])
def test_filters_find_exactly_the_label_however_json_writes_it(label):
    ids = [label, f"{label}x"]
    taxonomy = {"categories": [{"id": "all", "labels": [{"id": id_} for id_ in ids]}]}
    project = make_project("regions", images=2, taxonomy=Taxonomy.read(taxonomy))
    for id_ in ids:
        answer_twice(project, {"regions": [region(label, labels=[id_])]})
    lead = signed_in(member(project, "lead", "lead").user)

    for query in ({"label": label}, {"rating": label}, {"cell": [label, label]}):
        assert names(lead.get(IMAGES, query)) == ["1.png"]


def test_no_filter_reveals_a_single_answer(project, lead):
    answer(member(project, "a1"), pairs(("teh", "the")))

    for query in ("rating=error", "outcome=marked", "cause=missed", "cell=error&cell=error"):
        assert names(lead.get(f"{IMAGES}?{query}")) == []


@pytest.mark.parametrize("page", ["images", "dashboard", "dashboard/agreement.csv"])
def test_a_lead_who_has_seen_how_their_answer_compared_cannot_revise_it(project, page):
    working = member(project, "lead", "lead", "annotator")
    answer(member(project, "a1"), TEH)
    compared, alone = answer(working, pairs()), answer(working, pairs())

    signed_in(working.user).get(f"/projects/signs/{page}")
    with pytest.raises(SeenResultsError):
        submit(compared, TEH)
    submit(alone, TEH)

    assert [a.outcome for a in Answer.objects.order_by("pk")][-2:] == ["late", "counted"]
    assert Ineligibility.objects.get().subject == compared.subject


@pytest.mark.parametrize(
    ("page", "method", "wrong"),
    [
        *((page, "get", "post") for page in ("", "/KEY")),
        *((f"/KEY/{action}", "post", "get") for action in ("open", "exclude", "return", "relabel")),
    ],
)
def test_image_pages_need_a_lead_and_the_right_method(project, lead, client, page, method, wrong):
    others = member(project, "other", "annotator", "adjudicator", "reviewer", "researcher")
    outsider = member(make_project(slug="elsewhere"), "outsider", "lead")
    address = IMAGES + page.replace("KEY", take(others).item.key)

    assert getattr(lead, wrong)(address).status_code == 405
    assert getattr(signed_in(others.user), method)(address).status_code == 403
    assert getattr(signed_in(outsider.user), method)(address).status_code == 404
    assert getattr(client, method)(address).url.startswith("/sign-in")


def test_an_image_of_another_project_is_not_found(lead):
    other = make_project(images=1, slug="elsewhere").items.get()

    assert lead.get(f"{IMAGES}/{other.key}").status_code == 404
    assert lead.post(f"{IMAGES}/{other.key}/exclude").status_code == 404


def test_an_image_is_found_by_the_short_id_that_the_workspace_shows(project, lead):
    item = project.items.last()

    assert lead.get(IMAGES, {"name": item.key[:8]}).context["page"].items == [item]
