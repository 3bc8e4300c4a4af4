"""The tables of figures that commands print."""

from collections.abc import Iterable
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from twinread.figures import Figure

AsJson = Annotated[bool, typer.Option("--json", help="Print every figure, unrounded.")]


def print_figures(figures: Iterable[Figure], title: str = "") -> None:
    table = make_table(title, "value", "95% interval", "n")
    for figure in figures:
        name = f"{figure.heading}: {figure.title}" if figure.heading else figure.title
        value = format_number(figure.value)
        table.add_row(*map(Text, [name, value, figure.interval or figure.reason, str(figure.n)]))
    Console().print(table)


def format_number(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def make_table(*headers: str) -> Table:
    return Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
