"""Helpers for commands: starting Django and running jobs."""

import atexit
import gc
import os
import time
from typing import TYPE_CHECKING, Annotated

import typer

from twinread.errors import InputError
from twinread.progress import progress_bar

if TYPE_CHECKING:
    from annotation.models import Job, Project

Slug = Annotated[str, typer.Argument(metavar="SLUG", help="The project's short name.")]


def open_site(*, migrate: bool = True) -> None:
    """Start Django, and create or migrate the database if necessary."""
    import django
    from django.db import OperationalError, connections

    import twinread_site.celery  # noqa: F401 (gives jobs their broker)
    from twinread_site import schema

    os.environ["DJANGO_SETTINGS_MODULE"] = "twinread_site.settings"
    django.setup()
    try:
        with schema.locked():
            if migrate:
                schema.migrate()
    except OperationalError as error:
        raise InputError(f"The database cannot be opened: {error}") from None
    from annotation.storage.local import remove_abandoned_files

    remove_abandoned_files()
    # Collecting the loaded modules at exit would take a quarter of a short command's time.
    gc.freeze()
    atexit.register(connections.close_all)  # So that SQLite still merges its log into its file.


def open_project(slug: str) -> "Project":
    """Start Django and return a project, after any import that has begun to save has finished."""
    open_site()
    from annotation.models import Job
    from annotation.projects.configuration import project_named

    project = project_named(slug)
    for job in project.jobs.filter(committed=True, state__in=Job.UNFINISHED):
        typer.echo(f"Finishing the import of {job.subject_line!r} first.", err=True)
        _run(job)
    return project


def invitation_url(secret: str) -> str:
    from django.conf import settings
    from django.urls import reverse

    return settings.SITE_URL + reverse("invitation", args=[secret])


def finish(job: "Job") -> str:
    """Run a job here, or wait for the worker that has it, and return its summary.

    If the job reports any problem, the command fails, even if the rest succeeded.
    """
    from django.db import InterfaceError, OperationalError

    from annotation import jobs
    from annotation.storage.local import StoreUnavailableError

    try:
        job = _run(job)
    except (StoreUnavailableError, OperationalError, InterfaceError) as error:
        jobs.give_up(job, error)
        raise
    summary, problems = jobs.report_of(job)
    if job.state != job.State.DONE:
        raise InputError(*problems) if problems else InputError(summary)
    if problems:
        typer.echo("\n".join(map(str, problems)), err=True)
        typer.echo(summary)
        raise typer.Exit(1)
    return summary


def _run(job: "Job") -> "Job":
    from annotation import jobs

    with progress_bar(str(jobs.JOB_TYPES[job.type].title)) as show:
        while not (job := jobs.run(job.pk, show)).is_finished:
            show(job.done, job.total)
            time.sleep(1)
    return job
