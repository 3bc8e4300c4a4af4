from io import BytesIO

import pytest
from django.test import Client

from annotation.projects import guidelines
from tests.support.factories import Api, make_project, member, signed_in

IMAGES, NEXT = "/projects/signs/setup", "/api/v1/projects/signs/next"


@pytest.fixture
def lead():
    return member(make_project(), "lead", "lead", "annotator").user


@pytest.mark.parametrize(
    ("form", "limit"),
    [
        (lambda: {"files": [BytesIO(b"x") for _ in range(501)]}, "at most 500 files"),
        (lambda: {"language": "x" * 3 * 2**20}, "at most 2.5 MiB"),
        (lambda: {"paths": ["x"] * 2002}, "at most 2,000 fields"),
    ],
)
def test_a_form_past_a_limit_gets_a_page_that_names_it(lead, form, limit):
    response = signed_in(lead).post(IMAGES, form())

    assert response.status_code == 400
    assert limit in response.text


@pytest.mark.parametrize("megabytes", [2, 50])
def test_a_large_api_body_gets_json_that_names_the_limit(lead, megabytes):
    body = {"stage": "x" * megabytes * 10**6}
    with_token = Api(lead).post("projects/signs/next", **body)
    with_session = signed_in(lead).post(NEXT, body, "application/json")

    for response in (with_token, with_session):
        assert response.status_code == 400
        assert "larger than 1 MB" in response.json()["detail"]


def test_other_errors_of_the_api_are_json_too(lead):
    huge = Client().post(NEXT, CONTENT_LENGTH=str(10**11))
    unknown = Api(lead).get("no/such/route")

    assert (huge.status_code, unknown.status_code) == (413, 404)
    assert "at most 10 GB" in huge.json()["detail"]
    assert "no such address" in unknown.json()["detail"]


def test_a_line_break_in_the_guidelines_counts_once(lead):
    client, lines = signed_in(lead), ["x"] * (guidelines.MAX_LENGTH // 2)

    fits = client.post("/projects/signs/setup/guidelines", {"text": "\r\n".join(lines) + "y"})
    too_long = client.post("/projects/signs/setup/guidelines", {"text": "\r\n".join(lines) + "yy"})

    assert fits.status_code == 302
    assert "at most 50000 characters (it has 50001)" in too_long.text


def test_reading_the_guidelines_renders_nothing(lead, monkeypatch):
    guidelines.revise_guidelines(lead.memberships.get().project, "**Box** <b>each</b>")
    monkeypatch.setattr(guidelines, "_markdown", None)
    html = "<strong>Box</strong> &lt;b&gt;each"

    assert html in Api(lead).get("projects/signs/guidelines").json()["html"]
    assert html in signed_in(lead).get("/projects/signs/setup/guidelines").text
