"""ReViCo's training set: Generate an error, Edit it into a photo, and Examine the result."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from math import ceil, floor
from pathlib import Path
from random import Random
from typing import Any

from PIL import Image

from twinread.backends import Backend, CallFailedError, ModelSettings
from twinread.boxes import require_inside
from twinread.errors import InputError, Message, Problem
from twinread.formats.finished import Finished, Record, open_finished
from twinread.images import PreparedImage, prepare
from twinread.kinds.corrections.scorer import parse_pairs
from twinread.languages import UNDETERMINED
from twinread.pairs import TextPair, comparison_keys
from twinread.strategies._prompts import PROMPTS
from twinread.synth._fonts import NO_CHINESE_FONT, bundled_face, faces
from twinread.synth._jobs import DroppedError, Job, Progress, Report, Sample, run_job, to_png
from twinread.synth._letters import Rectangle
from twinread.synth._mistakes import (
    CHINESE,
    ENGLISH,
    Mistake,
    Token,
    find_tokens,
    propose_by_model,
    propose_by_rule,
)
from twinread.synth._models import Models, model_id
from twinread.synth._readers import close_up, read
from twinread.synth._redrawing import edit_with_model, redraw_text
from twinread.taxonomy import preset
from twinread.text import bare, contains_words, fold

_MIN_HEIGHT, _MAX_LENGTH, _MAX_ASPECT_RATIO = 12, 100, 60
_SIGN_FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif-Bold")
_DESCRIPTION = """\
`twinread synth typos` edited these photos, after ReViCo's Generate, Edit and Examine. Each holds \
one error, from rules or from the `writer`, which the `editor` or else a local redraw put in. A \
pair's box is that of the whole region which was edited. In a `clean` share the region was edited \
to say what it said before, so that traces of editing do not give an error away. The photos' other \
text is taken to be correct. Each item repeats its photo's source and licence, which still apply, \
and has the photo's hash as `source_sha256`. A check whose model is `null` below was not run."""


@dataclass(frozen=True, kw_only=True)
class Typos:
    """The settings for a release of typos. `source` is a release of regions.

    By default, all `types` are made.
    """

    source: Path
    per_photo: int = 1
    seed: int = 0
    types: Sequence[str] = ()
    clean: float = 0.2
    fonts: Sequence[Path] = ()
    writer: ModelSettings | None = None
    text_only: ModelSettings | None = None
    editor: ModelSettings | None = None
    examiner: ModelSettings | None = None

    def make(self, folder: Path, progress: Progress | None = None) -> Report:
        """Write a release, or finish one."""
        with open_finished(self.source) as finished, Models() as models:
            _require_usable(finished, self.source.name)
            generator = _Generator(self, finished.records, models)
            job = Job(
                name="typos",
                kind="corrections",
                taxonomy="revico",
                recipe=generator.recipe(),
                count=self.per_photo * len(finished.records),
                make=generator.sample,
                steps=generator.steps(),
                description=_DESCRIPTION,
                threads=(os.cpu_count() or 1) + models.threads,
            )
            return run_job(job, folder, progress)


