"""The pages of a large release show what a small one's do, but leave its file to a worker."""

import json
import re
from contextlib import contextmanager

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from adjudication.models import Recheck, StoredResult
from annotation import jobs
from annotation.images.erasure import erase
from annotation.models import Job
from annotation.queue.answering import submit
from evaluation import benchmarks, runs, uploads
from evaluation.models import Prediction, Run
from exports import release_index
from frontend.runs.score_tables import headline_cell
from inference.models import VisionModel
from questions.registry import save_model
from tests.frontend.leaderboard.boards import baseline, correcting, freeze, items_of, signs, typos
from tests.support.factories import (
    Api,
    add_images,
    answer,
    answer_twice,
    make_project,
    member,
    pairs,
    signed_in,
)
from tests.support.jobs import run_waiting_jobs
from twinread.backends import ModelSettings
from twinread.strategies import strategies_for

HOME = "/projects/signs"
UNREADABLE = {"regions": [], "ignored": [{"box": [1, 1, 9, 9]}]}


@pytest.fixture
def large(monkeypatch):
    """Return a context in which every release is large, and reading benchmark.json fails."""

    @contextmanager
    def in_requests():
        monkeypatch.setattr(release_index, "MAX_ITEMS_IN_REQUEST", 0)
        monkeypatch.setattr(release_index, "_ITEMS_PER_ROW", 2)
        benchmarks._load_benchmark.cache_clear()
        open_file = default_storage.open

        def refuse_benchmark(name, *args):
            assert not name.endswith("benchmark.json")
            return open_file(name, *args)

        with monkeypatch.context() as patch:
            patch.setattr(default_storage, "open", refuse_benchmark)
            yield

    return in_requests


def lead_of(release):
    return signed_in(member(release.project, "lead", "lead").user)


def content(response):
    return re.sub(r'name="csrfmiddlewaretoken" value="\w+"', "", response.text)


def corrections():
    release = typos(4, 1)
    first, second = (correcting(release, t, [0], wrong='[["a", "b"]]') for t in "xy")
    baseline(release, [0, 1])
    return release, first, second


@pytest.mark.parametrize("make", [corrections, signs])
def test_each_page_waits_for_a_job_and_then_shows_the_same(large, make):
    release, first, second = make()
    client = lead_of(release)
    paths = ["runs", f"runs/{first.pk}", "leaderboard", "leaderboard/1/baselines"]
    paths += ["leaderboard/1/suspects", f"leaderboard/mistakes/{first.pk}"]
    paths += [f"leaderboard/mistakes/{second.pk}"]
    expected = {path: content(client.get(f"{HOME}/{path}")) for path in paths}

    for path in paths:
        StoredResult.objects.all().delete()
        for run in Run.objects.all():  # As after an upgrade that changes a definition.
            Run.objects.filter(pk=run.pk).update(score=run.score | {"definitions": 0})
        with large():
            assert "Preparing this page" in client.get(f"{HOME}/{path}").text, path
        assert [job.state for job in run_waiting_jobs()] == ["done"]
        with large():
            poll = client.get(f"{HOME}/{path}", headers={"HX-Trigger": "preparing"})
            assert poll["HX-Refresh"] == "true"
            assert content(client.get(f"{HOME}/{path}")) == expected[path]


def test_the_erase_page_learns_from_a_job_which_releases_hold_the_image(large):
    earlier = typos(3, 0)
    add_images(project := earlier.project, 1)
    item, client = answer_twice(project, pairs()), lead_of(earlier)
    later, path = freeze(project, "2"), f"{HOME}/images/{item.key}/erase"
    with large():
        assert client.get(path).context["unchecked"] == [later, earlier]
    run_waiting_jobs()

    with large():
        page = client.get(path)
        erase(item, member(project, "lead", "lead").user)

    assert (page.context["unchecked"], page.context["releases"]) == ([], [later])
    assert list(project.releases.frozen()) == [earlier]
    assert {row.group.split("/")[2] for row in StoredResult.objects.all()} == {str(earlier.pk)}


def test_a_deleted_run_and_an_earlier_ranking_leave_no_results(get):
    release = typos(2, 0)
    correcting(release, "kept", [0])
    get(release)
    count = StoredResult.objects.count()
    extra = correcting(release, "deleted", [1])
    get(release)

    runs.delete(extra)

    assert StoredResult.objects.count() == count


def predictions(release, **changes):
    lines = [{"id": item.key, "prediction": "[]"} | changes for item in items_of(release)]
    return ContentFile("\n".join(map(json.dumps, lines)).encode(), "mine.jsonl")


def send_upload(client, file):
    return client.post(f"{HOME}/runs", {"upload": "", "title": "Mine", "file": file})["Location"]


