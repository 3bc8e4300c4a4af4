"""Restore a backup into an installation that has no project: completely, or not at all."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

import pydantic
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from accounts.models import AuditEntry, User
from annotation.models import Project
from annotation.storage.local import AtomicFileStorage
from questions.models import VisionModel
from twinread.errors import InputError, Problem
from twinread_site import schema
from twinread_site.backups import layout
from twinread_site.backups.layout import Manifest, Table
from twinread_site.backups.loading import indexes_suspended, load_table
from twinread_site.backups.transfers import OnProgress, transfer_in_parallel

MAX_MANIFEST_BYTES = 2**20
NEWER = "A newer Twinread made this backup. Upgrade, then restore it."
# zipfile raises RuntimeError for encryption and for an unknown compression.
UNREADABLE = (BadZipFile, zlib.error, EOFError, RuntimeError)
_REPLACED: dict[str, Table] = {"accounts": User, "models": VisionModel, "audit entries": AuditEntry}


class WouldReplaceError(Exception):
    """Restoring would delete the existing accounts, models or audit log."""


def restore(source: Path, on_progress: OnProgress, *, replace: bool = False) -> Manifest:
    """Restore a backup. Without `replace`, refuse to delete anything."""
    try:
        with _open_archive(source) as archive, schema.locked():
            manifest, files = _read_contents(archive)
            with connection.constraint_checks_disabled(), transaction.atomic():
                _require_empty(replace)
                _drop_tables()
                _load_tables(archive, manifest)
                _load_files(archive, files, on_progress)
            schema.migrate()
    except InputError as error:
        raise error.at(str(source)) from None
    Session.objects.all().delete()  # Their user ids now mean other accounts.
    cache.clear()
    return manifest


@contextmanager
def _open_archive(source: Path) -> Iterator[ZipFile]:
    try:
        with ZipFile(source) as archive:
            yield archive
    except UNREADABLE as error:
        raise InputError(f"This is not a backup, or it is damaged: {error}") from None


def _read_contents(archive: ZipFile) -> tuple[Manifest, list[ZipInfo]]:
    try:
        with archive.open(layout.MANIFEST) as file:
            fields = json.loads(file.read(MAX_MANIFEST_BYTES))
        if fields["format"] != layout.FORMAT:
            raise InputError(NEWER)
        manifest = Manifest.model_validate(fields)
    except (KeyError, TypeError, UnicodeError, json.JSONDecodeError, pydantic.ValidationError):
        raise InputError(f"This is not a backup: it has no readable {layout.MANIFEST}.") from None
    if not set(manifest.migrations) <= set(MigrationLoader(None).graph.nodes):
        raise InputError(NEWER)
    files = [
        entry
        for entry in archive.infolist()
        if entry.filename.startswith(layout.FILES) and not entry.is_dir()
    ]
    for entry in files:
        if not layout.STORED_NAME.fullmatch(entry.filename.removeprefix(layout.FILES)):
            raise InputError(Problem(repr(entry.filename), "No stored file has such a name."))
    if len(files) != manifest.files:
        raise InputError(f"It should hold {manifest.files} files, but holds {len(files)}.")
    return manifest, files


def _require_empty(replace: bool) -> None:
    present = connection.introspection.table_names()

    def count(table: Table) -> int:
        return table._base_manager.count() if table._meta.db_table in present else 0

    if count(Project):
        raise InputError(
            "There are projects here already, and restoring never overwrites one. "
            "Restore into a new data folder or an empty database."
        )
    counts = {title: count(table) for title, table in _REPLACED.items()}
    if any(counts.values()) and not replace:
        listed = ", ".join(f"{title}: {number}" for title, number in counts.items() if number)
        raise WouldReplaceError(f"Restoring deletes what is here ({listed}).")


def _drop_tables() -> None:
    executor = MigrationExecutor(connection)
    migrations = layout.applied_migrations(executor.loader)
    with connection.schema_editor() as editor:
        for name in layout.tables_after(migrations, executor.loader):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(name)})
    for migration in migrations:
        executor.recorder.record_unapplied(*migration)


def _load_tables(archive: ZipFile, manifest: Manifest) -> None:
    executor = MigrationExecutor(connection)
    wanted = set(manifest.migrations)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    needed = {key for last in wanted for key in executor.loader.graph.forwards_plan(last)}
    plan = [step for step in everything if (step[0].app_label, step[0].name) in needed]
    executor.migrate(manifest.migrations, plan)

    tables = layout.tables_after(manifest.migrations, executor.loader)
    if not tables or set(tables) != set(manifest.tables):
        raise InputError(Problem(layout.MANIFEST, "Its tables are not those of its migrations."))
    connection.check_constraints()  # On PostgreSQL this also defers them, which migrating undid.
    try:
        with indexes_suspended(tables):
            for name, table in tables.items():
                load_table(archive, name, table, manifest.tables[name])
        connection.check_constraints()
    except (DataError, IntegrityError) as error:
        raise InputError(f"The database refuses its rows: {error}") from None
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
            cursor.execute(statement)


def _load_files(archive: ZipFile, entries: list[ZipInfo], on_progress: OnProgress) -> None:
    def load(entry: ZipInfo, save: Callable[[str, "File[bytes]"], object]) -> None:
        with archive.open(entry) as file:
            save(entry.filename.removeprefix(layout.FILES), File(file))

    if isinstance(default_storage, AtomicFileStorage):
        with default_storage.saving_in_bulk() as save:
            for done, entry in enumerate(entries):
                on_progress(done, len(entries))
                load(entry, save)
    else:
        list(transfer_in_parallel(partial(load, save=default_storage.save), entries, on_progress))
