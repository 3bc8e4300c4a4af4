import zipfile
from io import BytesIO

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation import jobs
from annotation.storage.local import AtomicFileStorage
from imports import images
from tests.support.factories import make_project, member, picture
from twinread.errors import InputError


@pytest.fixture
def lead():
    return member(make_project(), "lena", "lead")


def upload(lead, files):
    sent = [(name, ContentFile(content)) for name, content in files.items()]
    return images.import_upload(lead.project, sent, "en", lead.user)


def zipped(files):
    packed = BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def kept(job):
    return [default_storage.exists(name) for name in job.arguments["uploads"].values()]


def languages(lead):
    return dict(lead.project.items.values_list("name", "language"))


def test_loose_files_zips_and_manifests_are_imported_together_then_discarded(lead):
    job = upload(
        lead,
        {
            "a.png": picture(),
            "shops\\招牌.png": picture(),
            "manifest.csv": "image,language\nshops/招牌.png,zh\n".encode(),
            "more.ZIP": zipped({"b.png": picture(), "manifest.csv": "image,language\nb.png,fr"}),
            "broken.zip": b"PK",
            "notes.txt": b"",
        },
    )
    assert all(kept(job))

    summary, (problem,) = jobs.report_of(jobs.run(job.pk))

    assert summary == "Added: 3. Already here: 0. Refused: 1. Other files skipped: 1."
    assert problem.where == "broken.zip"
    assert languages(lead) == {"a.png": "en", "shops/招牌.png": "zh", "b.png": "fr"}
    assert not any(kept(job))


def test_a_zip_needs_no_loose_image_beside_it(lead):
    job = jobs.run(upload(lead, {"a.zip": zipped({"a.png": picture()}), "README": b""}).pk)

    assert (job.state, job.problems, languages(lead)) == ("done", [], {"a.png": "en"})


@pytest.mark.parametrize(("name", "cause"), [("a.txt", "There is no JPEG"), ("a.zip", "not a zip")])
def test_an_upload_without_an_image_fails_and_is_discarded(lead, name, cause):
    job = jobs.run(upload(lead, {name: b"text"}).pk)

    assert job.state == "failed"
    assert cause in jobs.report_of(job).problems[0].cause
    assert kept(job) == [False]


def test_a_cancelled_upload_is_discarded(lead):
    job = upload(lead, {"a.png": picture()})

    jobs.cancel(job)

    assert kept(job) == [False]


@pytest.mark.parametrize(
    "name", ["", "../a.png", "/a.png", "a/./b.png", "a\0.png", "醋" * 90, "a/" * 10 + "b.png"]
)
def test_a_name_that_is_no_plain_relative_path_is_refused(lead, name):
    with pytest.raises(InputError, match="cannot be a file’s name"):
        upload(lead, {name: b""})

    assert not lead.project.jobs.exists()


@pytest.mark.parametrize("other", ["a\\b.png", "a"])
def test_two_files_cannot_share_a_name(lead, other):
    with pytest.raises(InputError, match="Two of the files"):
        upload(lead, {"a/b.png": b"", other: b""})


def test_saving_replaces_a_file_whole_or_not_at_all(tmp_path):
    class Interrupted(ContentFile):
        def chunks(self):
            yield b"half"
            raise OSError("The disk is full")

    storage = AtomicFileStorage(tmp_path)
    storage.save("a.png", ContentFile(b"first"))
    storage.save("a.png", ContentFile(b"second"))
    with pytest.raises(OSError, match="full"):
        storage.save("a.png", Interrupted(b""))

    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.png": b"second"}
