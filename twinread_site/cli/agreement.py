"""The `agreement` command."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from twinread.errors import InputError
from twinread.figures import agreement_figures
from twinread.formats.taxonomies import load_taxonomy
from twinread.kinds import KINDS, Kind, kind_named
from twinread_site.cli.imports import (
    ANSWER_FILES,
    Annotators,
    Renames,
    SkipEmpty,
    TextField,
    reading_options,
)
from twinread_site.cli.output import AsJson, print_figures
from twinread_site.cli.site import open_project

app = typer.Typer()


@app.command()
def agreement(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SLUG]", help="The project's short name, or more paths for --file."
        ),
    ] = None,
    file: Annotated[
        list[Path] | None, typer.Option(help=f"Measure files instead of a project. {ANSWER_FILES}")
    ] = None,
    kind: Annotated[
        str | None, typer.Option(metavar="|".join(KINDS), help="The kind of answers in --file.")
    ] = None,
    taxonomy: Annotated[
        str | None, typer.Option(metavar="revico|advspot|FILE", help="The labels used in --file.")
    ] = None,
    annotator: Annotators = None,
    rename: Renames = None,
    text_field: TextField = "",
    skip_empty: SkipEmpty = False,
    as_json: AsJson = False,
) -> None:
    """Print the agreement between the two blind answers."""
    options = reading_options(annotator, rename, text_field, skip_empty)
    more = [Path(name) for name in names or ()]
    # Where --file is repeated, the order of bare paths among the others is lost.
    if file and not (more and len(file) > 1) and all(path.exists() for path in more):
        from twinread.agreement import measure_file

        report = measure_file(
            file + more,
            kind_named(kind) if kind else None,
            load_taxonomy(taxonomy) if taxonomy else None,
            **options,
        )
        measured = KINDS[report["kind"]]
    elif names and len(names) == 1 and not (file or kind or taxonomy or options):
        project = open_project(names[0])
        from adjudication.stats.agreement import agreement_of

        report, measured = agreement_of(project), project.kind
    else:
        raise InputError(
            "Give a project's slug alone, or else --file with files that exist and their options."
        )
    if as_json:
        typer.echo(json.dumps(report, ensure_ascii=False, allow_nan=False))
    else:
        _print_agreement(measured, report)


def _print_agreement(kind: Kind, report: Mapping[str, Any]) -> None:
    typer.echo(
        "Images with two answers: {items}. Agreed: {agreed}. Disputed: {disputed}.\n".format(
            **report
        )
    )
    if report["items"] or not report.get("unpaired"):
        print_figures(agreement_figures(kind, report))
    for note in report["notes"]:
        typer.echo(f"\n{note}")
