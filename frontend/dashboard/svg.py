"""Builds SVG that uses the page's theme when inline, and also works as a separate file."""

import html
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import starmap
from unicodedata import east_asian_width

from django.utils.safestring import SafeString, mark_safe

FONT_SIZE = 12
# Written as attributes, which every SVG editor reads. In a page, dashboard.css overrides them.
_COLOURS = {
    "text": "#1c2026",
    "muted": "#59616c",
    "line": "#dcdedb",
    "edge": "#a9aeb3",
    "sunken": "#ecece8",
    "accent": "#2453c9",
    "b": "#a84800",
    "good": "#166b3d",
    "bad": "#b3261e",
}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LINK_START = re.compile('<a href="[^"]*">')
_DECLARATION = "<?xml version='1.0' encoding='utf-8'?>\n"
_MARGIN, _HEADING = 16, 32


class Drawing:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._markup: list[str] = []

    def add(self, tag: str, text: str = "", /, **attributes: object) -> None:
        """Add an element. `fill` and `stroke` take the names in `_COLOURS`."""
        paint = {name: str(attributes[name]) for name in ("fill", "stroke") if name in attributes}
        attributes |= {name: _COLOURS[token] for name, token in paint.items()}
        attributes["class"] = " ".join([f"{name}-{token}" for name, token in paint.items()])
        self._markup.append(_element(tag, attributes, text and _escape(text)))

    def text(self, x: float, y: float, text: str, fill: str = "text", **attributes: object) -> None:
        """Add text that is vertically centred on `y`."""
        self.add("text", text, x=x, y=y + FONT_SIZE * 0.35, fill=fill, **attributes)

    def line(self, x1: float, y1: float, x2: float, y2: float, stroke: str, width: int = 1) -> None:
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_width=width)

    @contextmanager
    def link(
        self, url: str, description: str, area: tuple[float, float, float, float]
    ) -> Iterator[None]:
        """Make what is drawn in the block a link, with a description for screen readers."""
        bounds = dict(zip(("x", "y", "width", "height"), area, strict=True))
        self._markup += [
            f'<a href="{_escape(url)}"><title>{_escape(description)}</title>',
            _element("rect", bounds | {"rx": 4, "fill": "none", "class": "area"}),
        ]
        yield
        self._markup.append("</a>")

    def inline(self, title: str) -> SafeString:
        attributes = {"viewBox": f"0 0 {self.width:g} {self.height:g}", "aria-label": title}
        body = _element("g", {"font-size": FONT_SIZE}, "".join(self._markup))
        return mark_safe(_element("svg", attributes | {"class": "chart", "role": "group"}, body))

    def as_file(self, title: str) -> bytes:
        width, height = self.width + 2 * _MARGIN, self.height + 2 * _MARGIN + _HEADING
        size: dict[str, object] = {"width": width, "height": height}
        heading = {"x": _MARGIN, "y": 2 * _MARGIN, "font-size": 15, "font-weight": 600}
        moved = {"font-size": FONT_SIZE, "transform": f"translate({_MARGIN} {_MARGIN + _HEADING})"}
        without_links = _LINK_START.sub("<g>", "".join(self._markup)).replace("</a>", "</g>")
        parts = [
            _element("title", {}, _escape(title)),
            _element("rect", size | {"fill": "#ffffff"}),
            _element("text", {**heading, "fill": _COLOURS["text"]}, _escape(title)),
            _element("g", moved, without_links),
        ]
        attributes = size | {"xmlns": "http://www.w3.org/2000/svg", "role": "img"}
        attributes |= {"viewBox": f"0 0 {width:g} {height:g}", "font-family": "sans-serif"}
        return (_DECLARATION + _element("svg", attributes, "".join(parts))).encode()


def estimate_width(text: str) -> float:
    """Estimate a text's width generously, since the reader's font is unknown."""
    return FONT_SIZE * sum(
        1 if east_asian_width(letter) in "WF" else 0.75 if letter.isupper() else 0.58
        for letter in text
    )


def truncate(text: str, width: float) -> str:
    if estimate_width(text) <= width:
        return text
    while text and estimate_width(text + "…") > width:
        text = text[:-1]
    return text + "…"


def _element(tag: str, attributes: Mapping[str, object], markup: str = "") -> str:
    start = tag + "".join(starmap(_attribute, attributes.items()))
    return f"<{start}>{markup}</{tag}>" if markup else f"<{start} />"


@lru_cache(maxsize=4096, typed=True)  # Most coordinates and colours recur across a chart.
def _attribute(name: str, value: object) -> str:
    text = f"{round(value, 2):g}" if isinstance(value, float) else _escape(str(value))
    return f' {name.replace("_", "-")}="{text}"'


def _escape(text: str) -> str:
    """Escape text for an element or an attribute, and replace what XML does not allow."""
    return html.escape(_NOT_XML.sub("\ufffd", text))
