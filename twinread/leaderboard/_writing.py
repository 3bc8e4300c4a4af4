"""Writing a table as CSV, Markdown or LaTeX, with every name escaped."""

import re
from collections.abc import Callable, Iterator

from twinread.formats.spreadsheets import csv_bytes
from twinread.leaderboard._tables import Cell, Row, Table

_SPACES = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
# This includes what renderers turn into a link, a mention, an emoji or a formula.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$@]|:(?! )|(?<=www)\.", re.IGNORECASE)
_LATEX = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        # After the end of a row, these two would be read as its options.
        **{letter: f"{{{letter}}}" for letter in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "·": r"\textperiodcentered{}",
        "–": "--",
        "−": "$-$",
        "≤": r"$\le$",
        "→": r"$\to$",
    }
)


def as_csv(table: Table) -> bytes:
    """Return unrounded fractions, with a column for each bound of an interval and of a rank."""
    ranks = [f"{table.rank_title}, {end}" for end in ("best", "worst") if table.rank_title]
    headings = [*ranks, table.name_title]
    lines: list[list[object]] = [[*(row.rank or ()), str(row)] for row in table.rows]
    for index, column in enumerate(table.columns):
        cells = [row.cells[index] for row in table.rows]
        for field in ("value", "low", "high", "n", "p"):
            values = [cell and getattr(cell, field) for cell in cells]
            if field == "value" or any(value is not None for value in values):
                headings.append(str(column) if field == "value" else f"{column}, {field}")
                for line, value in zip(lines, values, strict=True):
                    line.append(value)
    for line, row in zip(lines, table.rows, strict=True):
        line += row.provenance.texts if row.provenance else ()
    return csv_bytes([[*headings, *table.provenance_titles], *lines])


def as_markdown(table: Table) -> bytes:
    def format_cell(cell: Cell) -> str:
        value = f"**{cell.text}**" if cell.is_real else cell.text
        return f"{value} ({cell.interval})" if cell.interval else value

    names, last = _name_titles(table), table.provenance_titles
    lines = [
        [_markdown(str(heading)) for heading in (*names, *table.columns, *last)],
        [":--"] * len(names) + ["--:"] * len(table.columns) + [":--"] * len(last),
        *([*_cells(row, _markdown, format_cell)] for row in table.rows),
    ]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return f"**{_markdown(table.title)}**\n\n{body}\n\n{_markdown(table.caption)}\n".encode()


def as_latex(table: Table) -> bytes:
    """Return a LaTeX table, which needs the packages booktabs and graphicx."""

    def format_cell(cell: Cell) -> str:
        value = rf"\textbf{{{_latex(cell.text)}}}" if cell.is_real else _latex(cell.text)
        return rf"{value} {{\scriptsize({_latex(cell.interval)})}}" if cell.interval else value

    names, last = _name_titles(table), table.provenance_titles
    lines = [
        r"% \usepackage{booktabs,graphicx}",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_latex(table.title)}. {_latex(table.caption)}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * len(names)}{'r' * len(table.columns)}{'l' * len(last)}}}",
        r"\toprule",
        *_latex_groups(table, len(names)),
        " & ".join(map(_latex, [*names, *(c.title for c in table.columns), *last])) + r" \\",
        r"\midrule",
        *(" & ".join(_cells(row, _latex, format_cell)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "".join(f"{line}\n" for line in lines).encode()


def _latex_groups(table: Table, first: int) -> Iterator[str]:
    headings, rules = [""] * first, []
    for group, span in table.groups:
        headings.append(rf"\multicolumn{{{span}}}{{c}}{{{_latex(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first + 1}-{first + span}}}")
        first += span
    if rules:
        yield " & ".join(headings) + r" \\"
        yield " ".join(rules)


def _name_titles(table: Table) -> list[str]:
    return [table.rank_title, table.name_title] if table.rank_title else [table.name_title]


def _cells(
    row: Row, text: Callable[[str], str], format_cell: Callable[[Cell], str]
) -> Iterator[str]:
    if row.rank:
        yield text(str(row.rank))
    yield text(str(row))
    yield from (format_cell(cell) if cell else text("–") for cell in row.cells)
    yield from map(text, row.provenance.texts if row.provenance else ())


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _SPACES.sub(" ", text).strip())


def _latex(text: str) -> str:
    # TeX would join two hyphens into a dash.
    pieces = re.split(r"(?<=-)(?=-)", _SPACES.sub(" ", text).strip())
    return "{}".join(piece.translate(_LATEX) for piece in pieces)
