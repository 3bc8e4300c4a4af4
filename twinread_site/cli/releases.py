"""The `release` command."""

from pathlib import Path
from typing import Annotated

import typer

from twinread.converters import FORMATS, format_named
from twinread_site.cli.site import Slug, finish, open_project

app = typer.Typer()


@app.command()
def release(
    slug: Slug,
    version: str,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Where to write: a folder, a .zip file or, for JSON formats, a .json file."
        ),
    ] = None,
    format_name: Annotated[
        str, typer.Option("--format", metavar="F", help=f"One of {', '.join(FORMATS)}.")
    ] = "twinread",
    selection: Annotated[
        str, typer.Option(metavar="NAME", help="Release only the images of this saved selection.")
    ] = "",
    blind_answers: Annotated[
        bool,
        typer.Option("--blind-answers", help="Include both blind answers, under pseudonyms."),
    ] = False,
) -> None:
    """Freeze VERSION if it is new, then export it and print its path."""
    format_ = format_named(format_name)
    project = open_project(slug)
    from exports.delivery import file_name, write_release
    from exports.releases import start_release
    from exports.rights import warnings_about
    from study.balance import selection_named

    chosen = selection_named(project, selection) if selection else None
    wanted = project.releases.filter(version=version).first()
    if (
        wanted is None
        or (chosen and wanted.selection != chosen)
        or (blind_answers and not wanted.has_blind_answers)
    ):
        wanted = start_release(project, version, selection=chosen, blind_answers=blind_answers)
    if wanted.frozen_at is None:
        typer.echo(finish(wanted.job), err=True)
        wanted.refresh_from_db()
    target = out or Path(file_name(wanted, format_name).removesuffix(".zip"))
    write_release(wanted, target, format_name)
    for warning in filter(None, [*warnings_about(wanted.facts), format_.warning(wanted.facts)]):
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(target)
