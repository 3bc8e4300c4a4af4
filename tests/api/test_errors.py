import pytest

from tests.support.factories import Api, member


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("get", "/api/", 404),
        ("post", "/api/v2/projects", 404),
        ("get", "/api/v1/projects/", 404),
        ("get", "/api/v1/projects/other", 404),
        ("get", "/api/v1/projects/signs/items?cursor=x", 404),
        ("delete", "/api/v1/projects/signs", 405),
        ("post", "/api/v1/schema", 405),
        ("post", "/api/v1/projects", 415),
    ],
)
@pytest.mark.parametrize("accept", ["text/html,*/*;q=0.8", "text/html"])
def test_every_error_is_json(lead, method, path, status, accept):
    reply = getattr(lead._client, method)(path, headers={"Accept": accept})

    # Only the schema has several formats, and so can refuse what a client accepts.
    assert reply.status_code == (406 if (path[-6:], accept) == ("schema", "text/html") else status)
    assert reply.json()["detail"]


def test_a_hidden_job_cannot_be_told_from_a_missing_one(project, lead):
    job = lead.post("projects/signs/releases", version="1").json()["job"]["id"]
    annotator = Api(member(project, "ana").user)

    assert annotator.get(f"jobs/{job}").json() == annotator.get(f"jobs/{job + 1}").json()
