import hashlib
import json
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotation import jobs
from annotation.images.flags import exclude, flag
from annotation.projects.configuration import change_settings
from exports.delivery import as_zip, write_release
from exports.releases import start_release
from tests.support.factories import Api, answer, answer_twice, make_project, member, pairs, take
from twinread.errors import InputError

TYPO = pairs(("teh", "the"))
NAMES = ("first-annotator", "second-annotator")


def freeze(project, version="1.0.0"):
    job = jobs.run(start_release(project, version).job_id)
    assert job.state == "done", jobs.report_of(job)
    return project.releases.get(version=version)


def files_of(release):
    archive = ZipFile(BytesIO(b"".join(as_zip(release))))
    return {name: archive.read(name) for name in archive.namelist()}


def benchmark_of(release):
    return json.loads(files_of(release)["benchmark.json"])


@pytest.fixture
def project():
    """Agreed, adjudicated, disputed, excluded, flagged, half-done and untouched: one of each."""
    project = make_project(images=7)
    answer_twice(project, TYPO, names=NAMES)
    answer_twice(project, TYPO, pairs(), NAMES)
    answer(member(project, "judge", "adjudicator"), pairs(), "adjudicate")
    answer_twice(project, TYPO, pairs(), NAMES)
    exclude(answer_twice(project, TYPO, names=NAMES), member(project, "lead", "lead").user)
    flag(take(member(project, NAMES[0])), "personal")
    answer(member(project, NAMES[0]), TYPO)
    return project


def test_unfinished_images_are_left_out_and_counted(project):
    benchmark = benchmark_of(freeze(project))

    released = [(item["name"], item["decided_by"]) for item in benchmark["items"]]
    assert released == [("1.png", "agreement"), ("2.png", "adjudication")]
    assert {why: n for why, n in benchmark["counts"]["left_out"].items() if n} == {
        "unfinished": 2,
        "disputed": 1,
        "flagged": 1,
        "excluded": 1,
    }
    assert (benchmark["format"], benchmark["agreement"]["items"]) == ("twinread/1", 4)


def test_every_file_is_checksummed_and_none_names_an_annotator(project):
    files = files_of(freeze(project))

    listed = [line.split() for line in files.pop("SHA256SUMS").decode().splitlines()]
    assert {name: sha256 for sha256, name in listed} == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }
    assert len(files) == 4
    assert not any(b"-annotator" in content or b"judge" in content for content in files.values())


def test_a_release_keeps_its_bytes_and_later_versions_keep_its_ids(project):
    first = freeze(project)
    before = b"".join(as_zip(first))
    answer(member(project, "judge", "adjudicator"), TYPO, "adjudicate")
    change_settings(project, name="Renamed")

    second = freeze(project, "1.1.0")

    assert b"".join(as_zip(first)) == before
    assert benchmark_of(second)["items"][:2] == benchmark_of(first)["items"]
    assert len(benchmark_of(second)["items"]) == 3


@pytest.mark.parametrize("version", ["1.0.0", "", "../1", "1 0", "v" * 41])
def test_a_version_must_be_new_and_valid_in_a_file_name(project, version):
    freeze(project)

    with pytest.raises(InputError, match=r"[Vv]ersion"):
        start_release(project, version)


def test_an_empty_release_fails_and_frees_its_version():
    project = make_project(images=1)

    job = jobs.run(start_release(project, "1.0.0").job_id)

    assert "No image has gold" in str(jobs.report_of(job).problems)
    answer_twice(project, TYPO)
    assert freeze(project).version == "1.0.0"


def test_a_researcher_downloads_the_zip(project):
    release = freeze(project)
    researcher = Api(member(project, "researcher", "researcher").user)

    download = researcher.get("projects/signs/releases/1.0.0/download")

    assert download.getvalue() == b"".join(as_zip(release))
    assert researcher.get("projects/signs/releases").json()[0]["checksum"] == release.checksum
    assert researcher.get("projects/signs/releases/2/download").status_code == 404


def test_a_folder_holds_what_the_zip_holds_and_other_files_are_not_overwritten(project, tmp_path):
    release = freeze(project)

    for _ in range(2):
        write_release(release, out := tmp_path / "out")

    written = {str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()}
    assert written == files_of(release)
    with pytest.raises(InputError, match="other files"):
        write_release(release, tmp_path)


def test_a_damaged_file_is_never_served(project):
    release = freeze(project)
    default_storage.save(project.items.get(name="1.png").image.path, ContentFile(b"rot"))

    with pytest.raises(OSError, match="damaged"):
        files_of(release)


def test_a_projects_name_stays_text_in_the_datasheet(project):
    change_settings(project, name="<b>[x](y)")

    assert files_of(freeze(project))["README.md"].startswith(rb"# \<b\>\[x\](y) 1.0.0")
