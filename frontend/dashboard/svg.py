"""Builds SVG that uses the page's theme when inline, and also works as a separate file."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from unicodedata import east_asian_width
from xml.etree.ElementTree import Element, SubElement, tostring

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
_MARGIN, _HEADING = 16, 32


class Drawing:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self._root = self._parent = Element("g", {"font-size": str(FONT_SIZE)})

    def add(self, tag: str, **attributes: object) -> Element:
        """Add an element. `fill` and `stroke` take the names in `_COLOURS`."""
        paint = {name: str(attributes[name]) for name in ("fill", "stroke") if name in attributes}
        attributes |= {name: _COLOURS[token] for name, token in paint.items()}
        attributes["class"] = " ".join(f"{name}-{token}" for name, token in paint.items())
        return SubElement(self._parent, tag, _format_attributes(attributes))

    def text(self, x: float, y: float, text: str, fill: str = "text", **attributes: object) -> None:
        """Add text that is vertically centred on `y`."""
        self.add(
            "text", x=x, y=y + FONT_SIZE * 0.35, fill=fill, **attributes
        ).text = _replace_invalid_xml(text)

    def line(self, x1: float, y1: float, x2: float, y2: float, stroke: str, width: int = 1) -> None:
        self.add("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_width=width)

    @contextmanager
    def link(
        self, url: str, description: str, area: tuple[float, float, float, float]
    ) -> Iterator[None]:
        """Make what is drawn in the block a link, with a description for screen readers."""
        self._parent = SubElement(self._root, "a", href=url)
        SubElement(self._parent, "title").text = _replace_invalid_xml(description)
        bounds = dict(zip(("x", "y", "width", "height"), area, strict=True))
        SubElement(
            self._parent,
            "rect",
            _format_attributes(bounds | {"rx": 4, "fill": "none", "class": "area"}),
        )
        yield
        self._parent = self._root

    def inline(self, title: str) -> SafeString:
        attributes = {"viewBox": f"0 0 {self.width:g} {self.height:g}", "aria-label": title}
        svg = Element("svg", attributes | {"class": "chart", "role": "group"})
        svg.append(self._root)
        return mark_safe(tostring(svg, encoding="unicode"))

    def as_file(self, title: str) -> bytes:
        width, height = self.width + 2 * _MARGIN, self.height + 2 * _MARGIN + _HEADING
        size = {"width": width, "height": height}
        svg = Element(
            "svg", _format_attributes(size), xmlns="http://www.w3.org/2000/svg", role="img"
        )
        svg.attrib |= {"viewBox": f"0 0 {width:g} {height:g}", "font-family": "sans-serif"}
        SubElement(svg, "title").text = _replace_invalid_xml(title)
        SubElement(svg, "rect", _format_attributes(size), fill="#ffffff")
        heading = {"x": _MARGIN, "y": 2 * _MARGIN, "font_size": 15, "font_weight": 600}
        SubElement(
            svg, "text", _format_attributes(heading), fill=_COLOURS["text"]
        ).text = _replace_invalid_xml(title)
        svg.append(body := deepcopy(self._root))
        body.set("transform", f"translate({_MARGIN} {_MARGIN + _HEADING})")
        for link in body.iter("a"):
            link.tag, link.attrib = "g", {}
        file: bytes = tostring(svg, encoding="utf-8", xml_declaration=True)
        return file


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


def _format_attributes(attributes: Mapping[str, object]) -> dict[str, str]:
    return {
        name.replace("_", "-"): f"{round(value, 2):g}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }


def _replace_invalid_xml(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)
