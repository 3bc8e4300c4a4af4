import json
import stat
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from accounts.models import User
from accounts.users import ensure_user
from adjudication.stats.freshness import refresh
from annotation import jobs
from annotation.images.erasure import erase
from annotation.images.items import save_image
from annotation.models import Answer, Item, Project
from exports.delivery import as_zip
from exports.releases import start_release
from imports.images import import_upload
from tests.questions.support import gold, lines
from tests.support.factories import add_images, answer, make_project, member, picture, together
from twinread.errors import InputError
from twinread.images import prepare
from twinread_site.backups import layout, writing
from twinread_site.backups.restoring import restore
from twinread_site.backups.writing import back_up
from twinread_site.cli import backups as commands

pytestmark = pytest.mark.django_db(transaction=True)

FIRST_SCHEMA = Path(__file__).with_name("first-schema.zip")
"""Made when each app had one migration, of simulated answers. Never make it again."""


def quietly(done, total):
    pass


@pytest.fixture(autouse=True)
def store(settings, tmp_path):
    """Return a function that puts an empty file store in place."""

    def use(name):
        files = settings.STORAGES["default"] | {"OPTIONS": {"location": tmp_path / name}}
        settings.STORAGES = settings.STORAGES | {"default": files}

    use("files")
    return use


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "backup.zip"


def everything():
    models = apps.get_models(include_auto_created=True)
    ours = [model for model in models if model._meta.app_label not in layout.OTHER_APPS]
    root = Path(default_storage.location)
    files = {
        path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }
    return {model: list(model._base_manager.order_by("pk").values()) for model in ours}, files


def rows_in(backup, table):
    with ZipFile(backup) as archive:
        return archive.read(layout.file_of(table)).splitlines()


def test_every_row_and_file_is_restored_and_work_can_continue(backup, store):
    project = make_project("regions")
    gold(project, "OPEN", '营业中 "\\ \U0001f600')
    jobs.run(start_release(project, "1").job_id)
    lead = member(project, "lead", "lead").user
    waiting = import_upload(project, [("new.png", ContentFile(picture()))], "en", lead)
    before = everything()

    _, manifest, missing = back_up(backup, quietly)
    call_command("flush", interactive=False)
    ensure_user("earlier", admin=True)
    store("other")
    restore(backup, quietly, replace=True)

    assert (manifest.summary(), missing) == ("Projects: 1. Images: 1. Answers: 2. Releases: 1.", [])
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert everything() == before
    assert jobs.run(waiting.pk).state == "done"
    assert answer(member(project, "newcomer"), lines("EXIT")).item.name == "new.png"


def schema():
    with connection.cursor() as cursor:
        tables = connection.introspection.table_names()
        return {table: connection.introspection.get_constraints(cursor, table) for table in tables}


def test_a_restore_keeps_every_index_and_constraint_and_no_stored_result(backup):
    refresh(make_project(images=1))
    back_up(backup, quietly)
    call_command("flush", interactive=False)
    before = {table: sorted(map(str, found.values())) for table, found in schema().items()}

    restore(backup, quietly)

    assert {table: sorted(map(str, found.values())) for table, found in schema().items()} == before
    assert rows_in(backup, "adjudication_storedresult") == []


def test_a_backup_from_before_later_migrations_opens_with_all_its_data():
    restore(FIRST_SCHEMA, quietly)

    project = Project.objects.get()
    release = project.releases.get()
    benchmark = json.loads(ZipFile(BytesIO(b"".join(as_zip(release)))).read("benchmark.json"))
    assert [item["decided_by"] for item in benchmark["items"]] == ["agreement", "adjudication"]
    assert release.runs.get().predictions.count() == project.questions.count() == 3
    assert answer(member(project, "a2"), lines("SALE")).item.name == "3.png"
    assert project.items.filter(state=Item.State.GOLD).count() == 3


def test_an_answer_during_a_backup_is_not_blocked_and_not_included(backup, monkeypatch):
    project = make_project("regions", images=1)
    annotator, write_table = member(project, "a1"), writing._write_table

    def answer_first(archive, name, table):
        if not archive.namelist():
            together(lambda: answer(annotator, lines("OPEN")))
        return write_table(archive, name, table)

    monkeypatch.setattr(writing, "_write_table", answer_first)
    back_up(backup, quietly)

    assert Answer.objects.count() == 1
    assert rows_in(backup, "annotation_answer") == rows_in(backup, "annotation_assignment") == []


def test_a_backup_starts_again_if_an_image_is_erased_meanwhile(backup):
    project = make_project()
    [item, _], lead = add_images(project, 2), member(project, "lead", "lead").user

    _, manifest, missing = back_up(
        backup, lambda done, total: total == 4 and item.pk and erase(item, lead)
    )

    assert (manifest.files, missing, len(rows_in(backup, "annotation_item"))) == (2, [], 1)


