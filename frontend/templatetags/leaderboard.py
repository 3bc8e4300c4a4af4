"""Template tags for the leaderboard's tables and cases."""

from collections.abc import Iterable, Sequence

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from twinread.leaderboard import Cell, Column, Row, Table

register = template.Library()


@register.filter
def columns_with_sizes(table: Table) -> Iterable[tuple[Column, int | None]]:
    return zip(table.columns, table.sizes, strict=True)


@register.filter
def padded_view_box(box: Sequence[float]) -> str:
    """Return an SVG viewBox with a margin around a left, top, width and height."""
    left, top, width, height = box
    margin = min(width, height) / 4
    return f"{left - margin:g} {top - margin:g} {width + 2 * margin:g} {height + 2 * margin:g}"


@register.simple_tag
def cells(row: Row, style: str) -> SafeString:
    """Render a row's cells. A template would be too slow: twenty runs have two thousand cells."""
    shown = [_cell(cell, style) for cell in row.cells]
    if style == "ranks":
        shown.insert(1, _plot(row.cells[0]) if row.cells[0] else mark_safe("<td></td>"))
    return format_html_join("", "{}", zip(shown))


def _cell(cell: Cell | None, style: str) -> SafeString:
    if cell is None:
        return mark_safe('<td class="blank">–</td>')
    tone = f"heat-{round(cell.value * 10)}" if style == "heat" else ""
    text = format_html("<span>{}</span>", cell.text)
    if cell.is_real:
        tone = "real better" if cell.value > 0 else "real worse"
        text = format_html("<strong>{}</strong>", text)
    elif cell.p is not None:
        tone, text = "tie", format_html("{} <em>{}</em>", text, _("tie"))
    details = [cell.interval, cell.p_text, "" if cell.n is None else f"n = {cell.n:,}"]
    content = format_html("{} <small>{}</small>", text, cell.interval)
    if cell.url:
        content = format_html('<a href="{}">{}</a>', cell.url, content)
    title = " · ".join(filter(None, details))
    return format_html('<td class="{}" title="{}">{}</td>', tone, title, content)


def _plot(cell: Cell) -> SafeString:
    values = (cell.value, cell.low or 0, cell.high or 0)
    return format_html(
        '<td class="plot"><svg aria-hidden="true"><line class="track" x2="100%" y1="50%" y2="50%"/>'
        '<line x1="{1}" x2="{2}" y1="50%" y2="50%"/><circle cx="{0}" cy="50%" r="4.5"/></svg></td>',
        *(f"{value:.1%}" for value in values),
    )
