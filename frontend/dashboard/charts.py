"""Draws the dashboard's charts. Each mark is a link with a text description."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from math import ceil, floor
from typing import NamedTuple

from adjudication.stats.agreement import Report
from frontend.common.display import format_number
from frontend.dashboard.svg import Drawing, estimate_width, truncate

_LEGEND_HEIGHT, _AXIS_HEIGHT, _CHART_HEIGHT = 26, 22, 200
_MAX_NAME_WIDTH, _MAX_CELL_WIDTH = 150, 230
_COLOURS = ("accent", "b")


class Estimates(NamedTuple):
    """One group of images, with a figure and its interval for each series."""

    name: str
    figures: Sequence[Report]
    size: str
    description: str
    url: str


class Amount(NamedTuple):
    """One bar or cell of a chart."""

    name: str
    value: float
    text: str
    description: str
    url: str


Cells = Mapping[tuple[int, int], Amount]
"""Amounts, keyed by row and column."""


def draw_intervals(series: Sequence[str], rows: Sequence[Estimates], width: int) -> Drawing:
    """Draw a row for each group, with a dot for each value and a line for its interval."""
    pitch = 10 + 15 * len(series)
    bottom = _LEGEND_HEIGHT + pitch * len(rows)
    drawing = Drawing(width, bottom + _AXIS_HEIGHT)
    left = _max_width([row.name for row in rows]) + 20
    values = width - max(estimate_width(row.size) for row in rows) - 16
    ticks, x = _build_scale(rows, left, values - 48)
    _draw_legend(drawing, series)
    for tick in ticks:
        drawing.line(x(tick), _LEGEND_HEIGHT, x(tick), bottom, "line")
        drawing.text(x(tick), bottom + 12, f"{tick:g}", "muted", text_anchor="middle")
    for index, row in enumerate(rows):
        top = _LEGEND_HEIGHT + index * pitch
        with drawing.link(row.url, row.description, (0, top, width, pitch)):
            drawing.text(4, top + pitch / 2, truncate(row.name, _MAX_NAME_WIDTH))
            drawing.text(width - 4, top + pitch / 2, row.size, "muted", text_anchor="end")
            for n, figure in enumerate(row.figures):
                y, value = top + 12.5 + 15 * n, figure["value"]
                text = format_number(value)
                drawing.text(values, y, text, _COLOURS[n], text_anchor="end", font_weight=600)
                if figure.get("low") is not None:
                    drawing.line(x(figure["low"]), y, x(figure["high"]), y, _COLOURS[n], 2)
                if value is not None:
                    _draw_marker(drawing, x(value), y, n)
    return drawing


def draw_trend(series: Sequence[str], periods: Sequence[Estimates], width: int) -> Drawing:
    """Draw a line chart of the periods, with a band for each value's interval."""
    drawing = Drawing(width, _CHART_HEIGHT)
    left, top, bottom = 32, _LEGEND_HEIGHT + 6, drawing.height - _AXIS_HEIGHT - 15
    pitch = (width - left) / len(periods)
    ticks, y = _build_scale(periods, bottom, top)
    _draw_legend(drawing, series)
    for tick in ticks:
        drawing.line(left, y(tick), width, y(tick), "line")
        drawing.text(left - 6, y(tick), f"{tick:g}", "muted", text_anchor="end")
    _draw_x_labels(drawing, [(period.name, period.size) for period in periods], left, pitch)

    def x(index: int, n: int) -> float:
        return left + pitch * (index + 0.5) + 10 * (n - (len(series) - 1) / 2)

    for n in range(len(series)):
        values = [(x(p, n), period.figures[n]["value"]) for p, period in enumerate(periods)]
        for (x1, a), (x2, b) in pairwise(point for point in values if point[1] is not None):
            drawing.line(x1, y(a), x2, y(b), _COLOURS[n], 2)
    for index, period in enumerate(periods):
        known = [(n, f) for n, f in enumerate(period.figures) if f["value"] is not None]
        if not known:
            continue
        with drawing.link(
            period.url, period.description, (left + pitch * index, top, pitch, bottom - top)
        ):
            for n, figure in known:
                centre = x(index, n)
                if figure.get("low") is not None:
                    high, low = y(figure["high"]), y(figure["low"])
                    band = {"x": centre - 4, "y": high, "width": 8, "height": low - high, "rx": 4}
                    drawing.add("rect", fill=_COLOURS[n], fill_opacity=0.25, **band)
                _draw_marker(drawing, centre, y(figure["value"]), n)
    return drawing


