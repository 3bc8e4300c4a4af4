"""Licences in releases, and blacking out or erasing an image."""

import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from adjudication.stats.agreement import agreement_of
from annotation import jobs
from annotation.images import erasure
from annotation.images.rights import set_rights
from annotation.queue.answering import submit
from annotation.queue.conflicts import SeatLostError
from evaluation import baselines
from exports.delivery import as_zip
from exports.rights import warnings_about
from imports.images import import_upload
from study import balance, checks, pilots, practice, rounds
from tests.evaluation.baselines.support import (
    accept_questions,
    freeze,
    model_run,
    released,
    with_gold,
)
from tests.questions.support import lines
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

TYPO = pairs(("teh", "the"))
after_commit = pytest.mark.django_db(transaction=True)


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def lead(project):
    return member(project, "lead", "lead").user


def content_of(image):
    with default_storage.open(image.path) as file:
        return file.read()


def is_stored(image):
    return [default_storage.exists(path) for path in (image.path, image.thumbnail_path)]


def upload(project, content, author):
    job = import_upload(project, [("again.png", SimpleUploadedFile("x", content))], "", author)
    jobs.run(job.pk)


def test_a_withheld_image_is_released_as_url_and_hash(project):
    free, closed, _unknown = with_gold(project, TYPO, TYPO, TYPO)
    set_rights([free.pk], licence="CC0")
    set_rights([closed.pk], licence="©", url="https://example.org/1", redistributable=False)

    release = freeze(project)

    archive, item = ZipFile(BytesIO(b"".join(as_zip(release)))), released(release)[closed.key]
    assert (item["image"], item["sha256"]) == (None, closed.original_sha256)
    assert item["url"] == "https://example.org/1"
    assert not any(closed.key in name for name in archive.namelist())
    assert json.loads(archive.read("benchmark.json"))["funnel"]["released"] == 3
    [warning] = warnings_about(release.facts)
    assert "unknown: 1." in warning
    assert warning in archive.read("README.md").decode()


@after_commit
def test_blacking_out_keeps_the_id_and_the_gold_and_loses_the_pixels(project, lead):
    [item] = with_gold(project, TYPO)
    original, address, first = item.image, item.image_url, freeze(project)
    content, before = content_of(original), released(first)[item.key]

    erasure.black_out(item, [[10, 10, 20.5, 20]], lead)

    old, new = Image.open(BytesIO(content)), Image.open(BytesIO(content_of(item.image)))
    old.paste("black", (10, 10, 21, 20))
    assert new.tobytes() == old.tobytes()
    assert (is_stored(original), is_stored(item.image)) == ([False] * 2, [True] * 2)
    assert item.image_url != address
    assert Api(lead).get("projects/signs/releases/1.0.0/download").status_code == 410
    assert "No release yet" not in signed_in(lead).get("/projects/signs/releases").text
    assert released(freeze(project, "2"))[item.key]["answer"] == before["answer"]
    upload(project, content, lead)
    assert is_stored(original) == [False] * 2


@after_commit
def test_only_releases_that_held_an_erased_image_are_withdrawn(project, lead):
    [kept] = with_gold(project, TYPO)
    freeze(project, "1")
    [item] = with_gold(project, TYPO)
    run = model_run(second := freeze(project, "2"), "model", {kept: TYPO, item: TYPO})

    erasure.erase(item, lead)

    api, browser = Api(lead), signed_in(lead)
    assert [api.get(f"projects/signs/releases/{v}/download").status_code for v in "12"] == [
        200,
        410,
    ]
    for page in ("leaderboard?version=2", f"runs/{run.pk}", f"releases/2/images/{kept.key}"):
        assert browser.get(f"/projects/signs/{page}").status_code == 410
    assert "Withdrawn" in browser.get("/projects/signs/releases").text
    assert not default_storage.exists(f"{second.folder}/benchmark.json")
    assert (is_stored(item.image), agreement_of(project)["items"]) == ([False] * 2, 1)
    assert freeze(project, "3").facts["funnel"]["collected"] == 2


@after_commit
def test_the_file_is_deleted_when_no_other_project_has_it(project, lead):
    [item], other = add_images(project, 1), make_project(slug="other")
    upload(other, content_of(item.image), lead)

    erasure.erase(item, lead)
    assert is_stored(item.image) == [True] * 2
    erasure.erase(other.items.get(), lead)
    assert is_stored(item.image) == [False] * 2


@after_commit
def test_erasing_leaves_no_row_that_quotes_the_image():
    project, secret = make_project("regions", 1), lines("SECRET", "SALE")
    lead, judge = member(project, "lead", "lead").user, member(project, "judge", "adjudicator")
    pilots.start(project, [project.items.get().pk])
    answer(member(project, "a1"), secret, "pilot")
    item = answer_twice(project, secret, lines("SECRET"))
    answer(judge, secret, "adjudicate")
    accept_questions(project)
    release = freeze(project)
    model_run(release, "model", {item.questions.first(): "SECRET"})
    baselines.start(release, size=1, seed=1, lead=lead)
    answer(member(project, "new"), {"text": "SECRET"}, "baseline-questions")
    checks.send_back(project, [item.pk])
    answer(judge, secret, "check")
    practice.add(project, [item.pk], "entry")
    balance.save_selection(project, "all", [item.pk])
    rounds.start(project, [item.pk])
    held = take(member(project, "a1"))

    erasure.erase(item, lead)

    quoting = [m for m in apps.get_models() if "SECRET" in repr(list(m.objects.values()))]
    assert quoting == []
    with pytest.raises(SeatLostError):
        submit(held, secret)
