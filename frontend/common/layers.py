"""Prepares an answer to be listed and drawn over its image."""

from collections.abc import Sequence
from typing import NamedTuple

from frontend.common.display import ProjectDisplay
from twinread import kinds
from twinread.kinds.base import Part
from twinread.polygons import Points, corners


class ShownPart(NamedTuple):
    text: str
    label_ids: Sequence[str]
    labels: Sequence[str]
    by_rule: bool
    box: Sequence[float] | None
    """Left, top, width and height."""
    polygon: Points | None = None
    ignored: bool = False

    @property
    def points(self) -> str:
        """Return the outline as an SVG `points` attribute, or an empty string without a box."""
        if not self.box:
            return ""
        left, top, width, height = self.box
        return svg_points(self.polygon or corners([left, top, left + width, top + height]))


class Layer(NamedTuple):
    """An answer or the gold, as drawn over an image. `side` selects its colour."""

    side: str
    title: str
    parts: list[ShownPart]
    text: str

    @property
    def has_boxes(self) -> bool:
        return any(part.box for part in self.parts)


def svg_points(points: Points) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in points)


def build_layer(display: ProjectDisplay, side: str, title: str, body: kinds.Answer) -> Layer:
    return Layer(side, title, list_shown_parts(display, body), body.get("text", ""))


def list_shown_parts(display: ProjectDisplay, body: kinds.Answer) -> list[ShownPart]:
    """Return an answer's parts, followed by any ignored regions."""
    ignored = [region | {"ignored": True} for region in body.get("ignored", ())]
    return [
        build_shown_part(display, part) for part in (*body[display.project.kind.field], *ignored)
    ]


def build_shown_part(display: ProjectDisplay, part: Part) -> ShownPart:
    kind = display.project.kind
    extras, labels = part if isinstance(part, dict) else {}, kind.labels_of(part)
    box = extras.get("box")
    return ShownPart(
        kind.describe(part),
        labels,
        [display.label_title(label) for label in labels],
        by_rule="type_source" in extras,
        box=box and [box[0], box[1], box[2] - box[0], box[3] - box[1]],
        polygon=extras.get("polygon"),
        ignored="ignored" in extras,
    )
