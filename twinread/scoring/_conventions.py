"""Converting the boxes in raw replies to pixels, and noticing when their convention is wrong."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any, NamedTuple

from twinread.backends import BoxConvention, Frame
from twinread.boxes import Box, Size, iou_matrix
from twinread.errors import InputError, Message
from twinread.formats.benchmark import Benchmark
from twinread.formats.predictions import Prediction
from twinread.kinds.regions.questions import QuestionsScorer, parse_reading
from twinread.kinds.regions.readings import Y_FIRST_BOX, Reading
from twinread.kinds.regions.spotting import MIN_IOU, SpottingScorer, parse_readings
from twinread.kinds.scorers import UNKNOWN_SIZE, Case, Scorer
from twinread.scoring._benchmarks import UnsizedBenchmark
from twinread.scoring._marking import choose_scorer
from twinread.text import replace_unstorable

FrameOf = Callable[[Size], Frame]
"""Returns how a model saw an image of this size."""

_Y_FIRST_KEY = re.compile(rf"""(?<=["']){Y_FIRST_BOX}(?=["']\s*:)""", re.IGNORECASE)
_SAMPLED_REPLIES = 300
_SAMPLED_BOXES = 50
"""How many replies, and how many boxes of each, are enough to judge a convention."""
_SERVER_AREAS = [round(100_000 * 1.1**step, -4) for step in range(52)]
"""The areas to which a server may scale images, from 0.1 to 13 million pixels."""


class ConventionError(InputError):
    """The boxes in the replies plainly do not fit the convention that they were read in."""

    def __init__(self, cause: Message) -> None:
        super().__init__(cause)
        self.cause = cause


def convert_replies(
    benchmark: Benchmark,
    predictions: Sequence[Prediction],
    frame_of: FrameOf | None = None,
    scorer: str = "",
    *,
    check: bool = True,
    prompted: bool = False,
) -> list[Prediction]:
    """Give each raw reply its answer in pixels. The default convention is xy-1000.

    With `check`, raise ConventionError if another convention plainly fits and this one does not.
    If the model was `prompted` with this one, its boxes must also be right in the other.
    """
    frame_of = frame_of or partial(Frame.within, convention=BoxConvention.XY_1000)
    chosen = choose_scorer(benchmark, predictions, scorer)
    if not isinstance(chosen, QuestionsScorer | SpottingScorer):
        return list(predictions)
    cases = {case.id: case for case in chosen.cases() if case.item.size != UNKNOWN_SIZE}
    raw = {p.id: p.reply for p in predictions if p.answer is None and p.reply and p.id in cases}
    has_sizes = not isinstance(benchmark, UnsizedBenchmark)
    if raw and not has_sizes and frame_of((1, 1)).convention.is_pixels:
        raise InputError(
            Message("This benchmark does not give its images’ sizes, so boxes cannot be in pixels.")
        )
    sampled = sorted(raw)[:: len(raw) // _SAMPLED_REPLIES + 1]
    evidence = _Evidence(chosen, [(cases[id_], raw[id_]) for id_ in sampled])
    # A few models borrow Gemini's key, but write x first.
    x_first = evidence.fit(frame_of, x_first=True).beats(evidence.fit(frame_of))
    facts = {"x_first": x_first, "has_sizes": has_sizes, "prompted": prompted}
    if check and (cause := _find_misfit(evidence, frame_of, **facts)):
        raise ConventionError(cause)
    return [
        convert_reply(chosen.name, p, frame_of(cases[p.id].item.size), x_first=x_first)
        if p.answer is None and p.id in raw
        else p
        for p in predictions
    ]


def convert_reply(
    scorer: str, prediction: Prediction, frame: Frame, *, x_first: bool = False
) -> Prediction:
    """Add the answer, in pixels, to a prediction whose raw reply has boxes."""
    reply = prediction.reply or ""
    if scorer == SpottingScorer.name:
        if (readings := read_region_boxes(reply, frame, x_first=x_first)) is not None:
            return prediction._replace(answer={"regions": list(map(_as_region, readings))})
    elif scorer == QuestionsScorer.name:
        is_scorers_own = frame.convention is BoxConvention.XY_1000
        if is_scorers_own and not _Y_FIRST_KEY.search(reply):
            return prediction
        if (reading := read_answer_box(reply, frame, x_first=x_first)).box:
            # The paper's scorer reads the raw reply, which is right only on its own scale.
            note = {} if is_scorers_own else {"converted_from": frame.convention.value}
            return prediction._replace(answer=_as_region(reading) | note)
    return prediction


def read_answer_box(reply: str, frame: Frame, *, x_first: bool = False) -> Reading:
    """Return the text in a reply to a question, with its box in pixels of the stored image."""
    return _in_pixels(parse_reading(_as_written(reply, x_first or frame.is_y_first)), frame)


def read_region_boxes(reply: str, frame: Frame, *, x_first: bool = False) -> list[Reading] | None:
    """Return the regions in a reply, in pixels of the stored image, or None if it is unreadable."""
    readings = parse_readings(_as_written(reply, x_first or frame.is_y_first))
    return readings and [_in_pixels(reading, frame) for reading in readings]


def _as_written(reply: str, keep_order: bool) -> str:
    """Rename Gemini's key if the parser must not swap the coordinates under it."""
    return _Y_FIRST_KEY.sub("bbox", reply) if keep_order else reply


def _in_pixels(reading: Reading, frame: Frame) -> Reading:
    def convert(box: Box) -> Box:
        return [min(max(edge, -1e9), 1e9) for edge in frame.box_from_model(box)]

    polygon = reading.polygon and [convert(xy * 2)[:2] for xy in reading.polygon]
    return Reading(reading.text, reading.box and convert(reading.box), polygon)


def _as_region(reading: Reading) -> dict[str, object]:
    # JSON's escapes can spell a NUL.
    shapes = {"box": reading.box, "polygon": reading.polygon}
    return {"text": replace_unstorable(reading.text), **{k: v for k, v in shapes.items() if v}}


class _Fit(NamedTuple):
    """How the replies' boxes fare under one convention."""

    boxes: int
    hits: int
    """Those that overlap a gold box enough to match it."""
    impossible: int
    """Those that reach well outside their image, or lie within its first thousandth."""

    def beats(self, other: "_Fit", min_hits: int = 2) -> bool:
        """Return whether this fit is so much better that chance cannot explain it."""
        return self.hits >= max(min_hits, self.boxes / 4, 5 * other.hits)

    def explains(self, other: "_Fit") -> bool:
        """Return whether the many boxes that are impossible under `other` are possible here."""
        many = other.impossible >= max(self.boxes / 4, min(self.boxes, 3), 1)
        return many and self.impossible <= other.impossible / 10


class _Evidence:
    """A sample of replies, with their gold. Each is parsed once for each order of Gemini's key."""

    def __init__(self, scorer: Scorer[Any], replies: Sequence[tuple[Case, str]]) -> None:
        def boxes(reply: str) -> list[Box]:
            is_question = isinstance(scorer, QuestionsScorer)
            readings = [parse_reading(reply)] if is_question else parse_readings(reply) or []
            # Models write [0, 0, 0, 0] for text that they cannot find.
            return [r.box for r in readings if r.box and any(r.box)][:_SAMPLED_BOXES]

        self._rows = []
        for case, reply in replies:
            parsed, renamed = boxes(reply), _as_written(reply, keep_order=True)
            if parsed and (gold := scorer.gold_boxes(case)):
                written = parsed if renamed == reply else boxes(renamed)
                self._rows.append((case.item.size, gold, parsed, written))
        self.largest_size = max((row[0] for row in self._rows), key=prod, default=(1, 1))

    def fit(self, frame_of: FrameOf, *, x_first: bool = False) -> _Fit:
        total = hits = impossible = 0
        for (width, height), gold, parsed, written in self._rows:
            frame = frame_of((width, height))
            boxes = list(
                map(frame.box_from_model, written if x_first or frame.is_y_first else parsed)
            )
            total += len(boxes)
            hits += int((iou_matrix(boxes, gold).max(axis=1) >= MIN_IOU).sum())
            for box in boxes:
                reach = max(max(box[::2]) / width, max(box[1::2]) / height)
                impossible += not 0.00105 < reach <= 1.05
        return _Fit(total, hits, impossible)


def _find_misfit(
    evidence: _Evidence, frame_of: FrameOf, *, x_first: bool, has_sizes: bool, prompted: bool
) -> Message | None:
    """Return what to change, if the replies plainly fit something other than `frame_of`."""
    fit = partial(evidence.fit, x_first=x_first)
    used, largest = fit(frame_of), frame_of(evidence.largest_size)
    if used.hits >= used.boxes / 2:
        return None
    others = {
        convention: fit(partial(_with_convention, frame_of, convention))
        for convention in BoxConvention
        if convention is not largest.convention and (has_sizes or not convention.is_pixels)
    }
    better = [
        convention
        for convention, other in others.items()
        if other.beats(used) or (other.explains(used) and other.hits >= used.hits + prompted)
    ]
    if better:
        return Message(
            "The boxes in the replies do not fit the convention %(used)s. "
            "They fit --box-convention %(better)s.",
            used=largest.convention.value,
            better=max(better, key=lambda convention: others[convention].hits).value,
        )
    if not largest.convention.is_pixels or used.hits > used.boxes / 5:
        return None
    scaled = {area: fit(smaller) for area, smaller in _smaller_frames(frame_of, largest)}
    most = max((other.hits for other in scaled.values()), default=0)
    # With so many areas to try, it takes more hits to rule out chance.
    if areas := [a for a, other in scaled.items() if other.hits == most and other.beats(used, 4)]:
        return Message(
            "The boxes in the replies are in pixels of smaller images. "
            "The server seems to scale images down to about %(area)s pixels. Set --max-pixels.",
            area=areas[len(areas) // 2],
        )
    return None


def _with_convention(frame_of: FrameOf, convention: BoxConvention, size: Size) -> Frame:
    return replace(frame_of(size), convention=convention)


def _smaller_frames(frame_of: FrameOf, largest: Frame) -> Iterator[tuple[int, FrameOf]]:
    def scaled(area: int, size: Size) -> Frame:
        sent = frame_of(size)
        return replace(Frame.within(sent.size, sent.convention, max_pixels=area), full_size=size)

    for area in map(int, _SERVER_AREAS):
        if area < prod(largest.size):
            yield area, partial(scaled, area)
