import hashlib
import os
import zipfile
from functools import partial
from io import BytesIO
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from PIL import Image as Picture

from annotation import jobs
from annotation.images.items import store_image
from annotation.models import Image, Job
from imports import images
from imports.images import import_path
from tests.support.factories import make_project, member, picture, take, together
from twinread.errors import InputError
from twinread.images import prepare


@pytest.fixture
def project():
    return make_project()


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    fill(folder, 5)
    return folder


@pytest.fixture
def decoded(monkeypatch):
    """Return the files that have been decoded, in batches of two."""
    files = []
    monkeypatch.setattr(images, "BATCH", 2)
    monkeypatch.setattr(images, "prepare", lambda data, _: files.append(data) or prepare(data))
    return files


def fill(folder, how_many):
    for number in range(1, how_many + 1):
        (folder / f"{number}.png").write_bytes(picture((40, 30)))


def run(project, path, language=""):
    return jobs.report_of(jobs.run(import_path(project, path, language).pk))


def summary(added=0, present=0, refused=0, ignored=0):
    return (
        f"Added: {added}. Already here: {present}. Refused: {refused}. "
        f"Other files skipped: {ignored}."
    )


def names(project):
    return list(project.items.order_by("pk").values_list("name", flat=True))


def test_a_folder_is_stored_and_offered_in_order(project, folder):
    job = jobs.run(import_path(project, folder, "ZH_cn").pk)

    assert (job.state, job.done, job.total) == ("done", 5, 5)
    assert jobs.report_of(job) == (summary(added=5), [])
    assert names(project) == [f"{number}.png" for number in range(1, 6)]
    item = take(member(project, "ana", languages=["zh"])).item
    assert (item.name, item.language, item.image.size) == ("1.png", "zh-CN", (40, 30))
    with default_storage.open(item.image.path) as file:
        assert hashlib.sha256(file.read()).hexdigest() == item.image.sha256
    assert default_storage.exists(item.image.thumbnail_path)


def test_a_file_that_a_killed_import_left_incomplete_is_replaced(project, folder):
    prepared = prepare((folder / "1.png").read_bytes())
    path = store_image(prepared).path
    Path(default_storage.path(path)).write_bytes(prepared.content[:10])

    run(project, folder)

    assert project.items.get(name="1.png").image.path == path
    assert Path(default_storage.path(path)).read_bytes() == prepared.content


def test_importing_twice_adds_nothing_and_decodes_nothing(project, folder, decoded):
    run(project, folder)

    assert run(project, folder) == (summary(present=5), [])
    assert (len(decoded), project.items.count(), project.seats.count()) == (5, 5, 10)


def test_a_copy_with_another_name_or_other_metadata_is_the_same_image(project, tmp_path):
    for name, comment in [("a.jpg", "one"), ("b.jpg", "one"), ("c.png", "two")]:
        Picture.new("RGB", (8, 8)).save(tmp_path / name, "JPEG", comment=comment)

    assert run(project, tmp_path).summary == summary(added=1, present=2)
    assert names(project) == ["a.jpg"]


def test_projects_share_a_stored_image(project, folder):
    run(project, folder)

    assert run(make_project(slug="other"), folder).summary == summary(added=5)
    assert Image.objects.count() == 5


def test_a_wrong_extension_is_stored_under_the_right_one(project, tmp_path):
    Picture.new("RGB", (8, 8)).save(tmp_path / "photo.png", "JPEG")

    run(project, tmp_path)

    assert project.items.get(name="photo.png").image.extension == "jpg"


def test_a_bad_file_is_named_with_its_cause_and_the_rest_are_imported(project, folder):
    (folder / "2.png").write_bytes(picture()[:60])
    (folder / "3.png").write_bytes(b"")
    (folder / "4.avif").write_bytes(b"\0\0\0\x1cftypavif")
    (folder / "5.jpg").symlink_to("nowhere")
    (folder / "notes.txt").touch()

    report = run(project, folder)

    assert report.summary == summary(added=3, refused=4, ignored=1)
    assert list(map(str, report.problems)) == [
        "2.png: The PNG file is cut short, damaged or of a sort that cannot be read.",
        "3.png: The file is empty.",
        "4.avif: The AVIF file is cut short, damaged or of a sort that cannot be read.",
        "5.jpg: There is no such file or folder.",
    ]
    assert names(project) == ["1.png", "4.png", "5.png"]


def test_a_zip_is_imported_as_its_folder_would_be(project, folder, tmp_path):
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in folder.iterdir():
            archive.write(path, f"set/{path.name}")
    (tmp_path / "photos.zip").write_bytes(packed.getvalue())

    assert run(project, tmp_path / "photos.zip").summary == summary(added=5)
    assert names(project)[0] == "set/1.png"
    assert run(project, folder).summary == summary(present=5)


