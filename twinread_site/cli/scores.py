"""The `score` command."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.text import Text

from twinread.backends import BoxConvention, Frame
from twinread.figures import score_figures
from twinread.kinds import KINDS
from twinread.kinds.scorers import Metric
from twinread_site.cli.output import AsJson, format_number, make_table, print_figures

app = typer.Typer()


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
    box_convention: Annotated[
        BoxConvention, typer.Option(help="How the raw replies write boxes.")
    ] = BoxConvention.XY_1000,
    max_pixels: Annotated[
        int | None,
        typer.Option(
            min=64 * 64, help="With boxes in pixels, the area to which images were scaled down."
        ),
    ] = None,
    split: Annotated[str, typer.Option(metavar="NAME", help="Score only this split.")] = "",
    as_json: AsJson = False,
) -> None:
    """Score predictions against a release. Needs no project."""
    from twinread import scoring

    gold = scoring.read_benchmark(benchmark)
    replies = scoring.read_predictions(predictions, gold.items)
    if split:
        gold = gold.limited_to(split)
    frame_of = partial(Frame.within, convention=box_convention, max_pixels=max_pixels)
    print_score(
        scoring.score(gold, scoring.convert_replies(gold, replies, frame_of)), as_json=as_json
    )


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
    print_figures(figure for figure in figures if not figure.key.startswith("published."))
    if "published" in report:
        main = {metric.key for metric in scorer.metrics if metric.main}
        typer.echo()
        print_figures(
            (f for f in figures if f.key in main and f.key.startswith("published.")),
            "As the paper scores it",
        )
    _print_groups("Split", report.get("by_split", {}), scorer.metrics)
    if len(report["by_language"]) > 1:
        _print_groups("Language", report["by_language"], scorer.metrics)
    _print_groups("Category", report["by_category"], scorer.label_metrics)
    _print_groups("Label", report["by_label"], scorer.label_metrics)


def _print_groups(title: str, groups: Mapping[str, Any], metrics: Sequence[Metric]) -> None:
    if not groups:
        return
    main = [metric for metric in metrics if metric.main and not metric.key.startswith("published.")]
    table = make_table(title, *(f"{m.heading}\n{m.title}".strip() for m in main), "n")
    for name, scores in groups.items():
        values = [format_number(figure.value) for figure in score_figures(main, scores)]
        # Escape control characters, since a release from elsewhere may have any label.
        table.add_row(*map(Text, [repr(name)[1:-1], *values, str(scores["n"])]))
    Console().print("", table)
