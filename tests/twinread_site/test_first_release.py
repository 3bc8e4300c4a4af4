"""The first release's data folder and backup open with all their data. See first_release.py."""

import json
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.commands import Twinread
from tests.twinread_site.first_release import check_everything
from twinread_site.backups.restoring import restore

ROOT = Path(__file__).parents[2]
OPEN_AND_CHECK = """
from twinread_site.cli.site import open_site
open_site()
from tests.twinread_site.first_release import check_everything
check_everything("expected.json")
"""


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(Path(__file__).with_name("first-release.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def contents(backup):
    with ZipFile(backup) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries.pop("backup.json"))
    return entries, manifest["migrations"], manifest["tables"]


def dump(folder):
    with closing(sqlite3.connect(folder / "data/twinread.sqlite3")) as database:
        return list(database.iterdump())


def test_its_data_folder_opens_with_all_its_data(folder):
    variables = {"PYTHONPATH": str(ROOT), "TWINREAD_HOSTS": "testserver"}

    Twinread(folder, [sys.executable, "-c"], **variables)(OPEN_AND_CHECK)


@pytest.mark.django_db(transaction=True)
def test_its_backup_opens_with_all_its_data(folder, settings):
    files = settings.STORAGES["default"] | {"OPTIONS": {"location": folder / "restored"}}
    settings.STORAGES = settings.STORAGES | {"default": files}

    restore(folder / "backup.zip", lambda done, total: None)

    check_everything(folder / "expected.json")


def test_backing_it_up_before_an_upgrade_migrates_nothing(folder):
    before = dump(folder)

    Twinread(folder, PYTHONPATH=str(ROOT))("backup", "today.zip")

    assert dump(folder) == before
    assert contents(folder / "today.zip") == contents(folder / "backup.zip")
