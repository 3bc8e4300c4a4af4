"""An answer, ready to be listed and drawn."""

from collections.abc import Sequence
from typing import NamedTuple

from frontend.common.display import Wording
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
        """Return its outline as SVG lists points, or nothing if it has no box."""
        if not self.box:
            return ""
        left, top, width, height = self.box
        return svg_points(self.polygon or corners([left, top, left + width, top + height]))


class Layer(NamedTuple):
    """An answer that counts, or the gold. `side` picks its colour."""

    side: str
    title: str
    parts: list[ShownPart]
    text: str

    @property
    def has_boxes(self) -> bool:
        return any(part.box for part in self.parts)


def svg_points(points: Points) -> str:
    return " ".join(f"{x:g},{y:g}" for x, y in points)


def layer_of(words: Wording, side: str, title: str, body: kinds.Answer) -> Layer:
    return Layer(side, title, shown_parts(words, body), body.get("text", ""))


def shown_parts(words: Wording, body: kinds.Answer) -> list[ShownPart]:
    """Return an answer's parts, followed by any ignored regions."""
    ignored = [region | {"ignored": True} for region in body.get("ignored", ())]
    return [shown_part(words, part) for part in (*body[words.project.kind.field], *ignored)]


def shown_part(words: Wording, part: Part) -> ShownPart:
    kind = words.project.kind
    extras, labels = part if isinstance(part, dict) else {}, kind.labels_of(part)
    box = extras.get("box")
    return ShownPart(
        kind.describe(part),
        labels,
        [words.label(label) for label in labels],
        by_rule="type_source" in extras,
        box=box and [box[0], box[1], box[2] - box[0], box[3] - box[1]],
        polygon=extras.get("polygon"),
        ignored="ignored" in extras,
    )
