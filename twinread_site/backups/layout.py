"""What a backup holds, and under which names."""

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
"""They hold sign-ins, and what `migrate` makes again."""

Migration = tuple[str, str]
Table = type[models.Model]


class Contents(BaseModel):
    """Of one table. Each line of its file is a list of values, in the order of `columns`."""

    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: str
    made_at: datetime
    migrations: list[Migration]
    tables: dict[str, Contents]
    files: int
    missing_files: int = 0
    """How many more the rows name, which the store had lost."""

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
    apps = loader.project_state(list(migrations)).apps
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label not in OTHER_APPS and model._meta.managed and not model._meta.proxy
    }


def columns_of(table: Table) -> "dict[str, models.Field[Any, Any]]":
    return {str(f.column): f for f in table._meta.local_fields if f.concrete and not f.generated}


def file_of(table_name: str) -> str:
    return f"tables/{table_name}.jsonl"
