"""ArmorOCR's synthesis (its Appendix C): write, lay out, make hard, restore, verify, filter."""

import os
import signal
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from multiprocessing import get_context, parent_process
from pathlib import Path
from random import Random
from threading import Thread
from typing import Any

from PIL import Image

from twinread.backends import ModelSettings
from twinread.boxes import Size
from twinread.errors import InputError
from twinread.languages import base_language, language_tag
from twinread.synth._fonts import NO_CHINESE_FONT, Face, faces
from twinread.synth._fusion import draw_fusion
from twinread.synth._jobs import DroppedError, Job, Progress, Report, Sample, run_job, to_png
from twinread.synth._models import Models, model_id
from twinread.synth._posters import (
    MAX_TEXTS,
    PlannedText,
    Region,
    draw_poster,
    letter_size,
    max_characters,
)
from twinread.synth._readers import close_up, read
from twinread.synth._texts import Texts
from twinread.taxonomy import preset
from twinread.text import bare

FUSION = "aigc-fusion"
NO_EDITOR = f"“{FUSION}” needs an image-editing endpoint. Name one with --editor."
_LANGUAGES = ("en", "zh")
_SIDES = range(256, 4097)
_VERIFY = "%s What does it say? Reply with the text alone."
_DESCRIPTION = """\
`twinread synth hard-text` drew these images, after ArmorOCR's Appendix C. The words are Faker's, \
or the `writer`'s where one is named below; names and numbers are invented. Each text has one \
effect, which its `prior` describes, and a question made from a template. A `strength` below 1 \
says that the effect was eased until the letters showed through it. A box is the smallest around \
the ink; for `aigc-fusion` it is that of the letters which the `editor` was told to keep in place. \
A check whose model is `null` below was not run."""


@dataclass(frozen=True, kw_only=True)
class HardText:
    """The settings for a release of hard text. The default `labels` are all that can be drawn."""

    count: int = 260
    seed: int = 0
    size: Size = (768, 768)
    per_image: int = 3
    labels: Sequence[str] = ()
    languages: Sequence[str] = _LANGUAGES
    fonts: Sequence[Path] = ()
    writer: ModelSettings | None = None
    editor: ModelSettings | None = None
    strong: ModelSettings | None = None
    weak: ModelSettings | None = None

    def make(self, folder: Path, processes: int = 0, progress: Progress | None = None) -> Report:
        """Write a release, or finish one. By default there is a process for each core."""
        if not all(side in _SIDES for side in self.size):
            raise InputError(f"Each side of an image is from {_SIDES[0]} to {_SIDES[-1]} pixels.")
        if not 1 <= self.per_image <= MAX_TEXTS:
            raise InputError(f"An image holds from 1 to {MAX_TEXTS} texts.")
        processes = processes or os.cpu_count() or 1
        with Models() as models:
            generator = _Generator(self, models, models.enter_context(_pool(processes)))
            job = Job(
                name="hard-text",
                kind="regions",
                taxonomy="advspot",
                recipe=generator.recipe(),
                count=self.count,
                make=generator.sample,
                steps=generator.steps(),
                description=_DESCRIPTION,
                threads=2 * processes + models.threads,
            )
            return run_job(job, folder, progress)


