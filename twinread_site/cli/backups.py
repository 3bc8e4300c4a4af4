"""The `backup` and `restore` commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from twinread.errors import InputError
from twinread.progress import progress_bar
from twinread_site.cli.site import open_site

app = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE", help="The backup's zip file.")]


@app.command()
def backup(file: File) -> None:
    """Back up every project, account, image and release to FILE."""
    open_site(migrate=False)
    from twinread_site.backups.writing import back_up

    with progress_bar("Back up") as show:
        path, manifest, missing = back_up(file, show)
    typer.echo(manifest.summary())
    for name in missing:
        typer.echo(f"{name}: This file is missing from storage, so it is not backed up.", err=True)
    if path != file:
        typer.echo(f"{file} is unchanged. The incomplete backup is {path}.", err=True)
    if missing:
        raise typer.Exit(1)


@app.command()
def restore(
    file: File,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Delete any accounts, models and audit log without asking."),
    ] = False,
) -> None:
    """Restore the backup FILE into an installation that has no project."""
    open_site(migrate=False)
    from twinread_site.backups import restoring

    def run(replace: bool) -> None:
        with progress_bar("Restore") as show:
            manifest = restoring.restore(file, show, replace=replace)
        typer.echo(manifest.summary())
        if manifest.missing_files:
            typer.echo(
                f"Warning: files that this backup lacks: {manifest.missing_files}.", err=True
            )

    try:
        run(replace)
    except restoring.WouldReplaceError as error:
        if not sys.stdin.isatty():
            raise InputError(f"{error} To do that, add --replace.") from None
        typer.confirm(f"{error} Continue?", abort=True, err=True)
        run(replace=True)
