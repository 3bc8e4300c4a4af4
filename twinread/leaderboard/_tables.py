"""A table of runs, for the leaderboard's page and its exports."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from twinread.leaderboard._ranking import ALPHA, Rank


class Column(NamedTuple):
    title: str
    group: str = ""
    """A heading that neighbouring columns can share."""

    def __str__(self) -> str:
        return f"{self.group}: {self.title}" if self.group else self.title


class Cell(NamedTuple):
    """A figure and its interval, as fractions. They are shown in percent."""

    value: float
    low: float | None = None
    high: float | None = None
    n: int | None = None
    is_difference: bool = False
    p: float | None = None
    """The p-value of a difference that was tested."""
    url: str = ""

    @property
    def text(self) -> str:
        return self._percent(self.value)

    @property
    def interval(self) -> str:
        if self.low is None or self.high is None:
            return ""
        return (", " if self.is_difference else "–").join(map(self._percent, (self.low, self.high)))

    @property
    def p_text(self) -> str:
        return "" if self.p is None else "p < 0.001" if self.p < 0.001 else f"p = {self.p:.3f}"

    @property
    def is_real(self) -> bool:
        return self.p is not None and self.p <= ALPHA

    def _percent(self, value: float) -> str:
        size = f"{abs(value) * 100:.1f}"
        signed = self.is_difference and size != "0.0"
        return ("−" if value < 0 else "+") * signed + size


class Provenance(NamedTuple):
    """Whether the server ran an entry or someone reported it, who sent it, and when."""

    origin: str
    sender: str
    date: str
    is_self_reported: bool = False
    caveat: str = ""
    """Why its score may be too high."""

    @property
    def texts(self) -> list[str]:
        return ["; ".join(filter(None, [self.origin, self.caveat])), self.sender, self.date]


class Row(NamedTuple):
    name: str
    cells: Sequence[Cell | None]
    rank: Rank | None = None
    note: str = ""
    """What distinguishes it from other rows with that name, such as a strategy."""
    url: str = ""
    provenance: Provenance | None = None

    def __str__(self) -> str:
        return f"{self.name} · {self.note}" if self.note else self.name


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    name_title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    rank_title: str = ""
    """Set only if the rows have ranks."""
    provenance_titles: Sequence[str] = ()
    """The headings of an export's last three columns. Set only if the rows have a provenance."""

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Return each heading above the columns with its span, or [] if there is none."""
        groups = [(g, len(list(same))) for g, same in groupby(c.group for c in self.columns)]
        return groups if any(group for group, _ in groups) else []

    @property
    def sizes(self) -> list[int | None]:
        """Return each column's n, or None where its cells differ."""
        columns = zip(*(row.cells for row in self.rows), strict=True)
        sizes = ({cell.n for cell in cells if cell} for cells in columns)
        return [size.pop() if len(size) == 1 else None for size in sizes]
