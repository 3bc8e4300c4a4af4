"""The format of a backup: its manifest, tables and file names."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db import models
from django.db.migrations.loader import MigrationLoader
from pydantic import BaseModel

FORMAT = "twinread-backup/1"
MANIFEST = "backup.json"
FILES = "files/"
STORED_NAME = re.compile(r"(images|thumbnails|releases|uploads)(/\w[\w.-]{0,199}){1,4}", re.ASCII)
OTHER_APPS = {"auth", "axes", "contenttypes", "sessions"}
"""Apps that are not backed up. They hold only sign-ins, and rows that `migrate` recreates."""
LEFT_EMPTY = {"adjudication_storedresult"}
"""Tables whose rows can be computed again. They hold pickles, so a restore must not load any."""

Migration = tuple[str, str]
Table = type[models.Model]


class TableInfo(BaseModel):
    """A table's entry in the manifest. Each line of its file lists values in `columns` order."""

    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: str
    made_at: datetime
    migrations: list[Migration]
    tables: dict[str, TableInfo]
    files: int
    missing_files: int = 0
    """How many files the rows refer to that were missing from storage."""

    def summary(self) -> str:
        projects, images, answers, releases = (
            self.tables[name].rows
            for name in (
                *("annotation_project", "annotation_item"),
                *("annotation_answer", "exports_release"),
            )
        )
        return f"Projects: {projects}. Images: {images}. Answers: {answers}. Releases: {releases}."


def applied_migrations(loader: MigrationLoader) -> list[Migration]:
    return sorted(key for key in loader.applied_migrations if key[0] not in OTHER_APPS)


def tables_after(migrations: Iterable[Migration], loader: MigrationLoader) -> dict[str, Table]:
    """Return the models by table name, as they were after these migrations."""
    apps = loader.project_state(list(migrations)).apps
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in OTHER_APPS and model._meta.managed and not model._meta.proxy
    }


def get_columns(table: Table) -> "dict[str, models.Field[Any, Any]]":
    return {str(f.column): f for f in table._meta.local_fields if f.concrete and not f.generated}


def file_of(table_name: str) -> str:
    return f"tables/{table_name}.jsonl"