def test_a_missing_file_is_reported_and_the_rest_is_backed_up(backup):
    [item] = add_images(make_project(), 1)
    default_storage.delete(item.image.path)

    path, manifest, missing = back_up(backup, quietly)

    assert (path, manifest.files, manifest.missing_files) == (backup, 1, 1)
    assert missing == [item.image.path]


def test_a_picture_whose_deletion_was_interrupted_is_not_backed_up(backup):
    add_images(make_project(), 1)
    default_storage.delete(save_image(prepare(picture())).path)

    _, manifest, missing = back_up(backup, quietly)

    assert (manifest.files, missing) == (2, [])


def test_an_incomplete_backup_is_written_beside_an_earlier_one(backup):
    [item] = add_images(make_project(), 1)
    back_up(backup, quietly)
    good = backup.read_bytes()
    default_storage.delete(item.image.path)

    paths = {back_up(backup, quietly).path for _ in range(2)}

    assert (backup.read_bytes(), paths) == (good, {backup.with_name("backup.incomplete.zip")})
    assert len(rows_in(paths.pop(), "annotation_item")) == 1


def test_a_database_of_a_newer_version_is_not_backed_up_in_part(backup):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("annotation", "0999_newer")
    try:
        with pytest.raises(InputError, match="newer Twinread"):
            back_up(backup, quietly)
    finally:
        recorder.record_unapplied("annotation", "0999_newer")

    assert list(backup.parent.iterdir()) == []


def test_restoring_deletes_no_account_without_replace(monkeypatch):
    monkeypatch.setattr(commands, "open_site", lambda migrate: None)
    ensure_user("earlier", admin=True)
    before = everything()

    with pytest.raises(InputError, match=r"accounts: 1, audit entries: 1.*add --replace"):
        commands.restore(FIRST_SCHEMA)

    assert everything() == before


def test_a_backup_replaces_only_a_backup_and_only_once_it_is_complete(backup):
    make_project(images=1)
    backup.write_text("notes")
    with pytest.raises(InputError, match="not an earlier backup"):
        back_up(backup, quietly)

    backup.write_bytes(earlier := FIRST_SCHEMA.read_bytes())
    with pytest.raises(ZeroDivisionError):
        back_up(backup, lambda done, total: 1 / 0)
    assert (backup.read_bytes(), list(backup.parent.glob(".*"))) == (earlier, [])

    back_up(backup, quietly)
    assert len(rows_in(backup, "annotation_item")) == 1


def test_restoring_never_overwrites_a_project():
    make_project(images=1)
    before = everything()

    with pytest.raises(InputError, match="never overwrites"):
        restore(FIRST_SCHEMA, quietly)

    assert everything() == before


def changed(backup, name, change):
    """Write the first backup again with one entry added, changed or, for None, left out."""
    with ZipFile(FIRST_SCHEMA) as original, ZipFile(backup, "w") as copy:
        entries = {each: original.read(each) for each in original.namelist()}
        for each, content in (entries | {name: change(entries.get(name))}).items():
            if content is not None:
                copy.writestr(each, content)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("files/../outside", lambda _: b"", "No stored file"),
        ("files/images/../../outside", lambda _: b"", "No stored file"),
        ("files//images/outside", lambda _: b"", "No stored file"),
        ("files/images/00/extra.png", lambda _: b"", "should hold 9 files, but holds 10"),
        ("backup.json", lambda _: None, "not a backup"),
        ("backup.json", lambda _: b"[1]", "not a backup"),
        ("backup.json", lambda text: text.replace(b"backup/1", b"backup/2"), "newer Twinread"),
        ("backup.json", lambda text: text.replace(b"0001", b"0999", 1), "newer Twinread"),
        ("tables/accounts_user.jsonl", lambda text: b"[1]\n" + text, "user.jsonl, line 1"),
        ("tables/annotation_seat.jsonl", lambda text: text.split(b"\n", 1)[1], "should have"),
        ("tables/annotation_image.jsonl", lambda text: text.replace(b'["', b'["0', 1), "refuses"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(backup, name, change, cause):
    ensure_user("earlier")
    before = everything()
    changed(backup, name, change)

    with pytest.raises(InputError, match=f"backup.zip.*{cause}"):
        restore(backup, quietly, replace=True)

    assert everything() == before
    assert {path.name for path in backup.parent.iterdir()} == {"backup.zip"}


def test_a_truncated_backup_is_refused(backup):
    backup.write_bytes(FIRST_SCHEMA.read_bytes()[:-100])

    with pytest.raises(InputError, match="damaged"):
        restore(backup, quietly)

    assert not User.objects.exists()
