"""Cases with their gold and one or two runs' answers, as leaderboard/case.html shows them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.models import Image
from evaluation.mistakes import Attempt, Exhibit, exhibits
from evaluation.models import Run
from exports.models import Release
from frontend.common.layers import Layer, ShownPart
from frontend.leaderboard.names import Names
from twinread.boxes import Box
from twinread.kinds.scorers import Marked

MOST_PARTS = 200


class Picture(NamedTuple):
    """What images/picture.html needs of an item, at an address that a researcher may open."""

    name: str
    image: Image
    image_url: str


class Side(NamedTuple):
    layer: Layer
    title: str
    faults: list[str]
    """What is wrong with each part, if anything."""
    attempt: Attempt | None = None

    @property
    def parts(self) -> list[tuple[ShownPart, str]]:
        return list(zip(self.layer.parts, self.faults, strict=False))

    @property
    def hidden(self) -> int:
        return len(self.faults) - len(self.layer.parts)


class ShownCase(NamedTuple):
    exhibit: Exhibit
    picture: Picture
    sides: list[Side]
    drawn: list[Layer]
    lettering: float


def shown_cases(
    release: Release, runs: Sequence[Run], case_ids: Sequence[str], titles: Sequence[str] = ()
) -> list[ShownCase]:
    """Of one run or two, which go by their `titles` if given."""
    names, titles = Names(release), titles or [str(run) for run in runs]
    found = exhibits(release, dict.fromkeys(case_ids, runs))
    return [_case(release, names, exhibit, titles) for exhibit in found]


def shown_with_one_run(release: Release, runs: Mapping[str, Run]) -> list[ShownCase]:
    """Cases, by id, each with a run of its own."""
    names, found = Names(release), exhibits(release, {id_: [run] for id_, run in runs.items()})
    return [_case(release, names, exhibit, [str(runs[exhibit.case_id])]) for exhibit in found]


def _case(release: Release, names: Names, exhibit: Exhibit, titles: Sequence[str]) -> ShownCase:
    item, attempts = exhibit.item, exhibit.attempts

    def layer(colour: str, key: str, parts: Sequence[Marked]) -> Layer:
        return Layer(colour, key, [_part(p, names, item.image) for p in parts[:MOST_PARTS]], "")

    golds = zip(*(attempt.gold for attempt in attempts), strict=True)
    misses = [_missed([part.matched for part in same]) for same in golds]
    sides = [Side(layer("gold", _("Gold"), attempts[0].gold), _("Gold"), misses)]
    for colour, title, attempt in zip("ab", titles, attempts, strict=False):
        key = colour.upper() if len(attempts) > 1 else _("Prediction")
        faults = ["" if part.matched else _("not in the gold") for part in attempt.parts]
        sides.append(Side(layer(colour, key, attempt.parts), title, faults, attempt))
    url = reverse("release-image", args=[release.project.slug, release.version, item.key])
    drawn = [side.layer for side in sides if side.layer.has_boxes]
    lettering = max(item.image.width / 34, item.image.height / 24)
    return ShownCase(exhibit, Picture(item.name, item.image, url), sides, drawn, lettering)


def _missed(found: list[bool]) -> str:
    match found:
        case [False]:
            return _("missed")
        case [False, False]:
            return _("missed by both")
        case [a, b] if a != b:
            return _("missed by %(run)s") % {"run": "B" if a else "A"}
    return ""


def _part(part: Marked, names: Names, image: Image) -> ShownPart:
    labels, box = [names.label(id_) for id_ in part.labels], part.box and _visible(part.box, image)
    polygon = part.polygon and np.clip(part.polygon, 0, image.size).tolist()
    return ShownPart(part.text, part.labels, labels, False, box, polygon, part.ignored)


def _visible(box: Box, image: Image) -> list[float] | None:
    """Left, top, width and height. A model's box may be inside out, or off the image."""
    left, top = max(box[0], 0), max(box[1], 0)
    width, height = min(box[2], image.width) - left, min(box[3], image.height) - top
    return (
        [round(edge, 2) for edge in (left, top, width, height)] if min(width, height) > 0 else None
    )