class _Generator:
    def __init__(self, plan: Typos, records: Sequence[Record], models: Models) -> None:
        self._plan, self._records, self._types = plan, records, _types(plan.types)
        self._chinese = faces("zh", plan.fonts)
        latin = faces("en", plan.fonts) if plan.fonts else map(bundled_face, _SIGN_FONTS)
        self._faces = [*latin, *self._chinese]
        tokens = (token for record in records for token in self._list_tokens(record))
        if not self._chinese and not all(token.text.isascii() for token in tokens):
            raise InputError(f"{NO_CHINESE_FONT} Or choose English errors alone, with --type.")
        self._writer, self._text_only = models.open(plan.writer), models.open(plan.text_only)
        self._editor, self._examiner = models.open_editor(plan.editor), models.open(plan.examiner)

    def recipe(self) -> dict[str, Any]:
        plan, gold = self._plan, [(r.picture.name, r.answer) for r in self._records]
        return {
            "seed": plan.seed,
            "source_gold_sha256": hashlib.sha256(json.dumps(gold).encode()).hexdigest(),
            "per_photo": plan.per_photo,
            "types": self._types,
            "clean": plan.clean,
            "fonts": [Path(face.path).name for face in self._faces],
            **{
                n: model_id(getattr(plan, n)) for n in ("writer", "text_only", "editor", "examiner")
            },
        }

    def steps(self) -> dict[str, str]:
        steps = {
            "unusable": (True, "Source: the photo is withheld, or has no plain word to change."),
            "generate": (True, "Generate: no error of a chosen type was proposed."),
            "text_only": (self._text_only, "Generate: it was corrected without the picture."),
            "edit": (True, "Edit: the region could not be redrawn, or did not change."),
            "examine": (self._examiner, "Examine: the picture did not show just that error."),
        }
        return {step: reason for step, (is_run, reason) in steps.items() if is_run}

    def sample(self, number: int) -> Sample:
        record = self._records[number // self._plan.per_photo]
        random = Random(f"{self._plan.seed} {number}")
        if not (tokens := self._list_tokens(record)):
            raise DroppedError("unusable")
        stored, regions = _photo(record), record.answer["regions"]
        texts = [region["text"] for region in regions]
        is_clean = random.random() < self._plan.clean
        mistake = None if is_clean else self._generate(stored, texts, tokens, random)
        token = mistake.token if mistake else random.choice(tokens)
        language = "en" if token.text.isascii() else "zh"
        old, box = texts[token.region], _round_outwards(regions[token.region]["box"])
        prior, parts, pairs = "No word in the picture is misspelt.", [], []
        if mistake:
            wrong, correct = mistake.wrong, token.text
            texts[token.region] = token.replace_in(old, wrong)
            prior = f"The picture says “{wrong}” where it should say “{correct}”."
            parts.append({"wrong": wrong, "correct": correct, "type": mistake.type, "box": box})
            pairs.append((wrong, correct))
            prompt = PROMPTS["ocr-llm"][language].substitute(text="\n".join(texts))
            if self._text_only and comparison_keys(pairs) <= _ask_for_pairs(
                self._text_only, prompt, None
            ):
                raise DroppedError("text_only")

        new = texts[token.region]
        png = to_png(image := self._edit(stored, box, old, new))
        if self._examiner and not _passes_examination(
            self._examiner, image, png, box, new, pairs, language
        ):
            raise DroppedError("examine")
        item = {
            "width": stored.width,
            "height": stored.height,
            "language": language if record.language == UNDETERMINED else record.language,
            **record.rights,
            "answer": {"pairs": parts},
            "synthesis": {"prior": prior, "source_sha256": stored.sha256, "edited": box},
        }
        return Sample(png, item)

    def _list_tokens(self, record: Record) -> list[Token]:
        """List the editable tokens.

        A labelled region is skipped, since an edit loses its effect.
        """
        return [
            token
            for number, region in enumerate(record.answer["regions"] if record.picture.read else ())
            if not region.get("labels") and _is_plain(region)
            for token in find_tokens(number, region["text"])
            if any(type_ in self._types for type_ in token.types)
        ]

    def _generate(
        self, photo: PreparedImage, texts: list[str], tokens: list[Token], random: Random
    ) -> Mistake:
        types = random.sample(self._types, len(self._types))
        if self._writer:
            offered = [texts[region] for region in sorted({token.region for token in tokens})]
            mistake = propose_by_model(self._writer, photo.content, offered, tokens, types)
        else:
            mistake = propose_by_rule(tokens, types, next(iter(self._chinese), None), random)
        if mistake is None:
            raise DroppedError("generate")
        return mistake

    def _edit(self, stored: PreparedImage, box: Rectangle, old: str, new: str) -> Image.Image:
        photo = Image.open(BytesIO(stored.content)).convert("RGB")
        if self._editor:
            image = edit_with_model(photo, box, old, new, self._editor)
        else:
            usable = [face for face in self._faces if face.covers(old + new)]
            image = redraw_text(photo, box, old, new, usable)
        if image is None:
            raise DroppedError("edit")
        return image


def _passes_examination(
    examiner: Backend,
    image: Image.Image,
    png: bytes,
    box: Rectangle,
    text: str,
    pairs: list[TextPair],
    language: str,
) -> bool:
    """Check that a model finds exactly this error, or that OCR reads it as written."""
    if not examiner.settings.is_ocr:
        return _ask_for_pairs(
            examiner, PROMPTS["direct"][language].substitute(), png
        ) == comparison_keys(pairs)
    reading = fold(read(examiner, "", close_up(image, box)))
    return bare(text) in bare(reading) and all(
        contains_words(reading, fold(wrong)) for wrong, _ in pairs
    )


def _ask_for_pairs(model: Backend, prompt: str, png: bytes | None) -> set[TextPair]:
    if (pairs := parse_pairs(read(model, prompt, png))) is None:
        raise CallFailedError(Message("The model's reply holds no list of errors."))
    return comparison_keys(pairs)


def _require_usable(source: Finished, name: str) -> None:
    if source.kind.field != "regions" or source.of_rows:
        cause = "Typos need known text with its boxes: a release of the kind “regions”."
        raise InputError(Problem(name, cause))
    missing = [
        Problem(record.where, "Its image is not in the release.")
        for record in source.records
        if not (record.picture.read or record.picture.withheld_sha256)
    ]
    if source.problems or missing:
        raise InputError(*source.problems, *missing)


def _is_plain(region: dict[str, Any]) -> bool:
    left, top, right, bottom = region["box"]
    width, height = right - left, bottom - top
    is_line = len(region["text"]) <= _MAX_LENGTH and "\n" not in region["text"]
    return bool(
        is_line and min(width, height) >= _MIN_HEIGHT and width <= _MAX_ASPECT_RATIO * height
    )


def _photo(record: Record) -> PreparedImage:
    assert record.picture.read
    try:
        stored = prepare(record.picture.read())
        if record.picture.size not in (None, (stored.width, stored.height)):
            raise InputError("Its image is not of the size that its boxes were drawn on.")
        for region in record.answer["regions"]:
            require_inside(region["box"], (stored.width, stored.height))
    except InputError as error:
        raise error.at(record.where) from None
    return stored


def _round_outwards(box: Sequence[float]) -> Rectangle:
    return floor(box[0]), floor(box[1]), ceil(box[2]), ceil(box[3])


def _types(typed: Sequence[str]) -> list[str]:
    known = [*ENGLISH, *CHINESE]
    with suppress(InputError):
        if (chosen := set(map(preset("revico").resolve, typed))) <= set(known):
            return [type_ for type_ in known if type_ in chosen or not chosen]
    raise InputError(f"Choose each type of error from: {', '.join(known)}.")
