import csv
import re
from html import unescape
from io import StringIO

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from twinread.leaderboard import Cell, Column, Rank, Row, Table, as_csv, as_latex, as_markdown


def table(name="small"):
    gap = Cell(-0.125, -0.2, -0.00001, is_difference=True, p=0.01)
    return Table(
        "Ranking",
        "With 95% intervals.",
        "Run",
        [Column("F1", "Token correction"), Column("Change", "Token correction")],
        [
            Row("large", [Cell(2 / 3, 0.5, 0.8, 30), None], Rank(1, 1), "direct"),
            Row(name, [Cell(0.0, 0.0, 0.1, 30), gap], Rank(2, 3)),
        ],
        "Rank",
    )


def test_csv_has_every_number_unrounded():
    first, second = csv.DictReader(StringIO(as_csv(table()).decode("utf-8-sig")))

    assert (first["Run"], float(first["Token correction: F1"])) == ("large · direct", 2 / 3)
    assert first["Token correction: Change"] == ""
    assert list(second.items())[:2] == [("Rank, best", "2"), ("Rank, worst", "3")]
    assert list(second.values())[3:] == [
        *("0.0", "0.0", "0.1", "30"),
        *("-0.125", "-0.2", "-1e-05", "0.01"),
    ]


def test_a_name_is_no_formula():
    assert b"'=1+1" in as_csv(table("=1+1"))


def test_markdown():
    assert as_markdown(table()).decode().splitlines()[2:6] == [
        "| Rank | Run | Token correction: F1 | Token correction: Change |",
        "| :-- | :-- | --: | --: |",
        "| 1 | large · direct | 66.7 (50.0–80.0) | – |",
        "| 2–3 | small | 0.0 (0.0–10.0) | **−12.5** (−20.0, 0.0) |",
    ]


@given(st.text("ab1 \n\\`*_[]()<>|~&$#!;:/.@模"))
@example("<b>a</b> | [b](c) &amp; \\|")
def test_a_name_renders_as_itself_in_markdown(name):
    html = MarkdownIt("js-default", {"html": True}).render(as_markdown(table(name)).decode())
    cells = re.findall("<td[^>]*>(.*?)</td>", html)

    assert len(cells) == 8
    assert "<" not in cells[5]
    assert unescape(cells[5]) == " ".join(name.split())


def test_latex():
    assert as_latex(table()).decode().splitlines()[3:13] == [
        r"\caption{Ranking. With 95\% intervals.}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        r"\begin{tabular}{llrr}",
        r"\toprule",
        r" &  & \multicolumn{2}{c}{Token correction} \\",
        r"\cmidrule(lr){3-4}",
        r"Rank & Run & F1 & Change \\",
        r"\midrule",
        r"1 & large \textperiodcentered{} direct & 66.7 {\scriptsize(50.0--80.0)} & -- \\",
        r"2--3 & small & 0.0 {\scriptsize(0.0--10.0)} & "
        r"\textbf{$-$12.5} {\scriptsize($-$20.0, 0.0)} \\",
    ]


def test_a_name_is_no_latex_command():
    assert (
        r"{[}a\_b] \& 5\% \textbackslash{}input\{x\} \$\#\textasciicircum{}\textasciitilde{} -{}-c"
        in as_latex(table("[a_b] & 5%\n\\input{x} $#^~ --c")).decode()
    )
