"""What commands that use the database share."""

import os
import time
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from twinread.errors import InputError

if TYPE_CHECKING:
    from annotation.models import Job, Project

Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The project's short name.")]


def open_site() -> None:
    """Start Django, creating or migrating the database if it needs that."""
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db import OperationalError, connection
    from django.db.migrations.executor import MigrationExecutor

    import twinread_site.celery  # noqa: F401 (gives jobs their broker)
    from twinread_site.data_folder import setting_up

    os.environ["DJANGO_SETTINGS_MODULE"] = "twinread_site.settings"
    django.setup()
    try:
        with setting_up(settings.DATA_FOLDER):
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except OperationalError as error:
        raise InputError(f"The database cannot be opened: {error}") from None


def close_database() -> None:
    """Before a fork, which neither a connection nor a pool's threads survive."""
    from django.db import connection

    connection.close()
    if hasattr(connection, "close_pool"):
        connection.close_pool()


def open_project(slug: str) -> "Project":
    open_site()
    from annotation.projects import project_named

    return project_named(slug)


def link(secret: str) -> str:
    from django.conf import settings
    from django.urls import reverse

    return settings.SITE_URL + reverse("invitation", args=[secret])


def finish(job: "Job") -> str:
    """Do a job here, or wait for the worker that has it, and return its summary.

    Whatever it refused is an error, even if it did the rest.
    """
    from annotation import jobs

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(str(jobs.JOB_TYPES[job.type].title), total=None)

        def show(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)

        while not (job := jobs.run(job.pk, show)).is_finished:
            show(job.done, job.total)
            time.sleep(1)

    summary, problems = jobs.report_of(job)
    if job.state != job.State.DONE:
        raise InputError(*problems) if problems else InputError(summary)
    if problems:
        typer.echo("\n".join(map(str, problems)), err=True)
        typer.echo(summary)
        raise typer.Exit(1)
    return summary
