"""The `suggest` command."""

from pathlib import Path
from typing import Annotated

import typer

from twinread.errors import InputError
from twinread_site.cli.site import Slug, finish, open_project

app = typer.Typer()


@app.command()
def suggest(
    slug: Slug,
    model: Annotated[
        str,
        typer.Option(metavar="NAME", help="A registered model. With --file, whichever made it."),
    ] = "",
    file: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", exists=True, help="Import the model's answers, in any answer format."
        ),
    ] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Turn suggestions off.")] = False,
) -> None:
    """Give one of each image's two annotators a model's answer to check."""
    if withdraw == bool(model) or (withdraw and file):
        raise InputError("Give either --model NAME or --withdraw.")
    project = open_project(slug)
    from questions.registry import model_named
    from suggestions.from_files import import_paths
    from suggestions.from_model import start_suggesting
    from suggestions.withdrawal import start_withdrawing

    if withdraw:
        job = start_withdrawing(project)
    elif file:
        job = import_paths(project, file, model)
    else:
        job = start_suggesting(project, model_named(model))
    typer.echo(finish(job))
