import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation import jobs
from annotation.models import Job
from evaluation.models import Run
from evaluation.runs import start_run
from evaluation.uploads import add_run
from tests.evaluation.conftest import endpoint, model, project, release  # noqa: F401
from tests.evaluation.support import (
    CLEAN,
    RIGHT,
    freeze,
    json_lines,
    keys,
    register,
    run_to_its_end,
)
from tests.support.endpoint import failure
from tests.support.factories import make_project, member, signed_in
from twinread.scoring import Prediction

# ruff: noqa: F811

RUNS = "/projects/signs/runs"


@pytest.fixture
def client(project):
    return signed_in(member(project, "researcher", "researcher").user)


def uploaded(release, reply=RIGHT, title="Mine"):
    predictions = [Prediction(key, reply=reply) for key in keys(release.project)]
    return add_run(release, predictions, None, title=title)


def test_without_a_release_the_page_says_what_is_needed(client):
    assert "No release yet" in client.get(RUNS).text
    assert client.get(RUNS, {"version": "1.0\0"}).status_code == 404


def test_a_researcher_starts_cancels_and_resumes_a_run(client, release, model):
    page = client.post(RUNS, {"start": "", "model": model.pk, "strategy": "direct"}, follow=True)
    address = page.redirect_chain[0][0]
    assert "as soon as a worker is free" in page.text
    assert "hx-get" in client.get(f"{address}/status").text

    assert "Resume" in client.post(address, {"cancel": ""}, follow=True).text
    client.post(address, {"resume": ""})
    jobs.run(Run.objects.get().job_id)

    assert client.get(f"{address}/status?alone").headers["HX-Refresh"] == "true"
    page = client.get(address).text
    for shown in ("100.0", "As the paper scores it", "Letter transposition", "org/vlm", "480"):
        assert shown in page


def test_a_strategy_that_cannot_work_is_refused_on_the_form(client, release, model):
    page = client.post(RUNS, {"start": "", "model": model.pk, "strategy": "ocr-llm"})
    assert "no text for the oracle" in page.text


def test_failed_calls_are_shown_as_text_and_offered_again(client, release, model, endpoint):
    endpoint.script(failure(500, "<b>Busy</b>"), RIGHT)
    run = run_to_its_end(release, model)
    for page in (client.get(RUNS).text, client.get(f"{RUNS}/{run.pk}").text):
        assert "Retry the failed calls" in page
        assert "&lt;b&gt;Busy" in page


def test_an_upload_is_refused_with_its_line_or_scored(client, project, release):
    def send(id_):
        file = SimpleUploadedFile("mine.jsonl", json_lines({"id": id_, "prediction": RIGHT}))
        return client.post(RUNS, {"upload": "", "title": "Mine", "file": file}, follow=True).text

    assert "mine.jsonl, line 1: The id “nobody” is unknown" in send("nobody")
    assert "Missing: 3." in send(keys(project)[0])


def test_a_run_shows_its_change_since_the_last_version(client, project, release):
    uploaded(release, CLEAN)
    uploaded(release, title="Another")
    page = client.get(f"{RUNS}/{uploaded(freeze(project, '1.1')).pk}").text
    assert "+100.0" in page
    assert "since version 1.0" in page


def test_a_run_is_deleted_by_its_author_or_a_lead_once_it_has_stopped(client, release, model):
    lead = signed_in(member(release.project, "lead", "lead").user)
    finished, live = uploaded(release), start_run(release, model)

    assert client.post(f"{RUNS}/{finished.pk}", {"delete": ""}).status_code == 403
    assert "Cancel the run" in lead.post(f"{RUNS}/{live.pk}", {"delete": ""}, follow=True).text
    lead.post(f"{RUNS}/{finished.pk}", {"delete": ""})

    assert list(Run.objects.all()) == [live]


def test_the_list_has_the_same_query_count_for_any_number_of_finished_runs(client, release):
    counts = []
    client.get(RUNS)
    for _ in range(2):
        uploaded(release)
        with CaptureQueriesContext(connection) as queries:
            client.get(RUNS)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_running_runs_add_no_queries_and_each_has_its_own_time_left(client, release, endpoint):
    counts = []
    for hours in (1, 2, 3):
        run = start_run(release, register(endpoint, f"vlm-{hours}"))
        Job.objects.filter(run=run).update(state="running")
        run.predictions.create(case_id="a", seconds=3600 * hours, answered_at=timezone.now())
        run.predictions.create(case_id="b", state="waiting")
        with CaptureQueriesContext(connection) as queries:
            rows = client.get(RUNS).context["rows"]
        counts.append(len(queries))

    assert counts[1] == counts[2]
    assert [round(row["status"].seconds_left / 3600) for row in rows] == [3, 2, 1]


def test_other_roles_and_other_projects_are_refused(client, project, release):
    run = uploaded(release)
    outsider = signed_in(member(make_project(slug="other"), "outsider", "lead").user)
    for visitor, code in [(signed_in(member(project, "a1").user), 403), (outsider, 404)]:
        for address in (RUNS, f"{RUNS}/{run.pk}", f"{RUNS}/{run.pk}/status"):
            assert visitor.get(address).status_code == code
    assert outsider.post(f"/projects/other/runs/{run.pk}", {"delete": ""}).status_code == 404
    assert client.put(RUNS).status_code == 405
