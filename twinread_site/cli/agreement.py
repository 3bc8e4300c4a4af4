"""The `agreement` command."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.text import Text

from twinread.errors import InputError
from twinread.figures import Figure, agreement_figures
from twinread.formats.answer_options import reading_options
from twinread.formats.taxonomies import load_taxonomy
from twinread.kinds import KINDS, Kind, kind_named
from twinread_site.cli.imports import (
    ANSWER_FILES,
    AnnotatorColumn,
    Annotators,
    Encoding,
    ImageColumn,
    LabelColumns,
    Renames,
    SkipEmpty,
    TextField,
)
from twinread_site.cli.output import AsJson, format_number, make_table, print_figures
from twinread_site.cli.site import open_project

app = typer.Typer()

MAX_PAIRS_SHOWN = 15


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
    weights: Annotated[
        str,
        typer.Option(metavar="linear|quadratic", help="Weight κ, for ordered labels in --file."),
    ] = "",
    text_field: TextField = "",
    image_column: ImageColumn = "",
    annotator_column: AnnotatorColumn = "",
    label_column: LabelColumns = None,
    encoding: Encoding = "",
    skip_empty: SkipEmpty = False,
    as_json: AsJson = False,
) -> None:
    """Print the agreement between a project's two blind answers, or any number in files."""
    options = reading_options(
        annotator,
        rename,
        text_field,
        skip_empty,
        encoding,
        image=image_column,
        annotator=annotator_column,
        labels=label_column,
    )
    more = [Path(name) for name in names or ()]
    # Where --file is repeated, the order of bare paths among the others is lost.
    if file and not (more and len(file) > 1) and all(path.exists() for path in more):
        from twinread.agreement import measure_file

        report = measure_file(
            file + more,
            kind_named(kind) if kind else None,
            load_taxonomy(taxonomy) if taxonomy else None,
            weights=weights,
            **options,
        )
        measured = KINDS[report["kind"]]
    elif names and len(names) == 1 and not (file or kind or taxonomy or weights or options):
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
    has_panels = report.get("max_answers", 2) > 2
    answers = "two or more answers" if has_panels else "two answers"
    annotators = f" Annotators: {report['annotators']}." if has_panels else ""
    typer.echo(
        f"Images with {answers}: {report['items']}. Agreed: {report['agreed']}. "
        f"Disputed: {report['disputed']}.{annotators}\n"
    )
    if report["items"] or not report.get("unpaired"):
        print_figures(agreement_figures(kind, report))
    if has_panels:
        _print_pairs(report["by_pair"])
    for note in report["notes"]:
        typer.echo(f"\n{note}")


def _print_pairs(pairs: Sequence[Mapping[str, Any]]) -> None:
    from twinread.formats.answers import format_names

    table = make_table("Annotators", "κ", "95% interval", "agreement", "images")
    for pair in sorted(pairs, key=lambda pair: -pair["items"])[:MAX_PAIRS_SHOWN]:
        kappa = Figure("kappa", "", **pair["kappa"])
        cells = [format_number(kappa.value), kappa.interval, format_number(pair["agreement"])]
        table.add_row(*map(Text, [format_names(pair["annotators"]), *cells, str(pair["items"])]))
    Console().print("", table)
    if len(pairs) > MAX_PAIRS_SHOWN:
        typer.echo(f"These share the most images. --json has all {len(pairs):,} pairs.")