class _Generator:
    def __init__(self, plan: HardText, models: Models, pool: Executor) -> None:
        self._plan, self._pool = plan, pool
        self._labels = _labels(plan)
        self._faces = {language: _faces(language, plan.fonts) for language in _languages(plan)}
        self._texts = Texts(models.open(plan.writer))
        self._editor = models.open_editor(plan.editor)
        self._strong, self._weak = models.open(plan.strong), models.open(plan.weak)

    def recipe(self) -> dict[str, Any]:
        plan = self._plan
        return {
            "seed": plan.seed,
            "size": plan.size,
            "per_image": plan.per_image,
            "labels": self._labels,
            "languages": list(self._faces),
            "fonts": [
                Path(face.path).name
                for faces_of_language in self._faces.values()
                for face in faces_of_language
            ],
            **{n: model_id(getattr(plan, n)) for n in ("writer", "editor", "strong", "weak")},
        }

    def steps(self) -> dict[str, str]:
        steps = {
            "textless": (True, "No text was offered that fits and that a font has."),
            "unfused": (self._editor, "The editor lost the letters, or left them as they were."),
            "unreadable": (self._strong, "The strong model could not read one of its texts."),
            "easy": (self._weak, "The weak model already read all of its texts."),
        }
        return {step: reason for step, (is_run, reason) in steps.items() if is_run}

    def sample(self, number: int) -> Sample:
        plan, seed = self._plan, f"{self._plan.seed} {number}"
        cycle, index = divmod(number, len(self._labels))
        language = list(self._faces)[cycle % len(self._faces)]
        pieces = self._pieces(self._labels[index], language, Random(f"texts {seed}"))
        if self._editor and pieces[0].label == FUSION:
            image, regions = draw_fusion(pieces[0], language, plan.size, seed, self._editor)
            png = to_png(image)
        else:
            png, regions = self._pool.submit(_draw_png, pieces, language, plan.size, seed).result()
        self._check(png, regions)
        return Sample(png, _item(regions, language, plan.size))

    def _pieces(self, first: str, language: str, random: Random) -> list[PlannedText]:
        others = [label for label in self._labels if label != FUSION]
        more = 0 if first == FUSION else random.randrange(self._plan.per_image)
        pieces: list[PlannedText] = []
        for label in [first, *random.choices(others, k=more)]:
            face = random.choice(self._faces[language])
            size = letter_size(label, language, self._plan.size, random)
            max_length = max_characters(size, language, self._plan.size)
            candidates = self._texts.suggest(language, max_length, random)
            taken = [bare(piece.text) for piece in pieces]
            usable = (text for text in candidates if face.covers(text) and bare(text) not in taken)
            if text := next(usable, None):
                pieces.append(PlannedText(text, label, face, size))
        if not pieces:
            raise DroppedError("textless")
        return pieces

    def _check(self, png: bytes, regions: Sequence[Region]) -> None:
        """Drop a sample that the strong model cannot read, or that the weak model can."""
        if strong := self._strong:
            image = Image.open(BytesIO(png))
            for region in regions:
                reading = read(strong, _VERIFY % region.prior, close_up(image, region.box))
                if bare(region.text) not in bare(reading):
                    raise DroppedError("unreadable")
        if (weak := self._weak) and all(
            bare(region.text) in bare(read(weak, region.question, png)) for region in regions
        ):
            raise DroppedError("easy")


def _draw_png(
    pieces: list[PlannedText], language: str, size: Size, seed: str
) -> tuple[bytes, list[Region]]:
    image, regions = draw_poster(pieces, language, size, seed)
    return to_png(image), regions


def _item(regions: Sequence[Region], language: str, size: Size) -> dict[str, Any]:
    return {
        "width": size[0],
        "height": size[1],
        "language": language,
        "answer": {
            "regions": [{"box": r.box, "text": r.text, "labels": [r.label]} for r in regions]
        },
        "questions": [
            {"question": r.question, "answer": r.text, "box": r.box, "labels": [r.label]}
            for r in regions
        ],
        "synthesis": {
            "prior": " ".join(dict.fromkeys(region.prior for region in regions)),
            "priors": [region.prior for region in regions],
            "strengths": [region.strength for region in regions],
        },
    }


def _pool(processes: int) -> Executor:
    if processes == 1:
        return ThreadPoolExecutor(1)
    return ProcessPoolExecutor(processes, get_context("spawn"), _exit_with_parent)


def _exit_with_parent() -> None:
    """Leave Ctrl-C to the parent process, and exit when it exits for any reason."""

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=watch, daemon=True).start()


def _labels(plan: HardText) -> list[str]:
    advspot = preset("advspot")
    try:
        chosen = set(map(advspot.resolve, plan.labels))
    except InputError as error:
        raise InputError(f"{error} There are: {', '.join(advspot.labels)}.") from None
    if FUSION in chosen and not plan.editor:
        raise InputError(NO_EDITOR)
    possible = [label for label in advspot.labels if plan.editor or label != FUSION]
    return [label for label in possible if label in chosen or not chosen]


def _languages(plan: HardText) -> list[str]:
    chosen = {base_language(language_tag(typed)) for typed in plan.languages}
    if not chosen or chosen.difference(_LANGUAGES):
        raise InputError("Hard text is written in English (en) or Chinese (zh).")
    return sorted(chosen)


def _faces(language: str, fonts: Sequence[Path]) -> list[Face]:
    if available := faces(language, fonts):
        return available
    raise InputError(f"{NO_CHINESE_FONT} For English alone, give --language en.")
