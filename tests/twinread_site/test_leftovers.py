"""What a killed or failed command leaves behind does not stay, and does not block the next."""

import subprocess
import sys
from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from annotation import jobs
from annotation.jobs.arguments import Arguments
from annotation.storage.local import StoreUnavailableError
from annotation.storage.partial_files import partial_file
from annotation.tasks import sweep
from exports.delivery import write_release
from exports.releases import start_release
from tests.support.factories import answer_twice, make_project, pairs
from twinread.errors import InputError
from twinread_site.backups.writing import back_up
from twinread_site.cli.site import finish

KILLED_WHILE_WRITING = """
import os, pathlib, sys
from annotation.storage.partial_files import partial_file
with partial_file(pathlib.Path(sys.argv[1])):
    os.kill(os.getpid(), 9)
"""


def leave_a_partial_file(folder):
    folder.mkdir(exist_ok=True)
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, folder])
    assert len(hidden(folder)) == 1


def hidden(folder):
    return [str(path) for path in folder.glob(".*")]


def test_the_sweep_removes_a_killed_imports_file_and_leaves_one_being_written():
    leave_a_partial_file(folder := Path(default_storage.location))

    with partial_file(folder) as file:
        sweep()
        assert hidden(folder) == [file.name]


@pytest.mark.django_db(transaction=True)
def test_a_backup_removes_the_file_of_a_killed_one(tmp_path):
    leave_a_partial_file(tmp_path)

    back_up(tmp_path / "backup.zip", lambda done, total: None)

    assert [path.name for path in tmp_path.iterdir()] == ["backup.zip"]


@pytest.mark.parametrize("format_name", ["twinread", "huggingface"])
def test_a_release_that_was_killed_in_its_first_file_can_be_written_again(
    tmp_path, monkeypatch, format_name
):
    project = make_project(images=1)
    answer_twice(project, pairs())
    jobs.run(start_release(project, "1").job_id)
    release, killed, other = project.releases.get(), tmp_path / "killed", tmp_path / "other"
    with monkeypatch.context() as patch, pytest.raises(TypeError):  # noqa: PT012
        patch.setattr(Path, "replace", None)
        patch.setattr(Path, "unlink", lambda *args, **kwargs: None)
        write_release(release, killed, format_name)
    assert len(list(killed.rglob("*.part"))) == 1
    other.mkdir()
    (other / "notes.part").touch()

    write_release(release, killed, format_name)

    assert list(killed.rglob("*.part")) == []
    with pytest.raises(InputError, match="holds other files"):
        write_release(release, other, format_name)


@pytest.mark.parametrize(("committed", "state"), [(False, "failed"), (True, "waiting")])
def test_a_command_that_meets_a_full_disk_ends_its_job(monkeypatch, committed, state):
    def work(job, arguments, progress):
        progress.row.update(committed=committed)
        raise StoreUnavailableError("No space left on device")

    job_type = jobs.JobType("trial", "Trial", Arguments, work)
    monkeypatch.setitem(jobs.JOB_TYPES, "trial", job_type)
    job = jobs.new_job(make_project(), job_type, Arguments(), "", None)

    with pytest.raises(StoreUnavailableError):
        finish(job)

    job.refresh_from_db()
    assert job.state == state
    assert "No space left" in jobs.report_of(job).summary