def test_an_upload_is_scored_by_a_job_that_its_author_can_follow(large):
    release = typos(3, 0)
    client = signed_in(member(release.project, "researcher", "researcher").user)
    with large():
        good = send_upload(client, predictions(release))
        bad = send_upload(client, predictions(release, id="unknown"))
        assert "Score an upload" in client.get(good).text
        other = signed_in(member(release.project, "other", "researcher").user)
        assert other.get(good).status_code == 403
    stored = [
        name for job in Job.objects.all() for name in job.arguments.get("uploads", {}).values()
    ]

    assert [job.state for job in run_waiting_jobs()] == ["done", "failed"]

    assert "“Mine” is scored." in client.get(good, follow=True).text
    assert all("mine.jsonl" in client.get(path).text for path in (bad, f"{HOME}/runs"))
    assert (release.runs.get().score["n"], list(filter(default_storage.exists, stored))) == (3, [])


def test_a_partly_saved_upload_is_not_listed_and_cancelling_removes_it(large, monkeypatch):
    release = typos(3, 0)
    monkeypatch.setattr(uploads, "BATCH", 1)
    with large():
        lead = member(release.project, "lead", "lead").user
        job = uploads.start_upload(release, predictions(release), lead, title="Mine")

    @contextmanager
    def cancel_afterwards():
        with transaction.atomic():
            yield
        assert Prediction.objects.count() == 1
        assert Api(lead).get("projects/signs/releases/1/runs").json() == []
        jobs.cancel(job)

    monkeypatch.setattr(uploads, "short_transaction", cancel_afterwards)
    assert jobs.run(job.pk).state == "cancelled"
    assert not Run.objects.exists()
    assert not Prediction.objects.exists()


def test_the_api_still_replies_to_an_upload_with_its_score(monkeypatch):
    release = typos(3, 0)
    monkeypatch.setattr(release_index, "MAX_ITEMS_IN_REQUEST", 0)
    form = {"title": "Mine", "file": predictions(release)}

    reply = lead_of(release).post("/api/v1/projects/signs/releases/1/predictions", form)

    assert (reply.status_code, reply.json()["score"]["n"], reply.json()["ranked"]) == (201, 3, True)


def test_an_upload_in_the_background_leads_to_its_run_even_when_repeated(large):
    release = typos(3, 0)
    client, path = lead_of(release), "/api/v1/projects/signs/releases/1"
    for _ in range(2):
        form = {"title": "Mine", "file": predictions(release), "background": True}
        with large():
            reply = client.post(f"{path}/predictions", form)
        run_waiting_jobs()

        [run] = client.get(f"{path}/runs").json()
        assert (reply.status_code, reply.json()["job"]["id"]) == (202, run["job"])
        assert run["score"]["n"] == 3


def test_starting_a_run_leaves_the_file_and_the_check_of_the_oracle_to_its_job(large):
    release = typos(3, 0)
    save_model(VisionModel(name="vlm"), ModelSettings(model="vlm", url="http://127.0.0.1:9/v1"))
    api, body = Api(member(release.project, "lead", "lead").user), {"model": "vlm", "fresh": True}
    with large():
        wrong = api.post("projects/signs/releases/1/runs", **body, strategy="spotting")
        started = api.post("projects/signs/releases/1/runs", **body, strategy="ocr-llm")
    run_waiting_jobs()

    assert (wrong.status_code, started.status_code) == (400, 202)
    run = api.get(f"projects/signs/runs/{started.json()['id']}").json()
    assert "no text for the oracle: 3 of 3" in run["progress"]["causes"][0]


def released(kind, body, **options):
    answer_twice(project := make_project(kind, 1, **options), body)
    return freeze(project)


@pytest.mark.parametrize(
    "make",
    [
        lambda: typos(1, 0),
        lambda: signs()[0],
        lambda: released("regions", UNREADABLE, unit="word"),
        lambda: released("labels", {"labels": ["mirrored"]}, taxonomy="advspot"),
    ],
    ids=["corrections", "questions", "ignored", "labels"],
)
def test_a_releases_facts_give_the_same_strategies_and_prompts_as_its_file(make):
    release = make()
    whole, outline = benchmarks.benchmark_of(release), benchmarks.benchmark_without_items(release)

    assert benchmarks.strategies_of(release) == strategies_for(whole) != []
    for strategy in strategies_for(whole):
        assert strategy.templates_for(outline) == strategy.templates_for(whole)


def test_jobs_draw_and_score_a_baseline_and_score_it_again_after_a_revision(large):
    release = typos(3, 0)
    client, page = lead_of(release), f"{HOME}/leaderboard/1/baselines"
    person = member(release.project, "newcomer")
    with large():
        client.post(page, {"size": 2, "seed": 1})
    run_waiting_jobs()

    with large():
        answer(person, pairs(("teh", "the")), "baseline")
        last = answer(person, pairs(), "baseline")
        assert "Preparing this page" in client.get(page).text
    assert len(run_waiting_jobs()) == 1
    half_right = release.runs.get().score
    with large():
        submit(last, pairs(("teh", "the")))
    run_waiting_jobs()

    scores = half_right, release.runs.get().score
    assert [headline_cell(score).figure.value for score in scores] == [pytest.approx(2 / 3), 1]


def test_a_job_sends_the_suspects(large):
    release, _, _ = corrections()
    with large():
        lead_of(release).post(f"{HOME}/leaderboard/1/suspects")

    [job] = run_waiting_jobs()

    assert "Suspects: 4. Controls: 1." in jobs.report_of(job).summary
    assert Recheck.objects.count() == 5
