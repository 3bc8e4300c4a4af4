import json
from io import BytesIO
from zipfile import ZipFile

import jsonschema
import pytest
from django.core.files.storage import default_storage

from accounts.models import AuditEntry
from annotation import jobs
from annotation.images import erasure
from exports import public_downloads, publishing, release_index
from exports.delivery import opened
from exports.models import Publication
from tests.support.factories import member
from tests.support.published import freeze, publish, split_project
from twinread import scoring
from twinread.errors import InputError
from twinread.formats.release import SCHEMA

API = "/api/v1/benchmarks/signs/1.0"


@pytest.fixture
def project():
    return split_project()


def warnings(publication):
    return " ".join(publishing.warnings_of(publication))


def test_a_download_has_every_image_and_only_the_open_answers(project, client, tmp_path):
    release = freeze(project, blind_answers=True)
    before = b"".join(opened(release).read("benchmark.json"))
    assert client.get(f"{API}/download").status_code == 404

    publish(release, ["Test"])

    (path := tmp_path / "public.zip").write_bytes(client.get(f"{API}/download").getvalue())
    public = json.loads((archive := ZipFile(path)).read("benchmark.json"))
    jsonschema.validate(public, json.loads(SCHEMA.read_text()))
    assert [("answer" in i, i["split"]) for i in public["items"]] == [
        *[(True, "train")] * 2,
        *[(False, "test")] * 2,
    ]
    assert {item["image"] for item in public["items"]} < set(archive.namelist())
    assert b"".join(opened(release).read("benchmark.json")) == before
    replies = [
        scoring.Prediction(i["id"], i.get("answer", {"regions": []})) for i in public["items"]
    ]
    report = scoring.score(scoring.read_benchmark(path), replies)
    assert (report["n"], report["missing"], list(report["by_split"])) == (2, 0, ["train"])


def test_unpublishing_acts_at_once_and_both_are_logged(
    project, client, django_capture_on_commit_callbacks
):
    publication = publish(release := freeze(project))

    with django_capture_on_commit_callbacks(execute=True):
        publishing.unpublish(release)

    assert client.get(f"{API}/download").status_code == 404
    assert client.get(f"{API}/leaderboard").status_code == 404
    assert not default_storage.exists(f"{publication.folder}/benchmark.json")
    assert [entry.event for entry in AuditEntry.objects.all()[:2]] == ["unpublished", "published"]
    with pytest.raises(InputError, match="not published"):
        publishing.unpublish(release)


def test_unpublishing_stops_a_job_that_would_publish(project):
    publication = publishing.start_publishing(release := freeze(project), ["test"])

    publishing.unpublish(release)

    assert jobs.run(publication.job_id).state == "cancelled"
    assert not Publication.objects.exists()


@pytest.mark.parametrize("in_request", [500, 0])
def test_an_unknown_licence_blocks_it_with_a_list(project, monkeypatch, in_request):
    monkeypatch.setattr(release_index, "MAX_ITEMS_IN_REQUEST", in_request)
    project.items.filter(name="open1.png").update(licence="Unknown")

    with pytest.raises(InputError if in_request else AssertionError, match=r"open1\.png"):
        publish(freeze(project))

    assert not Publication.objects.exists()


def test_a_mistyped_split_is_refused(project):
    with pytest.raises(InputError, match=r"no split “tset”\. Its splits: test, train"):
        publish(freeze(project), ["tset"])


def test_what_a_published_version_hides_stays_hidden_by_default(project):
    publish(freeze(project))

    assert publish(later := freeze(project, "2.0"), None).hidden_splits == ["test"]
    assert "version 1.0 hides, and this one shows: 2" in warnings(publish(later, []))


def test_a_split_stays_hidden_after_a_preview_and_after_unpublishing(project):
    publish(release := freeze(project), ["test"], preview=True)
    assert publish(release, None).hidden_splits == ["test"]

    publishing.unpublish(release)
    assert publish(release, None).hidden_splits == ["test"]


def test_the_lead_is_warned_of_answers_that_were_public_before(project):
    release = freeze(project)
    publish(release, [], preview=True)
    assert "already been public" not in warnings(publish(release))
    publish(release, [])
    publishing.unpublish(release)

    assert "already been public, in version 1.0: 2." in warnings(publish(freeze(project, "2.0")))


def test_a_preview_is_not_public_and_a_replaced_one_cannot_be_published(project, client):
    stale = publish(release := freeze(project), [], preview=True)
    fresh = publish(release, preview=True)
    assert client.get(f"{API}/download").status_code == 404

    with pytest.raises(InputError, match="replaced"):
        publishing.publish(stale)
    publishing.publish(fresh)
    publishing.publish(fresh)

    assert client.get(f"{API}/leaderboard").json()["hidden_splits"] == ["test"]
    assert AuditEntry.objects.filter(event="published").count() == 1


def test_erasing_an_image_takes_the_version_down(project, client):
    publication = publish(freeze(project))

    erasure.erase(project.items.earliest("pk"), member(project, "lead", "lead").user)

    publication.refresh_from_db()
    assert client.get(f"{API}/download").status_code == 404
    assert (publication.examples, publication.facts) == ([], {})


def test_an_image_that_is_withheld_later_pauses_downloads(project, client):
    publish(freeze(project))

    project.items.filter(name="open0.png").update(redistributable=False)

    assert client.get(f"{API}/download").status_code == 403


def test_only_a_few_downloads_run_at_once(project, client, monkeypatch):
    monkeypatch.setattr(public_downloads, "MAX_AT_ONCE", 1)
    publish(freeze(project))
    first = iter(client.get(f"{API}/download"))
    start = next(first)

    refused = client.get(f"{API}/download")

    assert (refused.status_code, refused["Retry-After"]) == (429, "30")
    assert ZipFile(BytesIO(start + b"".join(first))).testzip() is None
    assert client.get(f"{API}/download").status_code == 200
