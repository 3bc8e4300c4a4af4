import json
from io import BytesIO
from zipfile import ZipFile

import pytest

from accounts.users import ensure_user
from annotation import jobs
from annotation.images.rights import set_rights
from exports.releases import start_release
from tests.support.factories import Api, add_images, answer_twice, member, region
from tests.support.jobs import run_waiting_jobs

RELEASE = "projects/signs/releases/1.0"


@pytest.fixture
def items(project):
    items = add_images(project, 8)
    for _ in items:
        answer_twice(project, {"regions": [region()]})
    set_rights([item.pk for item in items], licence="CC0-1.0")
    return items


def predictions(items, text):
    rows = [{"id": item.key, "answer": {"regions": [region(text)]}} for item in items]
    return {"p.jsonl": "\n".join(map(json.dumps, rows)).encode()}


def test_a_lead_splits_publishes_and_unpublishes(client, project, lead, items):
    download = "/api/v1/benchmarks/signs/1.0/download"
    lead.post("projects/signs/splits", random="test=100")
    lead.post("projects/signs/releases", version="1.0")
    run_waiting_jobs()

    assert lead.get("projects/signs/splits").json() == {"counts": {"test": 8}}
    assert lead.post(f"{RELEASE}/publication", hide=["tset"]).status_code == 400
    assert lead.post(f"{RELEASE}/publication", hidden=["test"]).status_code == 400
    assert lead.post(f"{RELEASE}/publication", hide=["test"]).status_code == 202
    run_waiting_jobs()
    copies = lead.get(f"{RELEASE}/publication").json()
    assert (copies["published"]["hidden_splits"], copies["preview"]) == (["test"], None)
    public = ZipFile(BytesIO(client.get(download).getvalue()))
    assert ["answer" in i for i in json.loads(public.read("benchmark.json"))["items"]] == [
        False
    ] * 8

    outsider, other = Api(ensure_user("outsider")), Api(ensure_user("other"))
    sent = outsider.upload(
        "benchmarks/signs/1.0/submissions", predictions(items, "OPEN"), title="a"
    )
    job = f"jobs/{sent.json()['job']['id']}"
    assert (outsider.get(job).status_code, other.get(job).status_code) == (200, 404)

    assert lead.delete(f"{RELEASE}/publication").status_code == 204
    assert client.get(download).status_code == 404


@pytest.mark.parametrize("body", [{}, {"to": "a"}, {"random": "a=1", "selection": "s", "to": "a"}])
def test_splits_are_drawn_or_moved_but_not_both(lead, body):
    assert "either" in lead.post("projects/signs/splits", **body).json()["detail"]


def test_a_researcher_follows_the_job_that_ranks_a_large_release(project, items, monkeypatch):
    jobs.run(start_release(project, "1.0").job_id)
    api = Api(member(project, "researcher", "researcher").user)
    for text in ("SHUT", "OPEN"):
        api.upload(f"{RELEASE}/predictions", predictions(items, text), title=text)
    monkeypatch.setattr("evaluation.preparation.is_large", lambda release: True)

    waiting = api.get(f"{RELEASE}/leaderboard")
    run_waiting_jobs()

    assert api.get(f"jobs/{waiting.json()['job']['id']}").json()["state"] == "done"
    entries = api.get(f"{RELEASE}/leaderboard").json()["entries"]
    assert [(e["rank"], e["title"], e["score"]) for e in entries] == [
        (1, "OPEN", 1),
        (2, "SHUT", 0),
    ]
    assert api.get(f"{RELEASE}/leaderboard", scorer="other").status_code == 400
