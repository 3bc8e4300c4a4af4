from pathlib import Path
from typing import Annotated

import typer

from twinread_site.cli.site import open_site, progress_bar

app = typer.Typer()

File = Annotated[Path, typer.Argument(metavar="FILE", help="A zip.")]


@app.command()
def backup(file: File) -> None:
    """Write every project, account, image and release to FILE. People may go on working."""
    open_site()
    from twinread_site.backups.writing import back_up

    with progress_bar("Back up") as show:
        manifest, missing = back_up(file, show)
    typer.echo(manifest.summary())
    for name in missing:
        typer.echo(f"{name}: The file store has lost this, so the backup lacks it.", err=True)
    if missing:
        raise typer.Exit(1)


@app.command()
def restore(file: File) -> None:
    """Fill an installation that has no project yet. FILE's accounts and models replace its own."""
    open_site(migrate=False)
    from twinread_site.backups import restoring

    with progress_bar("Restore") as show:
        typer.echo(restoring.restore(file, show).summary())