def test_a_manifests_details_stay_on_the_items_and_its_faults_name_their_rows(project, folder):
    (folder / "3.png").write_bytes(b"")
    (folder / "list.csv").write_text(
        "image,language,source,url,licence\n1.png,zh,Market,https://example.org,CC0\n2.png\n3.png\n"
    )

    report = run(project, folder / "list.csv", "en")

    assert list(map(str, report.problems)) == ["list.csv, row 4, 3.png: The file is empty."]
    assert list(
        project.items.order_by("pk").values_list("language", "source", "url", "licence")
    ) == [("zh", "Market", "https://example.org", "CC0"), ("en", "", "", "")]


def test_a_manifest_that_is_imported_again_updates_the_rights_that_it_gives(project, folder):
    for rows in ("1.png,Market,CC0,\n2.png,,,maybe", "1.png,,Stock,No"):
        (folder / "list.csv").write_text(f"image,source,licence,redistribute\n{rows}\n")
        run(project, folder / "list.csv")

    rights = project.items.values_list("source", "licence", "redistributable")
    assert list(rights) == [("Market", "Stock", False)]


def test_a_path_that_is_not_there_fails_the_job(project, tmp_path):
    job = jobs.run(import_path(project, tmp_path / "gone").pk)

    assert job.state == "failed"
    assert str(jobs.report_of(job).problems[0]).endswith("gone: There is no such file or folder.")


def test_a_bad_language_makes_no_job(project, folder):
    with pytest.raises(InputError, match="not a language tag"):
        import_path(project, folder, "Klingon")

    assert not project.jobs.exists()


def test_files_and_their_folders_are_flushed_before_their_rows_are_saved(
    project, folder, monkeypatch
):
    flushed, fsync, add_items = set(), os.fsync, images.add_items

    def record(descriptor):
        fsync(descriptor)
        flushed.add(os.fstat(descriptor).st_ino)

    def check_and_add(project, items, batch):
        stored = [Path(name) for i in items for name in (i.image.path, i.image.thumbnail_path)]
        paths = {Path(default_storage.location, p) for s in stored for p in (s, *s.parents)}
        assert {path.stat().st_ino for path in paths} <= flushed
        add_items(project, items, batch)

    monkeypatch.setattr(os, "fsync", record)
    monkeypatch.setattr(images, "add_items", check_and_add)

    assert run(project, folder).summary == summary(added=5)


def test_files_that_are_too_large_to_keep_are_read_again(project, folder, monkeypatch):
    monkeypatch.setattr(images, "MAX_KEPT_BYTES", 0)

    assert run(project, folder).summary == summary(added=5)
    assert set(project.items.values_list("original_sha256", flat=True)) == {
        hashlib.sha256(file.read_bytes()).hexdigest() for file in folder.iterdir()
    }


def test_a_killed_import_resumes_where_it_was(project, folder, decoded):
    def die(done, total):
        if done:
            raise SystemExit

    job = import_path(project, folder)
    with pytest.raises(SystemExit):
        jobs.run(job.pk, die)
    assert project.items.count() == 2
    Job.objects.update(heartbeat_at=timezone.now() - 2 * jobs.SILENCE)

    assert jobs.report_of(jobs.run(job.pk)) == (summary(added=5), [])
    assert len(decoded) == project.items.count() == 5


def test_a_cancelled_import_keeps_what_it_had_and_can_be_finished_later(project, folder, decoded):
    job = import_path(project, folder)

    assert jobs.run(job.pk, lambda done, total: jobs.cancel(job)).state == "cancelled"
    assert names(project) == ["1.png", "2.png"]
    assert run(project, folder).summary == summary(added=3, present=2)


@pytest.mark.usefixtures("transactional_db", "decoded")
def test_concurrent_imports_add_each_image_once(project, folder):
    other = make_project(slug="other")
    started = [import_path(each, folder) for each in (project, project, other, other)]

    finished = together(*(partial(jobs.run, job.pk) for job in started))

    assert [job.state for job in finished] == ["done"] * 4
    assert (Image.objects.count(), project.items.count(), other.seats.count()) == (5, 5, 10)


def test_a_batch_takes_the_same_queries_however_full_it_is(project, folder):
    with CaptureQueriesContext(connection) as few:
        run(project, folder)
    fill(folder, 32)
    with CaptureQueriesContext(connection) as many:
        run(project, folder)

    assert project.items.count() == 5 + 32
    assert len(many) == len(few)
