"""A large project's dashboard, whose figures a job computes."""

from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from adjudication import stored_results
from adjudication.models import StoredResult
from adjudication.recomparing import compare_ahead, recompare
from adjudication.stats import freshness
from adjudication.stats.freshness import get_figures, refresh
from annotation.images.erasure import erase
from annotation.images.flags import exclude, flag
from annotation.images.languages import set_language
from annotation.models import Job
from study.balance import set_target
from tests.support.factories import (
    Api,
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    signed_in,
    take,
)
from tests.support.jobs import run_waiting_jobs

DASHBOARD = "/projects/signs/dashboard"


@pytest.fixture(autouse=True)
def _every_project_is_large(monkeypatch):
    monkeypatch.setattr(freshness, "MAX_IMAGES_IN_REQUEST", 0)


@pytest.fixture
def project():
    project = make_project(images=4)
    member(project, "lead", "lead")
    answer_twice(project, pairs())
    return project


@pytest.fixture
def lead(project):
    return signed_in(member(project, "lead", "lead").user)


def poll(client, response):
    return client.get(DASHBOARD + response.context["poll"])


def compared(response):
    return response.context["board"].overview.report["items"]


def later(monkeypatch, **delta):
    moment = timezone.now() + timedelta(**delta)
    monkeypatch.setattr(timezone, "now", lambda: moment)


def test_the_page_starts_one_job_and_polls_until_it_is_done(project, lead):
    first = lead.get(DASHBOARD)
    assert "Adding up the answers" in poll(lead, first).text
    assert lead.get(f"{DASHBOARD}/pace.csv")["Location"] == DASHBOARD
    assert len(run_waiting_jobs()) == 1
    done = poll(lead, first)
    assert (compared(done), done.context["poll"]) == (1, "")

    answer_twice(project, pairs())
    stale = lead.get(DASHBOARD)
    assert compared(stale) == 1
    assert "Figures as of" in stale.text
    assert "Newer ones are on their way" in stale.text
    assert poll(lead, stale).status_code == 204
    run_waiting_jobs()
    assert compared(poll(lead, stale)) == 2


def test_an_open_page_starts_a_job_once_a_minute_while_people_answer(monkeypatch, project, lead):
    opened = lead.get(DASHBOARD)
    run_waiting_jobs()
    answer_twice(project, pairs())

    page = poll(lead, opened)
    assert (poll(lead, page).status_code, run_waiting_jobs()) == (204, [])
    later(monkeypatch, seconds=61)
    assert (poll(lead, page).status_code, len(run_waiting_jobs())) == (204, 1)
    assert compared(poll(lead, page)) == 2


def test_finished_jobs_do_not_pile_up(project, lead):
    for _ in range(4):
        add_images(project, 1)
        lead.get(DASHBOARD)
        assert len(run_waiting_jobs()) == 1

    assert Job.objects.count() == 2


def test_a_failure_is_shown_and_retried_after_a_minute(monkeypatch, project, lead):
    opened = lead.get(DASHBOARD)
    with monkeypatch.context() as broken:
        broken.setattr(freshness, "compute_overview", None)
        run_waiting_jobs()

    assert "The job failed" in poll(lead, opened).text
    assert run_waiting_jobs() == []
    later(monkeypatch, seconds=61)
    poll(lead, opened)
    assert [job.state for job in run_waiting_jobs()] == ["done"]


@pytest.mark.parametrize(
    "change",
    [
        lambda project, lead: answer(member(project, "a1"), pairs()),
        lambda project, lead: add_images(project, 1),
        lambda project, lead: exclude(project.items.first(), lead),
        lambda project, lead: flag(take(member(project, "a1")), "unreadable"),
        lambda project, lead: set_language(project, [project.items.first().pk], "fr"),
        lambda project, lead: member(project, "judge", "adjudicator"),
    ],
)
def test_only_a_change_in_this_project_makes_its_figures_stale(project, change):
    other, lead = make_project(images=2, slug="other"), member(project, "lead", "lead").user
    refresh(project)

    change(other, lead)
    assert get_figures(project)[1]
    change(project, lead)
    assert not get_figures(project)[1]


def test_the_api_is_current_without_a_worker(project):
    api = Api(member(project, "lead", "lead").user)
    refresh(project)
    answer_twice(project, pairs())

    assert api.get("projects/signs/agreement").json()["items"] == 2


def test_the_balance_page_shows_no_shortfall_before_it_is_known(project, lead):
    project.targets.create(wanted=3)
    assert "Adding up the answers" in lead.get("/projects/signs/study/balance").text

    run_waiting_jobs()

    [(_, _, row)] = lead.get("/projects/signs/study/balance").context["targets"]
    assert row.short == 2


def test_erasing_an_image_or_migrating_discards_the_stored_figures(project):
    refresh(project)
    erase(project.items.first(), member(project, "lead", "lead").user)
    assert not StoredResult.objects.exists()

    refresh(project)
    stored_results.forget_after_migrating(apps=apps, plan=[])
    assert get_figures(project)[0]
    stored_results.forget_after_migrating(apps=apps, plan=["a migration"])
    assert get_figures(project) == (None, False)


@pytest.mark.parametrize("redone", [0, 1])
def test_figures_say_how_many_images_await_new_tolerances(project, lead, redone):
    answer_twice(project, pairs())
    refresh(project)
    project.rules_version = 1
    project.save(update_fields=["rules_version"])
    ids = list(project.comparisons.values_list("pk", flat=True))
    recompare(project, ids[:redone], compare_ahead(project, ids[:redone]))
    refresh(project)
    note = f"not been compared again: {2 - redone}."

    assert note in lead.get(DASHBOARD).text
    assert note in Api(member(project, "lead", "lead").user).get("projects/signs/agreement").text

    recompare(project, ids, compare_ahead(project, ids))
    refresh(project)
    assert "compared again" not in lead.get(DASHBOARD).text


def test_the_images_likely_to_come_are_counted_by_the_job(project, lead):
    set_target(project, 9)
    refresh(project)
    add_images(project, 2)

    def likely():
        return lead.get(f"{DASHBOARD}/shortfall.csv").text.split(",")[-1].strip()

    assert likely() == "3"
    run_waiting_jobs()
    assert likely() == "5"
