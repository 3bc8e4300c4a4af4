"""The `agreement` and `score` commands, and the tables that they print."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from twinread.errors import InputError
from twinread.figures import Figure, agreement_figures, score_figures
from twinread.formats.taxonomies import load_taxonomy
from twinread.kinds import KINDS, Kind, kind_named
from twinread.kinds.scorers import Metric
from twinread_site.cli.imports import (
    ANSWER_FILES,
    Annotators,
    Renames,
    SkipEmpty,
    TextField,
    reading_options,
)
from twinread_site.cli.site import open_project

app = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print every figure, unrounded.")]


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


@app.command()
def score(
    benchmark: Annotated[
        Path,
        typer.Argument(
            help="A release (folder, zip or benchmark.json), a zip or folder of ICDAR's "
            "gt_NAME.txt files, AdvSpot's JSON or a VLMEvalKit TSV."
        ),
    ],
    predictions: Annotated[
        Path,
        typer.Argument(
            help="JSON Lines of `id`, with `answer` or a raw `prediction`, or what AdvSpot's "
            "script, VLMEvalKit or lmms-eval wrote, or a zip or folder of res_NAME.txt files."
        ),
    ],
    as_json: AsJson = False,
) -> None:
    """Score predictions against a release. Needs no project."""
    from twinread import scoring

    gold = scoring.read_benchmark(benchmark)
    report = scoring.score(gold, scoring.read_predictions(predictions, gold.items))
    print_score(report, as_json=as_json)


def print_score(report: Mapping[str, Any], *, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(report, ensure_ascii=False, allow_nan=False))
    else:
        _print_tables(report)
    for warning in report["warnings"]:
        typer.echo(f"Warning: {warning}", err=True)


def _print_tables(report: Mapping[str, Any]) -> None:
    scorer = next(s for s in KINDS[report["kind"]].scorers if s.name == report["scorer"])
    typer.echo("Scored: {n}. Missing: {missing}. Unparsed: {unparsed}.\n".format(**report))
    figures = score_figures(scorer.metrics, report)
    _print_figures(figure for figure in figures if not figure.key.startswith("published."))
    if "published" in report:
        main = {metric.key for metric in scorer.metrics if metric.main}
        typer.echo()
        _print_figures(
            (f for f in figures if f.key in main and f.key.startswith("published.")),
            "As the paper scores it",
        )
    if len(report["by_language"]) > 1:
        _print_groups("Language", report["by_language"], scorer.metrics)
    _print_groups("Category", report["by_category"], scorer.label_metrics)
    _print_groups("Label", report["by_label"], scorer.label_metrics)


def _print_groups(title: str, groups: Mapping[str, Any], metrics: Sequence[Metric]) -> None:
    if not groups:
        return
    main = [metric for metric in metrics if metric.main and not metric.key.startswith("published.")]
    table = _table(title, *(f"{m.heading}\n{m.title}".strip() for m in main), "n")
    for name, scores in groups.items():
        values = [_number(figure.value) for figure in score_figures(main, scores)]
        # Escape control characters, since a release from elsewhere may have any label.
        table.add_row(*map(Text, [repr(name)[1:-1], *values, str(scores["n"])]))
    Console().print("", table)


def _print_agreement(kind: Kind, report: Mapping[str, Any]) -> None:
    typer.echo(
        "Images with two answers: {items}. Agreed: {agreed}. Disputed: {disputed}.\n".format(
            **report
        )
    )
    if report["items"] or not report.get("unpaired"):
        _print_figures(agreement_figures(kind, report))
    for note in report["notes"]:
        typer.echo(f"\n{note}")


def _print_figures(figures: Iterable[Figure], title: str = "") -> None:
    table = _table(title, "value", "95% interval", "n")
    for figure in figures:
        name = f"{figure.heading}: {figure.title}" if figure.heading else figure.title
        value = _number(figure.value)
        table.add_row(*map(Text, [name, value, figure.interval or figure.reason, str(figure.n)]))
    Console().print(table)


def _number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _table(*headers: str) -> Table:
    return Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
