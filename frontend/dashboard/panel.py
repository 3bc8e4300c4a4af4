"""One panel of the dashboard: a table, and usually a chart of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from adjudication.stats.agreement import Report
from frontend.dashboard.svg import Drawing
from twinread.formats.spreadsheets import csv_bytes

Value = str | float | date | None

PHONE_WIDTH, HALF_WIDTH, FULL_WIDTH = 330, 566, 1190
"""The widths inside cards, in pixels at the default font size."""


class Row(NamedTuple):
    url: str
    values: Sequence[Value]


@dataclass
class Panel:
    name: str
    title: str
    hint: str
    heads: Sequence[str]
    rows: Sequence[Row]
    draw: Callable[[int], Drawing] | None = None
    empty_message: str = ""
    """If set, it is shown instead of the chart."""
    width: int = HALF_WIDTH

    @property
    def is_wide(self) -> bool:
        return self.width == FULL_WIDTH

    @property
    def has_chart(self) -> bool:
        return self.draw is not None and not self.empty_message

    def drawing(self) -> Drawing | None:
        return self.draw(self.width) if self.draw and self.has_chart else None

    def chart(self) -> SafeString | None:
        drawing = self.drawing()
        return drawing.inline(self.title) if drawing else None

    def phone_chart(self) -> SafeString | None:
        """Return the chart drawn for a phone, where scrolling would hide its main part."""
        return self.draw(PHONE_WIDTH).inline(self.title) if self.draw and self.has_chart else None

    def as_csv(self) -> bytes:
        return csv_bytes([self.heads, *(row.values for row in self.rows)])


def figure_headings(title: str) -> list[str]:
    """Return the column headings that go with `figure_values`."""
    return [
        title,
        _("%(figure)s, low") % {"figure": title},
        _("%(figure)s, high") % {"figure": title},
        f"{title}, n",
    ]


def figure_values(figure: Report) -> list[Value]:
    return [figure.get(key) for key in ("value", "low", "high", "n")]
