"""Write a backup, while the site stays in use."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import GuidelinePicture, Image, Item, Job
from annotation.storage.partial_files import partial_file, remove_abandoned
from evaluation.models import PublicEntry
from exports.models import Publication, Release
from twinread.errors import InputError, Problem
from twinread.formats.release import BENCHMARK, CHECKSUMS, DATASHEET
from twinread_site.backups import layout
from twinread_site.backups.layout import Manifest, TableInfo
from twinread_site.backups.transfers import OnProgress, transfer_in_parallel

TRIES = 3
BEGIN = {
    "sqlite": "BEGIN DEFERRED",  # `atomic` would take the write lock.
    "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
}


class Backup(NamedTuple):
    path: Path
    manifest: Manifest
    missing: list[str]
    """The files that were missing from storage."""


def back_up(target: Path, on_progress: OnProgress) -> Backup:
    """Write a backup to `target`, or beside it if an incomplete one would replace an earlier one.

    The database is read through its applied migrations, so it need not be up to date.
    """
    _require_replaceable(target)
    remove_abandoned(target.parent)
    with partial_file(target.parent) as partial:
        missing_before: list[str] = []
        # An erasure, or the end of an import, can delete a file that the snapshot refers to.
        for _ in range(TRIES):
            partial.seek(0)
            partial.truncate()
            with ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=3) as archive:
                manifest, missing = _write(archive, on_progress)
            if missing in ([], missing_before):
                break
            missing_before = missing
        partial.flush()
        os.fsync(partial.fileno())
        if missing and _has_content(target):
            target = target.with_name(f"{target.stem}.incomplete{target.suffix}")
            _require_replaceable(target)
        Path(partial.name).replace(target)
    return Backup(target, manifest, missing)


def _has_content(path: Path) -> bool:
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def _require_replaceable(target: Path) -> None:
    if not target.parent.is_dir():
        raise InputError(Problem(str(target.parent), "There is no such folder."))
    if not _has_content(target):
        return
    with suppress(BadZipFile, IsADirectoryError), ZipFile(target) as archive:
        if layout.MANIFEST in archive.namelist():
            return
    raise InputError(Problem(str(target), "This exists, and is not an earlier backup."))


def _write(archive: ZipFile, on_progress: OnProgress) -> tuple[Manifest, list[str]]:
    # Copy the files afterwards, since a long snapshot delays vacuuming and WAL checkpoints.
    with _snapshot():
        made_at, loader = timezone.now(), MigrationLoader(connection)
        migrations = _known_migrations(loader)
        models = layout.tables_after(migrations, loader)
        tables = {name: _write_table(archive, name, table) for name, table in models.items()}
        names = list(_stored_names(models))
    missing = []
    for file, name in zip(transfer_in_parallel(_fetch, names, on_progress), names, strict=True):
        if file is None:
            missing.append(name)
            continue
        entry = ZipInfo(layout.FILES + name)  # Uncompressed: images do not compress.
        with file, archive.open(entry, "w", force_zip64=True) as copy:
            shutil.copyfileobj(file, copy)
    manifest = Manifest(
        format=layout.FORMAT,
        made_at=made_at,
        migrations=migrations,
        tables=tables,
        files=len(names) - len(missing),
        missing_files=len(missing),
    )
    archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
    return manifest, missing


def _known_migrations(loader: MigrationLoader) -> list[layout.Migration]:
    migrations = layout.applied_migrations(loader)
    if not migrations:
        raise InputError("There is nothing to back up. Check TWINREAD_DATA and DATABASE_URL.")
    if not set(migrations) <= set(loader.graph.nodes):
        raise InputError("A newer Twinread has migrated this database. Back it up with that one.")
    return migrations


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute(BEGIN[connection.vendor])
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _write_table(archive: ZipFile, name: str, table: layout.Table) -> TableInfo:
    columns = layout.get_columns(table)
    rows = table._base_manager.order_by("pk").values_list(*(f.attname for f in columns.values()))
    if name in layout.LEFT_EMPTY:
        rows = rows.none()
    # Each field's `to_python` can parse the `str` of a time or a UUID.
    encode, count = json.JSONEncoder(default=str, separators=(",", ":")).encode, 0
    with archive.open(layout.file_of(name), "w", force_zip64=True) as file:
        for row in rows.iterator(chunk_size=500):
            file.write(f"{encode(row)}\n".encode())
            count += 1
    return TableInfo(columns=list(columns), rows=count)


def _stored_names(tables: dict[str, layout.Table]) -> Iterator[str]:
    """Yield each stored file's name. Uploads come first: a finished job deletes its own."""

    def rows(model: layout.Table) -> "QuerySet[Any]":
        return tables[model._meta.db_table]._base_manager.order_by("pk")

    owners = rows(Job).filter(Q(state__in=Job.UNFINISHED) | Q(arguments__has_key="held"))
    for arguments in owners.values_list("arguments", flat=True):
        yield from arguments.get("uploads", {}).values()
    frozen = rows(Release).filter(frozen_at__isnull=False, withdrawn_at=None)
    folders = list(frozen.values_list("folder", flat=True))
    if PublicEntry._meta.db_table in tables:  # A database may be backed up before it is migrated.
        yield from rows(PublicEntry).exclude(file="").values_list("file", flat=True)
        public = rows(Publication).filter(ended_at=None).exclude(folder="")
        folders += public.values_list("folder", flat=True)
    for folder in folders:
        yield from (f"{folder}/{name}" for name in (BENCHMARK, DATASHEET, CHECKSUMS))
    used = Q()  # A deletion that was interrupted can leave an unused row without its files.
    for model in (Item, GuidelinePicture):
        if model._meta.db_table in tables:
            used |= Q(Exists(rows(model).filter(image=OuterRef("pk"))))
    for sha256, extension in rows(Image).filter(used).values_list("sha256", "extension").iterator():
        image = Image(sha256=sha256, extension=extension)
        yield from (image.path, image.thumbnail_path)


def _fetch(name: str) -> "File[bytes] | None":
    with suppress(FileNotFoundError):
        return default_storage.open(name)
    return None
