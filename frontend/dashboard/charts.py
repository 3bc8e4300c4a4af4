"""The dashboard's kinds of chart. Each mark is a link, and says in words what it shows."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from math import ceil, floor
from typing import NamedTuple

from adjudication.stats.trends import Report
from frontend.common.display import number
from frontend.dashboard.svg import Drawing, shortened, width_of

_LEGEND, _AXIS, _TALL = 26, 22, 200
_LONGEST_NAME, _WIDEST_CELL = 150, 230
_SERIES = ("accent", "b")


class Estimates(NamedTuple):
    """A figure with its interval for each series, all of the same images."""

    name: str
    figures: Sequence[Report]
    size: str
    words: str
    url: str


class Amount(NamedTuple):
    name: str
    value: float
    text: str
    words: str
    url: str


Cells = Mapping[tuple[int, int], Amount]
"""By row and column."""


def intervals(series: Sequence[str], rows: Sequence[Estimates], width: int) -> Drawing:
    """A row for each group, with a dot for each value and a line through its interval."""
    pitch = 10 + 15 * len(series)
    bottom = _LEGEND + pitch * len(rows)
    drawing = Drawing(width, bottom + _AXIS)
    left = _widest([row.name for row in rows]) + 20
    values = width - max(width_of(row.size) for row in rows) - 16
    ticks, x = _scale(rows, left, values - 48)
    _legend(drawing, series)
    for tick in ticks:
        drawing.line(x(tick), _LEGEND, x(tick), bottom, "line")
        drawing.text(x(tick), bottom + 12, f"{tick:g}", "muted", text_anchor="middle")
    for place, row in enumerate(rows):
        top = _LEGEND + place * pitch
        with drawing.link(row.url, row.words, (0, top, width, pitch)):
            drawing.text(4, top + pitch / 2, shortened(row.name, _LONGEST_NAME))
            drawing.text(width - 4, top + pitch / 2, row.size, "muted", text_anchor="end")
            for which, figure in enumerate(row.figures):
                y, value = top + 12.5 + 15 * which, figure["value"]
                text = number(value)
                drawing.text(values, y, text, _SERIES[which], text_anchor="end", font_weight=600)
                if figure.get("low") is not None:
                    drawing.line(x(figure["low"]), y, x(figure["high"]), y, _SERIES[which], 2)
                if value is not None:
                    _dot(drawing, x(value), y, which)
    return drawing


def trend(series: Sequence[str], periods: Sequence[Estimates], width: int) -> Drawing:
    """Values from left to right, each on a band that is its interval."""
    drawing = Drawing(width, _TALL)
    left, top, bottom = 32, _LEGEND + 6, drawing.height - _AXIS - 15
    pitch = (width - left) / len(periods)
    ticks, y = _scale(periods, bottom, top)
    _legend(drawing, series)
    for tick in ticks:
        drawing.line(left, y(tick), width, y(tick), "line")
        drawing.text(left - 6, y(tick), f"{tick:g}", "muted", text_anchor="end")
    _names_below(drawing, [(period.name, period.size) for period in periods], left, pitch)

    def x(place: int, which: int) -> float:
        return left + pitch * (place + 0.5) + 10 * (which - (len(series) - 1) / 2)

    for which in range(len(series)):
        values = [(x(p, which), period.figures[which]["value"]) for p, period in enumerate(periods)]
        for (x1, a), (x2, b) in pairwise(point for point in values if point[1] is not None):
            drawing.line(x1, y(a), x2, y(b), _SERIES[which], 2)
    for place, period in enumerate(periods):
        known = [(n, f) for n, f in enumerate(period.figures) if f["value"] is not None]
        if not known:
            continue
        with drawing.link(
            period.url, period.words, (left + pitch * place, top, pitch, bottom - top)
        ):
            for which, figure in known:
                at = x(place, which)
                if figure.get("low") is not None:
                    high, low = y(figure["high"]), y(figure["low"])
                    band = {"x": at - 4, "y": high, "width": 8, "height": low - high, "rx": 4}
                    drawing.add("rect", fill=_SERIES[which], fill_opacity=0.25, **band)
                _dot(drawing, at, y(figure["value"]), which)
    return drawing


def bars(rows: Sequence[str], heads: Sequence[str], cells: Cells, width: int) -> Drawing:
    """A column of bars under each head, all to one scale. A single column needs no head."""
    pitch, top = 26, 22 if heads else 0
    drawing = Drawing(width, top + pitch * len(rows))
    left = _widest(rows) + 16
    wide = (width - left) / max(len(heads), 1)
    room = wide - max(width_of(cell.text) for cell in cells.values()) - 24
    most = max(cell.value for cell in cells.values()) or 1
    for column, name in enumerate(heads):
        drawing.text(left + wide * column, 9, shortened(name, wide - 8), "muted")
        drawing.line(left + wide * column, top, left + wide * column, drawing.height, "line")
    for row, name in enumerate(rows):
        drawing.text(4, top + pitch * (row + 0.5), shortened(name, _LONGEST_NAME))
    for (row, column), cell in sorted(cells.items()):
        x, y, length = left + wide * column, top + pitch * row, max(room * cell.value / most, 2)
        with drawing.link(cell.url, cell.words, (x - 4, y, wide, pitch)):
            drawing.add("rect", x=x, y=y + 6, width=length, height=14, rx=2, fill="accent")
            drawing.text(x + length + 8, y + pitch / 2, cell.text, "muted")
    return drawing


def columns(days: Sequence[Amount], width: int) -> Drawing:
    drawing = Drawing(width, _TALL)
    pitch, bottom = width / len(days), drawing.height - _AXIS
    most = max(day.value for day in days)
    drawing.line(0, bottom, width, bottom, "line")
    _names_below(drawing, [(day.name,) for day in days], 0, pitch)
    for place, day in enumerate(days):
        if day.value:
            left, tall = place * pitch, max((bottom - 18) * day.value / most, 2)
            shape = {"x": left + 6, "y": bottom - tall, "width": pitch - 12, "height": tall}
            with drawing.link(day.url, day.words, (left, 0, pitch, bottom)):
                drawing.add("rect", rx=2, fill="accent", **shape)
                middle = left + pitch / 2
                drawing.text(middle, bottom - tall - 9, day.text, "muted", text_anchor="middle")
    return drawing


def shares(parts: Sequence[tuple[str, Amount]], width: int) -> Drawing:
    """One bar cut into coloured parts, above a key that names and counts them in the same order."""
    drawing, total = Drawing(width, 0), sum(part.value for _, part in parts)
    left, x, y = 0.0, 0.0, 20
    for colour, part in parts:
        if length := width * part.value / total:
            drawing.add("rect", x=left, y=0, width=max(length - 2, 1), height=14, rx=3, fill=colour)
        left += length
        key = f"{part.name} {part.text}"
        wide = width_of(key) + 24
        if x + wide > width:
            x, y = 0, y + 24
        with drawing.link(part.url, part.words, (x - 2, y, wide, 24)):
            drawing.add("rect", x=x, y=y + 7, width=10, height=10, rx=2, fill=colour)
            drawing.text(x + 16, y + 12, key)
        x += wide + 10
    drawing.height = y + 24
    return drawing


def matrix(rows: Sequence[str], heads: Sequence[str], cells: Cells, width: int) -> Drawing:
    """The greater a cell's `value`, the stronger its colour."""
    most = max((cell.value for cell in cells.values()), default=0) or 1
    left, tall = _widest(rows) + 12, 28
    wide = min((width - left) / len(heads), _WIDEST_CELL)
    slanted = _widest(heads) > wide - 6
    if slanted:
        wide = min((width - left - 0.7 * _widest(heads[-2:])) / len(heads), _WIDEST_CELL)
    top = 0.7 * _widest(heads) + 16 if slanted else 22
    drawing = Drawing(width, top + tall * len(rows))
    for column, name in enumerate(heads):
        x, y, name = left + wide * (column + 0.5), top - 10, shortened(name, _LONGEST_NAME)
        if slanted:
            drawing.text(x, y, name, "muted", transform=f"rotate(-45 {x:g} {y:g})")
        else:
            drawing.text(x, y, name, "muted", text_anchor="middle")
    for row, name in enumerate(rows):
        y = top + tall * row
        drawing.text(left - 8, y + tall / 2, shortened(name, _LONGEST_NAME), text_anchor="end")
        for column in range(len(heads)):
            x, cell = left + wide * column, cells.get((row, column))
            shape = {"x": x + 1, "y": y + 1, "width": wide - 2, "height": tall - 2, "rx": 3}
            if cell is None:
                drawing.add("rect", fill="sunken", fill_opacity=0.5, **shape)
                continue
            with drawing.link(cell.url, cell.words, (x, y, wide, tall)):
                # Never so dark that the text on it is hard to read, in either theme.
                shade = 0.08 + 0.4 * cell.value / most
                drawing.add("rect", fill="accent", fill_opacity=shade, **shape)
                drawing.text(x + wide / 2, y + tall / 2, cell.text, text_anchor="middle")
    return drawing