def draw_bars(rows: Sequence[str], headings: Sequence[str], cells: Cells, width: int) -> Drawing:
    """Draw a column of bars under each heading, at one scale. One column needs no heading."""
    pitch, top = 26, 22 if headings else 0
    drawing = Drawing(width, top + pitch * len(rows))
    left = _max_width(rows) + 16
    cell_width = (width - left) / max(len(headings), 1)
    room = cell_width - max(estimate_width(cell.text) for cell in cells.values()) - 24
    largest = max(cell.value for cell in cells.values()) or 1
    for column, name in enumerate(headings):
        x = left + cell_width * column
        drawing.text(x, 9, truncate(name, cell_width - 8), "muted")
        drawing.line(x, top, x, drawing.height, "line")
    for row, name in enumerate(rows):
        drawing.text(4, top + pitch * (row + 0.5), truncate(name, _MAX_NAME_WIDTH))
    for (row, column), cell in sorted(cells.items()):
        x, y = left + cell_width * column, top + pitch * row
        length = max(room * cell.value / largest, 2)
        with drawing.link(cell.url, cell.description, (x - 4, y, cell_width, pitch)):
            drawing.add("rect", x=x, y=y + 6, width=length, height=14, rx=2, fill="accent")
            drawing.text(x + length + 8, y + pitch / 2, cell.text, "muted")
    return drawing


def draw_columns(days: Sequence[Amount], width: int) -> Drawing:
    drawing = Drawing(width, _CHART_HEIGHT)
    pitch, bottom = width / len(days), drawing.height - _AXIS_HEIGHT
    largest = max(day.value for day in days)
    drawing.line(0, bottom, width, bottom, "line")
    _draw_x_labels(drawing, [(day.name,) for day in days], 0, pitch)
    for index, day in enumerate(days):
        if day.value:
            left, height = index * pitch, max((bottom - 18) * day.value / largest, 2)
            shape = {"x": left + 6, "y": bottom - height, "width": pitch - 12, "height": height}
            with drawing.link(day.url, day.description, (left, 0, pitch, bottom)):
                drawing.add("rect", rx=2, fill="accent", **shape)
                middle = left + pitch / 2
                drawing.text(middle, bottom - height - 9, day.text, "muted", text_anchor="middle")
    return drawing


def draw_stacked_bar(parts: Sequence[tuple[str, Amount]], width: int) -> Drawing:
    """Draw one bar of coloured parts, above a legend with each part's name and count."""
    drawing, total = Drawing(width, 0), sum(part.value for _, part in parts)
    left, x, y = 0.0, 0.0, 20
    for colour, part in parts:
        if length := width * part.value / total:
            drawing.add("rect", x=left, y=0, width=max(length - 2, 1), height=14, rx=3, fill=colour)
        left += length
        key = f"{part.name} {part.text}"
        key_width = estimate_width(key) + 24
        if x + key_width > width:
            x, y = 0, y + 24
        with drawing.link(part.url, part.description, (x - 2, y, key_width, 24)):
            drawing.add("rect", x=x, y=y + 7, width=10, height=10, rx=2, fill=colour)
            drawing.text(x + 16, y + 12, key)
        x += key_width + 10
    drawing.height = y + 24
    return drawing


