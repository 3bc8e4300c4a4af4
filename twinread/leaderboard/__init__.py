"""Rank runs on the same images, and write tables of them. See docs/methods/scoring.md."""

from twinread.leaderboard._ranking import ALPHA, Difference, Rank, Ranking, differences, rank
from twinread.leaderboard._tables import Cell, Column, Provenance, Row, Table
from twinread.leaderboard._writing import as_csv, as_latex, as_markdown

__all__ = [
    "ALPHA",
    "Cell",
    "Column",
    "Difference",
    "Provenance",
    "Rank",
    "Ranking",
    "Row",
    "Table",
    "as_csv",
    "as_latex",
    "as_markdown",
    "differences",
    "rank",
]
