"""The `run` command."""

from typing import Annotated

import typer

from twinread.errors import InputError
from twinread_site.cli.output import AsJson
from twinread_site.cli.scores import print_score
from twinread_site.cli.site import Slug, finish, open_project

app = typer.Typer()


@app.command()
def run(
    slug: Slug,
    version: str,
    model: Annotated[str, typer.Option(metavar="NAME", help="A registered model.")],
    strategy: Annotated[
        str,
        typer.Option(
            metavar="S",
            help="direct, background, ocr-llm, grounded, spotting or labels. "
            "Default: the first that fits the release.",
        ),
    ] = "",
    reader: Annotated[
        str,
        typer.Option(metavar="NAME", help="The OCR model for ocr-llm. Default: the gold's text."),
    ] = "",
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Ask for every reply again, and reuse none.")
    ] = False,
    accept_missing: Annotated[
        bool,
        typer.Option(
            "--accept-missing", help="Score and rank the run with failed calls as missing."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run a model over a release, or resume its unfinished run, and print the score."""
    project = open_project(slug)
    from evaluation.runs import start_run
    from evaluation.scores import current_report
    from evaluation.status import usage_of
    from questions.registry import model_named

    releases = {release.version: release for release in project.releases.exclude(frozen_at=None)}
    if version not in releases:
        known = ", ".join(releases) or "—"
        raise InputError(f"{slug} has no release {version!r}. There are: {known}")
    releases[version].require_not_withdrawn()
    started = start_run(
        releases[version],
        model_named(model),
        strategy=strategy,
        reader=model_named(reader) if reader else None,
        fresh=fresh,
        accept_missing=accept_missing,
    )
    if started.job and not started.finished_at:
        typer.echo(finish(started.job), err=True)
        started.refresh_from_db()
    for device in usage_of(started.predictions.all())["devices"]:
        typer.echo(f"Ran on {device}.", err=True)
    print_score(current_report(started), as_json=as_json)
