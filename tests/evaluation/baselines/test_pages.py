import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adjudication.models import Recheck
from evaluation.models import Run
from tests.evaluation.baselines.support import freeze, model_run, with_gold, work_through
from tests.support.factories import answer, make_project, member, pairs, signed_in

BASELINES, SUSPECTS = (f"/projects/signs/leaderboard/1.0.0/{n}" for n in ("baselines", "suspects"))
TYPO = pairs(("<i>teh", "the"))


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def items(project):
    return with_gold(project, *[pairs()] * 3)


@pytest.fixture
def release(project, items):
    return freeze(project)


@pytest.fixture
def lead(project, release):
    return signed_in(member(project, "lead", "lead", "annotator", "adjudicator").user)


def offers(access, stage):
    return f"/projects/signs/{stage}" in signed_in(access.user).get("/").text


def test_readers_of_releases_can_view_and_only_leads_can_act(project, lead):
    lead.post(BASELINES, {"size": 2, "seed": 1})
    close = f"{BASELINES}/{Run.objects.get().pk}/close"
    reader = signed_in(member(project, "reader", "researcher").user)
    worker = signed_in(member(project, "worker", "annotator", "adjudicator").user)
    outsider = signed_in(member(make_project(slug="other"), "outsider", "lead").user)

    for page in (BASELINES, SUSPECTS):
        assert [c.get(page).status_code for c in (reader, worker, outsider)] == [200, 403, 404]
        assert lead.get(page.replace("1.0.0", "9")).status_code == 404
    for page in (BASELINES, SUSPECTS, close):
        assert [c.post(page).status_code for c in (reader, worker, outsider)] == [403, 403, 404]
    assert lead.get(close).status_code == 405


def test_a_baseline_from_drawing_to_closing(project, items, lead):
    assert "less than or equal to 2000" in lead.post(BASELINES, {"size": 2001, "seed": 1}).text
    page = lead.post(BASELINES, {"size": 200, "seed": 1}, follow=True).text
    assert "No member is eligible for 3 images." in page
    assert (
        "3 images have work that no member can take" in lead.get("/projects/signs/dashboard").text
    )
    assert "has an open baseline" in lead.post(BASELINES, {"size": 200, "seed": 1}).text

    new = member(project, "new")
    assert offers(new, "baseline")
    assert not offers(new, "baseline-questions")
    assert not offers(member(project, "a1"), "baseline")
    item = answer(new, TYPO, "baseline").item
    page = lead.get(BASELINES).text
    assert "1 / 3" in page
    assert "No member is eligible" not in page
    for each in items:
        history = lead.get(f"/projects/signs/images/{each.key}").text
        assert "Blind answers" in history
        assert "teh" not in history

    page = lead.post(f"{BASELINES}/{Run.objects.get().pk}/close", follow=True).text
    assert "of 3 drawn" in page
    assert Run.objects.get().case_ids == [item.key]
    assert not offers(new, "baseline")
    assert lead.get("/projects/signs/leaderboard").status_code == 200


def test_suspects_from_listing_to_findings(project, items, release, lead):
    judge = member(project, "judge", "adjudicator")
    assert "It takes two different models" in lead.get(SUSPECTS).text
    for title in ("<b>m1", "m2"):
        model_run(release, title, {items[0]: TYPO})
    assert not offers(judge, "recheck")

    page = lead.get(SUSPECTS).text
    assert "&lt;b&gt;m1, m2 answer <strong>&lt;i&gt;teh → the</strong>" in page
    assert "0 images on which" in lead.get(SUSPECTS, {"fewest": 3}).text
    assert "Enter a whole number" in lead.get(SUSPECTS, {"fewest": "x", "page": "y"}).text
    assert "Suspects: 1. Controls: 1." in lead.post(SUSPECTS, follow=True).text
    assert "sent already" in lead.post(SUSPECTS, follow=True).text
    assert Recheck.objects.count() == 2
    assert offers(judge, "recheck")

    work_through(judge, "recheck", lambda item: TYPO if item == items[0] else pairs())

    page = lead.get(SUSPECTS).text
    assert page.index("1 of 1 changed") < page.index("0 of 1 changed") < page.index("Fixed")
    history = lead.get(f"/projects/signs/images/{items[0].key}").text
    assert history.index("Took a second look") < history.index("Gold, by adjudication")
    assert not offers(judge, "recheck")


def test_the_home_pages_queries_do_not_grow_with_the_sample(project, lead):
    client, counts = signed_in(member(project, "new").user), []
    for size in (1, 3):
        lead.post(BASELINES, {"size": size, "seed": 1})
        with CaptureQueriesContext(connection) as queries:
            client.get("/")
        counts.append(len(queries))
        lead.post(f"{BASELINES}/{Run.objects.get().pk}/close")

    assert counts[0] == counts[1]
