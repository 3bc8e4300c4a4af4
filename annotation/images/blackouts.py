"""Removing from answers the text that lies under a black box.

Stored answers keep their text, since an answer that was typed from the original picture can still
arrive later. So the text is removed wherever an answer is passed on.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Q

from annotation.models import Project
from twinread import kinds
from twinread.boxes import Box
from twinread.polygons import Shape, find_overlaps, geometries

_NUMBER = re.compile(r"\d(?:[\s./-]?\d){2,}")


@dataclass
class Blackout:
    """All that was blacked out in one image."""

    boxes: list[Box] = field(default_factory=list)
    has_unknown_boxes: bool = False
    """Whether something was blacked out before boxes were recorded."""

    def hides(self, text: str, shape: Shape | None = None) -> bool:
        """Return whether a text may have been read from under a black box.

        If the position of either is unknown, that is assumed of any number of three digits or more.
        """
        if (shape is None or self.has_unknown_boxes) and _NUMBER.search(text):
            return True
        black = geometries([{"box": box} for box in self.boxes])
        return shape is not None and bool(find_overlaps(geometries([shape]), black).area.size)

    def redact(self, kind: kinds.Kind, answer: kinds.Answer) -> kinds.Answer:
        """Return an answer without its hidden parts, and without the text of the whole image.

        A hidden region becomes an ignored one, so that no model is marked wrong for that area.
        """
        kept, ignored = [], list(answer.get("ignored", ()))
        for part in answer[kind.field]:
            shape = part if isinstance(part, dict) and "box" in part else None
            if not (isinstance(part, dict) and self.hides(kind.describe(part), shape)):
                kept.append(part)
            elif kind.has_questions:
                ignored.append({key: part[key] for key in ("box", "polygon") if key in part})
        return {kind.field: kept} | ({"ignored": ignored} if ignored else {})


def blackouts_of(project: Project, only_key: str = "") -> dict[str, Blackout]:
    """Return what was blacked out in a project's images, or in one of them, by key."""
    erasures = project.erasures.filter(Q(key=only_key) if only_key else Q(), whole=False)
    found = defaultdict[str, Blackout](Blackout)
    for key, boxes in erasures.values_list("key", "boxes"):
        found[key].boxes += boxes
        found[key].has_unknown_boxes |= not boxes
    return dict(found)
