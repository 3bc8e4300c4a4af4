import json
from datetime import timedelta
from io import BufferedReader, BytesIO

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.utils import timezone

from accounts.tokens import issue_token
from annotation.models import Answer, Job
from annotation.storage import uploads
from imports.previews import has_imported
from tests.support.factories import Api, add_images, member, picture, region
from tests.support.jobs import run_waiting_jobs


@pytest.fixture
def new_uploads():
    """Return a function that lists the uploads that have been stored since the test began."""

    def listed():
        return set(
            default_storage.listdir("uploads")[1] if default_storage.exists("uploads") else ()
        )

    before = listed()
    return lambda: listed() - before


def finished(api, reply):
    assert reply.status_code == 202, reply.json()
    run_waiting_jobs()
    return api.get(f"jobs/{reply.json()['job']['id']}").json()


def lines(*annotators, image="1.png"):
    rows = [
        {"image": image, "annotator": name, "answer": {"regions": [region()]}}
        for name in annotators
    ]
    return "\n".join(map(json.dumps, rows)).encode()


def test_good_images_are_imported_and_a_bad_one_is_reported(project, lead, new_uploads):
    files = {"a.png": picture(), "b.png": b"not a picture", "empty.png": b""}

    job = finished(lead, lead.upload("projects/signs/images", files, language="zh"))

    assert (job["state"], job["done"], job["total"]) == ("done", 3, 3)
    assert [problem["where"] for problem in job["problems"]] == ["b.png", "empty.png"]
    assert list(project.items.values_list("name", "language")) == [("a.png", "zh")]
    assert new_uploads() == set()


def test_a_manifest_in_one_part_describes_the_images_of_another(project, lead, new_uploads):
    parts = [
        lead.upload("projects/signs/uploads", {"1.png": picture()}, path=f"{folder}/1.png")
        for folder in ("day", "night")
    ]
    manifest = {"manifest.csv": b"image,redistribute\nnight/1.png,no\n"}
    ids = [part.json()["id"] for part in parts]

    job = finished(lead, lead.upload("projects/signs/images", manifest, parts=ids))

    assert job["problems"] == []
    assert list(project.items.order_by("pk").values_list("name", "redistributable")) == [
        ("day/1.png", True),
        ("night/1.png", False),
    ]
    assert (Job.objects.count(), new_uploads()) == (1, set())
    assert lead.post("projects/signs/images", parts=ids).status_code == 400


def test_a_refused_import_keeps_its_parts_and_none_of_its_own_files(project, lead, new_uploads):
    part = lead.upload("projects/signs/uploads", {"1.png": picture()}).json()["id"]
    held = new_uploads()

    same_name = lead.upload("projects/signs/images", {"1.png": picture()}, parts=part)
    by_another = Api(member(project, "other", "lead").user).post(
        "projects/signs/images", parts=[part]
    )

    assert (same_name.status_code, by_another.status_code, new_uploads()) == (400, 400, held)
    assert finished(lead, lead.post("projects/signs/images", parts=[part]))["total"] == 1


def test_a_part_that_nobody_imports_is_deleted(lead, new_uploads):
    lead.upload("projects/signs/uploads", {"1.png": picture()})
    Job.objects.update(finished_at=timezone.now() - uploads.HELD_FOR - timedelta(minutes=1))

    uploads.discard_abandoned()

    assert new_uploads() == set()


@pytest.mark.parametrize(
    "fields", [{"path": "../a.png"}, {"path": ["a.png", "b.png"]}, {"parts": "x"}, {"lang": "en"}]
)
def test_a_bad_form_leaves_no_job_or_file(lead, new_uploads, fields):
    reply = lead.upload("projects/signs/images", {"a.png": picture()}, **fields)

    assert (reply.status_code, Job.objects.count(), new_uploads()) == (400, 0, set())
    assert reply.json()["problems"]


def test_answers_become_gold_and_a_release(project, lead):
    add_images(project, 1)
    files = {"a.jsonl": lines("ana"), "b.jsonl": lines("ben")}

    assert finished(lead, lead.upload("projects/signs/answers", files))["problems"] == []
    reply = lead.post("projects/signs/releases", version="1.0", blind_answers=True)
    waiting = lead.get("projects/signs/releases/1.0").json()
    finished(lead, reply)
    frozen = lead.get("projects/signs/releases/1.0").json()

    assert (waiting["frozen_at"], waiting["job"]) == (None, reply.json()["job"]["id"])
    assert (frozen["counts"]["released"], frozen["blind_answers"]) == (1, True)
    assert lead.get("projects/signs/releases").json() == [frozen]
    assert lead.get("projects/signs/releases", limit=5).json()["results"] == [frozen]
    assert lead.post("projects/signs/releases", version="1.0").status_code == 400


def test_each_file_can_have_its_own_annotator(project, lead):
    add_images(project, 1)
    files = {"a.jsonl": lines("x"), "b.jsonl": lines("x")}

    finished(lead, lead.upload("projects/signs/answers", files, annotator=["ana", "ben"]))

    assert lead.get("projects/signs/imported-names").json()["results"] == [
        {"name": "ana"},
        {"name": "ben"},
    ]
    finished(lead, lead.post("projects/signs/imported-names", name="ana", member="lead"))
    assert Answer.objects.filter(assignment__holder__username="lead").count() == 1


def test_a_dry_run_or_one_bad_answer_imports_nothing(project, lead, new_uploads):
    add_images(project, 1)
    good, bad = {"a.jsonl": lines("ana")}, {"b.jsonl": lines("ben", image="other.png")}

    dry = finished(lead, lead.upload("projects/signs/answers", good, dry_run="true"))
    failed = finished(lead, lead.upload("projects/signs/answers", good | bad))

    assert "Answers to add: 1" in dry["summary"]
    assert (failed["state"], failed["problems"][0]["where"]) == ("failed", "b.jsonl, line 1")
    assert (Answer.objects.count(), has_imported(project), new_uploads()) == (0, False, set())


def test_only_uploaded_files_can_be_read(lead):
    reply = lead.upload("projects/signs/answers", {"a.jsonl": lines("ana")}, read="..")

    assert reply.status_code == 400


def test_a_waiting_job_can_be_cancelled(lead, new_uploads):
    job = lead.upload("projects/signs/images", {"a.png": picture()}).json()["job"]

    cancelled = lead.post(f"jobs/{job['id']}/cancel").json()

    assert (job["state"], cancelled["state"], new_uploads()) == ("waiting", "cancelled", set())
    assert lead.get("projects/signs/jobs").json()["results"] == [cancelled]


def test_a_form_that_is_cut_off_imports_none_of_its_files(project, client):
    files = [SimpleUploadedFile(f"{n}.png", picture()) for n in range(3)]
    body = encode_multipart(BOUNDARY, {"file": files})
    token = issue_token(member(project, "lead", "lead").user)

    reply = client.generic(
        "POST",
        "/api/v1/projects/signs/images",
        body,
        MULTIPART_CONTENT,
        headers={"Authorization": f"Token {token}"},
        **{"wsgi.input": BufferedReader(BytesIO(body[:-200]))},
    )

    assert (reply.status_code, Job.objects.count()) == (400, 0)
    assert "cut off" in reply.json()["detail"]
