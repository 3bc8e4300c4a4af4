import shutil

import pytest

from tests.support.commands import Twinread


@pytest.fixture
def twinread(tmp_path):
    return Twinread(tmp_path)


@pytest.fixture(scope="session")
def _empty_database(tmp_path_factory):
    Twinread(folder := tmp_path_factory.mktemp("empty"))("project", "list")
    return folder / "data/twinread.sqlite3"


@pytest.fixture
def migrated(twinread, _empty_database):
    """Give `twinread` a copy of an empty database, since migrating one takes several seconds."""
    (data := twinread.folder / "data").mkdir(0o700)
    shutil.copy(_empty_database, data)
