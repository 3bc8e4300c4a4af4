import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.tokens import issue_token
from annotation import jobs
from evaluation.models import Run
from evaluation.runs import start_run
from tests.evaluation.support import RIGHT, json_lines, keys
from tests.support.factories import Api, make_project, member

RUNS = "projects/signs/releases/1.0/runs"


@pytest.fixture
def researcher(project):
    return member(project, "researcher", "researcher").user


def upload(user, *lines, **fields):
    return Client().post(
        "/api/v1/projects/signs/releases/1.0/predictions",
        {"file": SimpleUploadedFile("mine.jsonl", json_lines(*lines)), **fields},
        headers={"Authorization": f"Token {issue_token(user)}"},
    )


def test_a_script_starts_cancels_resumes_and_reads_a_run(researcher, release, model):
    api = Api(researcher)
    started = api.post(RUNS, model="vlm", strategy="background")
    assert (started.status_code, started.json()["progress"]["state"]) == (202, "waiting")
    address = f"projects/signs/runs/{started.json()['id']}"
    assert api.post(f"{address}/cancel").json()["progress"]["state"] == "cancelled"

    assert api.post(RUNS, model="vlm", strategy="background").status_code == 202
    jobs.run(Run.objects.get().job_id)

    finished = api.get(address).json()
    assert (finished["progress"]["done"], finished["score"]["token_correction"]["f1"]) == (4, 1)
    assert api.get(RUNS).json() == [finished]
    assert api.post(RUNS, model="vlm", strategy="background").status_code == 200
    line = json.loads(api.get(f"{address}/predictions").getvalue().splitlines()[0])
    assert (line["prediction"], line["input_tokens"]) == (RIGHT, 120)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({}, "model: This field is required."),
        ({"model": "nobody"}, "There are: vlm"),
        ({"model": "vlm", "strategy": "spotting"}, "Use direct, background, ocr-llm."),
    ],
)
def test_a_bad_start_names_its_cause(researcher, release, model, body, cause):
    reply = Api(researcher).post(RUNS, **body)
    assert (reply.status_code, Run.objects.count()) == (400, 0)
    assert cause in reply.json()["detail"]


def test_a_script_uploads_predictions(project, researcher, release):
    refused = upload(researcher, {"id": "nobody", "prediction": RIGHT}, title="Mine")
    assert refused.json()["problems"][0]["where"] == "mine.jsonl, line 1"

    taken = upload(researcher, {"id": keys(project)[0], "prediction": RIGHT}, title="Mine")

    assert (taken.status_code, taken.json()["score"]["missing"]) == (201, 3)


def test_only_a_projects_leads_and_researchers_have_access(project, release, model):
    run = start_run(release, model)
    outsider = member(make_project(slug="other"), "outsider", "lead").user
    for user, code in [(member(project, "a1").user, 403), (outsider, 404)]:
        api, address = Api(user), f"projects/signs/runs/{run.pk}"
        replies = [
            *map(api.get, [RUNS, address, f"{address}/predictions"]),
            *map(api.post, [RUNS, f"{address}/cancel"]),
            upload(user),
        ]
        assert {reply.status_code for reply in replies} == {code}
    assert Api(outsider).get(f"projects/other/runs/{run.pk}").status_code == 404


def test_a_repeated_upload_makes_one_run(project, researcher, release):
    lines = [{"id": key, "prediction": RIGHT} for key in keys(project)]

    first, repeated = (upload(researcher, *lines, title="mine").json()["id"] for _ in range(2))

    others = upload(researcher, *lines[1:], title="mine"), upload(researcher, *lines, title="other")
    assert first == repeated
    assert len({first, *(reply.json()["id"] for reply in others)}) == Run.objects.count() == 3
