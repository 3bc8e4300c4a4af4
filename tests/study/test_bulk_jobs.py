"""An action on many images is a job, which writes a part of them in each transaction."""

import pytest
from django.db import OperationalError, transaction

from adjudication.models import Recheck
from annotation import jobs
from annotation.db import pacing
from annotation.images import erasure
from annotation.images.batches import put_in_batch
from annotation.models import Item, ItemEvent, Job, Seat
from study import bulk, rounds
from study.models import Pilot, Practice, Round, SavedSelection
from tests.evaluation.baselines.support import with_gold
from tests.study.support import TYPO, ids
from tests.support.factories import add_images, signed_in
from tests.support.forms import rendered_form
from tests.support.jobs import run_waiting_jobs

SELECTED = "/projects/signs/images/selected"


@pytest.fixture(autouse=True)
def _in_parts_of_two(monkeypatch):
    monkeypatch.setattr(bulk, "MAX_IMAGES_IN_REQUEST", 2)
    monkeypatch.setattr(pacing, "MAX_BATCH", 2)


@pytest.fixture
def client(project, lead):
    add_images(project, 3, "zh")
    project.items.update(state=Item.State.REJECTED)
    Seat.objects.all().delete()
    with_gold(project, TYPO, TYPO, TYPO)
    return signed_in(lead.user)


def state():
    rows = (Item, Seat, ItemEvent, Recheck, Round, Pilot, Practice, SavedSelection.items.through)
    fields = ("state", "language", "batch__name", "licence")
    return [table.objects.count() for table in rows], sorted(Item.objects.values_list(*fields))


@pytest.mark.parametrize(
    ("button", "values", "summary"),
    [
        ("keep", {}, "Images kept: 3."),
        ("pilot", {"pilot-size": 2}, "Pilot 1 has started."),
        ("round", {}, "Round 2 has started. Images: 3."),
        ("language", {"language-tag": "fr"}, "Images changed: 6."),
        ("batch", {"batch-batch": "night"}, "Images moved: 6."),
        ("save", {"save-called": "mine"}, "“mine” is saved."),
        ("practice", {"practice-size": 2, "practice-use": "entry"}, "Practice images added: 2."),
        ("back", {"back-note": "Look"}, "Images sent back: 3."),
        ("rights", {"rights-licence": "CC0"}, "Images changed: 6."),
    ],
)
def test_a_job_does_what_the_request_would(client, monkeypatch, button, values, summary):
    before = state()
    with transaction.atomic(), monkeypatch.context() as patch:
        patch.setattr(bulk, "MAX_IMAGES_IN_REQUEST", 100)
        page = client.post(SELECTED, rendered_form(client, SELECTED, button) | values, follow=True)
        assert summary in page.text
        expected = state()
        transaction.set_rollback(True)

    progress = client.post(SELECTED, rendered_form(client, SELECTED, button) | values)["Location"]
    assert "as soon as a worker is free" in client.get(progress).text
    assert state() == before != expected
    run_waiting_jobs()

    page = client.get(progress, follow=True)
    assert (page.request["PATH_INFO"], state()) == ("/projects/signs/images", expected)
    assert summary in page.text


def test_a_bad_value_or_a_second_tab_starts_no_job(client):
    bad = rendered_form(client, SELECTED, "language") | {"language-tag": "not a tag!"}
    first, second = (rendered_form(client, SELECTED, "round") for _ in range(2))

    assert [client.post(SELECTED, f).status_code for f in (bad, first, second)] == [200, 302, 200]
    assert Job.objects.count() == 1


def test_a_job_that_is_interrupted_goes_on_with_the_same_round(project, client, lead):
    job = bulk.apply_action(project, "round", ids(project.items.order_by("pk")), lead.user)

    def fail_in_the_last_part(done, total):
        if done == total:
            raise OperationalError("the server went away")

    with pytest.raises(OperationalError):
        jobs.run(job.pk, fail_in_the_last_part)
    assert rounds.count_images(project) == {2: 1}
    erasure.erase(project.items.latest("pk"), lead.user)

    assert jobs.report_of(jobs.run(job.pk)).summary == "Round 2 has started. Images: 2."
    assert (Round.objects.get().images, rounds.count_images(project)) == (2, {2: 2})


def test_a_job_says_why_no_image_qualified(project, client, lead):
    rejected = ids(project.items.filter(state=Item.State.REJECTED).order_by("pk"))
    bulk.apply_action(project, "back", rejected, lead.user, note="")

    [job] = run_waiting_jobs()

    page = client.get(f"/projects/signs/jobs/{job.pk}", {"next": "//elsewhere.example"})
    assert "None of these images has gold" in page.text
    assert page.context["back_url"] == "/projects/signs"


def test_a_large_round_is_stopped_and_a_large_batch_is_paused_by_a_job(project, client):
    rounds.start(project, ids(project.items.all()))
    put_in_batch(project, ids(add_images(project, 3)), "night")

    client.post("/projects/signs/study/rounds/2/stop")
    client.post(
        f"/projects/signs/study/balance/batches/{project.batches.get().pk}", {"turn": "paused"}
    )

    assert Seat.objects.filter(on_offer=True).count() == 12
    assert [job.state for job in run_waiting_jobs()] == ["done", "done"]
    assert not Seat.objects.filter(on_offer=True).exists()


def test_a_job_draws_spot_checks_and_a_sample_in_a_large_project(project, client, monkeypatch):
    monkeypatch.setattr(bulk, "MAX_IMAGES_SEARCHED", 2)
    project.targets.create(wanted=2)
    for page, button, values in [
        ("quality", "spot", {"spot-size": 2}),
        ("balance", "sample", {"sample-called": "mine", "sample-seed": 1}),
    ]:
        path = f"/projects/signs/study/{page}"
        client.post(path, rendered_form(client, path, button) | values)
    assert not Recheck.objects.exists()

    assert [job.state for job in run_waiting_jobs()] == ["done", "done"]
    assert Recheck.objects.count() == SavedSelection.objects.get().items.count() == 2
