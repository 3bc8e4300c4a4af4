"""The `draft` command."""

from typing import Annotated

import typer

from twinread_site.cli.site import Slug, finish, open_project

app = typer.Typer()


@app.command()
def draft(
    slug: Slug,
    model: Annotated[str, typer.Option(metavar="NAME", help="A registered model.")],
    model_checks: Annotated[
        bool,
        typer.Option("--model-checks", help="Have the model check each draft, in two more calls."),
    ] = False,
) -> None:
    """Draft a question for each gold region that has none, and list any failures."""
    project = open_project(slug)
    from questions.drafting import start_drafting
    from questions.registry import model_named

    typer.echo(finish(start_drafting(project, model_named(model), model_checks=model_checks)))
