import json
import subprocess
from zipfile import ZipFile

import psycopg

from tests.support.commands import Twinread
from tests.support.services import wait_for
from tests.system.team.crowd import Crowd


def contents(backup):
    """Tables are parsed, since PostgreSQL puts the keys of JSON in an order of its own."""
    with ZipFile(backup) as archive:
        entries = {name: archive.read(name) for name in archive.namelist() if name != "backup.json"}
    return entries | {
        name: sorted(map(json.loads, content.splitlines()), key=lambda row: row[0])
        for name, content in entries.items()
        if name.startswith("tables/")
    }


def test_a_backup_made_under_load_moves_to_a_laptop_and_back_to_a_team(team, twinread):
    first, second, third = (twinread.folder / f"{number}.zip" for number in range(3))
    with Crowd(team, "moved", 20, golds=[["营业中"]]) as crowd:
        crowd.answer(4)
        safe = set(crowd.acknowledged)
        with team.twinread.started("backup", first, stdout=subprocess.PIPE) as backup:
            wait_for(lambda: any(twinread.folder.glob("*0.zip*")) or backup.poll() is not None)
            crowd.answer(20)
            assert backup.wait() == 0
    assert crowd.failures == []
    assignments = contents(first)["tables/annotation_assignment.jsonl"]
    assert safe <= {row[0] for row in assignments if "answered" in row}

    twinread("restore", first)
    twinread("backup", second)
    assert contents(second) == contents(first)

    with psycopg.connect(url := team.twinread.env["DATABASE_URL"], autocommit=True) as database:
        database.execute("CREATE DATABASE twinread2")
    variables = {"DATABASE_URL": url + "2", "TWINREAD_S3_BUCKET": "twinread2"}
    other = Twinread(twinread.folder, **team.twinread.env | variables)
    other("restore", second)
    other("backup", third)
    assert contents(third) == contents(first)