def draw_matrix(rows: Sequence[str], headings: Sequence[str], cells: Cells, width: int) -> Drawing:
    """Draw a heat map, in which a larger `value` has a stronger colour."""
    largest = max((cell.value for cell in cells.values()), default=0) or 1
    left, height = _max_width(rows) + 12, 28
    cell_width = min((width - left) / len(headings), _MAX_CELL_WIDTH)
    slanted = _max_width(headings) > cell_width - 6
    if slanted:
        cell_width = min(
            (width - left - 0.7 * _max_width(headings[-2:])) / len(headings), _MAX_CELL_WIDTH
        )
    top = 0.7 * _max_width(headings) + 16 if slanted else 22
    drawing = Drawing(width, top + height * len(rows))
    for column, name in enumerate(headings):
        x, y, name = left + cell_width * (column + 0.5), top - 10, truncate(name, _MAX_NAME_WIDTH)
        if slanted:
            drawing.text(x, y, name, "muted", transform=f"rotate(-45 {x:g} {y:g})")
        else:
            drawing.text(x, y, name, "muted", text_anchor="middle")
    for row, name in enumerate(rows):
        y = top + height * row
        drawing.text(left - 8, y + height / 2, truncate(name, _MAX_NAME_WIDTH), text_anchor="end")
        for column in range(len(headings)):
            x, cell = left + cell_width * column, cells.get((row, column))
            shape = {"x": x + 1, "y": y + 1, "width": cell_width - 2, "height": height - 2, "rx": 3}
            if cell is None:
                drawing.add("rect", fill="sunken", fill_opacity=0.5, **shape)
                continue
            with drawing.link(cell.url, cell.description, (x, y, cell_width, height)):
                # Never so dark that the text on it is hard to read, in either theme.
                shade = 0.08 + 0.4 * cell.value / largest
                drawing.add("rect", fill="accent", fill_opacity=shade, **shape)
                drawing.text(x + cell_width / 2, y + height / 2, cell.text, text_anchor="middle")
    return drawing


def _build_scale(
    rows: Sequence[Estimates], start: float, end: float
) -> tuple[list[float], Callable[[float], float]]:
    """Return ticks from below the lowest interval up to 1, and a value-to-pixel function."""
    values = [f.get(key) for row in rows for f in row.figures for key in ("value", "low")]
    lowest = min([0.6, *(value for value in values if value is not None)])
    step = 0.1 if lowest >= 0.5 else 0.2 if lowest >= -0.4 else 0.5
    ticks = [round(n * step, 1) for n in range(floor(lowest / step + 1e-9), round(1 / step) + 1)]
    return ticks, lambda value: start + (end - start) * (value - ticks[0]) / (1 - ticks[0])


def _draw_marker(drawing: Drawing, x: float, y: float, series: int) -> None:
    """Draw a circle or a square, so that two series differ in more than colour."""
    corner = 0 if series else 4
    drawing.add("rect", x=x - 4, y=y - 4, width=8, height=8, rx=corner, fill=_COLOURS[series])


def _draw_legend(drawing: Drawing, series: Sequence[str]) -> None:
    x = 8.0
    for n, name in enumerate(series):
        _draw_marker(drawing, x, 9, n)
        drawing.text(x + 10, 9, name, "muted")
        x += estimate_width(name) + 32


def _draw_x_labels(
    drawing: Drawing, names: Sequence[Sequence[str]], left: float, pitch: float
) -> None:
    """Draw as many labels as fit, starting from the last. Each is one or more lines."""
    half = _max_width([line for lines in names for line in lines]) / 2
    for index in range(len(names) - 1, -1, -ceil((2 * half + 12) / pitch)):
        x = min(max(left + pitch * (index + 0.5), half), drawing.width - half)
        for above, line in enumerate(reversed(names[index])):
            drawing.text(x, drawing.height - 9 - 15 * above, line, "muted", text_anchor="middle")


def _max_width(names: Sequence[str]) -> float:
    return min(max(map(estimate_width, names)), _MAX_NAME_WIDTH)
