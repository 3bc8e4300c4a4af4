"""Prepares cases, with their gold and the runs' predictions, for leaderboard/case.html."""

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
from frontend.leaderboard.names import ReleaseNames
from twinread.boxes import Box
from twinread.kinds.scorers import Marked

MAX_PARTS_SHOWN = 200


class Picture(NamedTuple):
    """The fields of an item that images/picture.html needs, with a URL open to researchers."""

    name: str
    image: Image
    image_url: str


class Side(NamedTuple):
    """The gold, or one run's prediction, in a case."""

    layer: Layer
    title: str
    errors: list[str]
    """What is wrong with each part, if anything."""
    attempt: Attempt | None = None

    @property
    def parts(self) -> list[tuple[ShownPart, str]]:
        return list(zip(self.layer.parts, self.errors, strict=False))

    @property
    def hidden(self) -> int:
        return len(self.errors) - len(self.layer.parts)


class ShownCase(NamedTuple):
    exhibit: Exhibit
    picture: Picture
    sides: list[Side]
    drawn: list[Layer]
    font_size: float


def build_cases(
    release: Release, runs: Sequence[Run], case_ids: Sequence[str], titles: Sequence[str] = ()
) -> list[ShownCase]:
    """Build the cases for one or two runs. `titles`, if given, replace the runs' names."""
    names, titles = ReleaseNames(release), titles or [str(run) for run in runs]
    cases = exhibits(release, dict.fromkeys(case_ids, runs))
    return [_build_case(release, names, case, titles) for case in cases]


def build_cases_with_own_run(release: Release, runs: Mapping[str, Run]) -> list[ShownCase]:
    """Build cases from a mapping of each case's id to the run to show with it."""
    names, cases = (
        ReleaseNames(release),
        exhibits(release, {id_: [run] for id_, run in runs.items()}),
    )
    return [_build_case(release, names, case, [str(runs[case.case_id])]) for case in cases]


def _build_case(
    release: Release, names: ReleaseNames, exhibit: Exhibit, titles: Sequence[str]
) -> ShownCase:
    item, attempts = exhibit.item, exhibit.attempts

    def layer(colour: str, key: str, parts: Sequence[Marked]) -> Layer:
        return Layer(
            colour, key, [_build_part(p, names, item.image) for p in parts[:MAX_PARTS_SHOWN]], ""
        )

    golds = zip(*(attempt.gold for attempt in attempts), strict=True)
    misses = [_describe_miss([part.matched for part in same]) for same in golds]
    sides = [Side(layer("gold", _("Gold"), attempts[0].gold), _("Gold"), misses)]
    for colour, title, attempt in zip("ab", titles, attempts, strict=False):
        key = colour.upper() if len(attempts) > 1 else _("Prediction")
        errors = ["" if part.matched else _("not in the gold") for part in attempt.parts]
        sides.append(Side(layer(colour, key, attempt.parts), title, errors, attempt))
    url = reverse("release-image", args=[release.project.slug, release.version, item.key])
    drawn = [side.layer for side in sides if side.layer.has_boxes]
    font_size = max(item.image.width / 34, item.image.height / 24)
    return ShownCase(exhibit, Picture(item.name, item.image, url), sides, drawn, font_size)


def _describe_miss(matched: list[bool]) -> str:
    match matched:
        case [False]:
            return _("missed")
        case [False, False]:
            return _("missed by both")
        case [a, b] if a != b:
            return _("missed by %(run)s") % {"run": "B" if a else "A"}
    return ""


def _build_part(part: Marked, names: ReleaseNames, image: Image) -> ShownPart:
    labels, box = [names.label(id_) for id_ in part.labels], part.box and _clip_box(part.box, image)
    polygon = part.polygon and np.clip(part.polygon, 0, image.size).tolist()
    return ShownPart(part.text, part.labels, labels, False, box, polygon, part.ignored)


def _clip_box(box: Box, image: Image) -> list[float] | None:
    """Return left, top, width and height within the image, or None if nothing is visible."""
    left, top = max(box[0], 0), max(box[1], 0)
    width, height = min(box[2], image.width) - left, min(box[3], image.height) - top
    return (
        [round(edge, 2) for edge in (left, top, width, height)] if min(width, height) > 0 else None
    )