def _scale(
    rows: Sequence[Estimates], start: float, end: float
) -> tuple[list[float], Callable[[float], float]]:
    """Round ticks from below the lowest interval up to 1, and where a value lies between them."""
    ends = [f.get(end) for row in rows for f in row.figures for end in ("value", "low")]
    lowest = min([0.6, *(value for value in ends if value is not None)])
    step = 0.1 if lowest >= 0.5 else 0.2 if lowest >= -0.4 else 0.5
    ticks = [round(n * step, 1) for n in range(floor(lowest / step + 1e-9), round(1 / step) + 1)]
    return ticks, lambda value: start + (end - start) * (value - ticks[0]) / (1 - ticks[0])


def _dot(drawing: Drawing, x: float, y: float, which: int) -> None:
    """Round or square, so that colour is not all that tells two series apart."""
    corner = 0 if which else 4
    drawing.add("rect", x=x - 4, y=y - 4, width=8, height=8, rx=corner, fill=_SERIES[which])


def _legend(drawing: Drawing, series: Sequence[str]) -> None:
    x = 8.0
    for which, name in enumerate(series):
        _dot(drawing, x, 9, which)
        drawing.text(x + 10, 9, name, "muted")
        x += width_of(name) + 32


def _names_below(
    drawing: Drawing, names: Sequence[Sequence[str]], left: float, pitch: float
) -> None:
    """Each is one or more lines. As many are drawn as fit, counting back from the last."""
    half = _widest([line for lines in names for line in lines]) / 2
    for place in range(len(names) - 1, -1, -ceil((2 * half + 12) / pitch)):
        x = min(max(left + pitch * (place + 0.5), half), drawing.width - half)
        for above, line in enumerate(reversed(names[place])):
            drawing.text(x, drawing.height - 9 - 15 * above, line, "muted", text_anchor="middle")


def _widest(names: Sequence[str]) -> float:
    return min(max(map(width_of, names)), _LONGEST_NAME)
