"""The `Strategy` base class, and the model calls (cases) that a strategy produces."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import Template
from typing import Any, ClassVar, Self

from twinread.backends import (
    Backend,
    BlockedError,
    CallFailedError,
    Frame,
    ModelSettings,
    NoAnswerError,
    Picture,
    Reply,
    cut_off_message,
)
from twinread.errors import InputError, Message
from twinread.formats.benchmark import Benchmark
from twinread.formats.predictions import Prediction
from twinread.kinds.scorers import Item, Scorer
from twinread.languages import base_language
from twinread.scoring import convert_reply
from twinread.strategies._prompts import PROMPTS


@dataclass(frozen=True, slots=True)
class Case:
    """One call to a model. It contains no gold, except an oracle's text in its prompt."""

    id: str
    """The prediction's id: an item's or a question's."""
    item_id: str
    prompt: str
    """An OCR engine takes no prompt, so it gets "", `OCR_WORDS` or `OCR_LINES`."""
    needs_image: bool
    frame: Frame
    inputs: tuple[object, ...]
    """Everything that can change the reply, except the limit on its length."""
    max_tokens: int | None

    @property
    def fingerprint(self) -> str:
        """Return a SHA-256. Cases that share one, in any release, can share a reply."""
        return self.fingerprint_with_limit(self.max_tokens)

    def fingerprint_with_limit(self, max_tokens: int | None) -> str:
        # Stored replies are looked up by this, so any change repeats every model call.
        facts = [*self.inputs[:4], max_tokens, *self.inputs[4:]]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    @classmethod
    def of(
        cls,
        id_: str,
        item: Item,
        prompt: str,
        settings: ModelSettings,
        image_hash: str,
        *,
        needs_image: bool = True,
        weights: str = "",
    ) -> Self:
        frame = Frame.for_image(item.size, settings)
        is_smaller = frame.size != Frame.within(item.size, frame.convention, settings.max_side).size
        optional = {
            "size": frame.size if needs_image and is_smaller else None,
            "temperature": settings.temperature and float(settings.temperature),
            "extra_body": settings.extra_body,
            "weights": weights,
        }
        inputs = (
            image_hash,
            prompt,
            settings.url.rstrip("/"),
            settings.model,
            settings.max_side if needs_image else None,
            *([name, value] for name, value in optional.items() if value),
        )
        max_tokens = None if settings.is_ocr else settings.max_tokens
        return cls(id_, item.id, prompt, needs_image, frame, inputs, max_tokens)


class Strategy:
    name: ClassVar[str]
    title: ClassVar[str]
    scorer: ClassVar[type[Scorer[Any]]]
    """The scorer for its predictions. The strategy fits the kinds that list this scorer."""
    needs_text: ClassVar[bool] = False
    """Whether the model is given the image's text in place of the image."""
    suits_ocr: ClassVar[bool] = False
    """Whether an OCR engine, which follows no prompt, can run it."""

    @property
    def templates(self) -> dict[str, str]:
        """Return the prompt in each language, with `$name` for each field that a case fills in."""
        return {language: prompt.template for language, prompt in PROMPTS[self.name].items()}

    def templates_for(self, benchmark: Benchmark) -> dict[str, str]:
        """Return `templates`, with whatever this benchmark's protocol adds to them."""
        return self.templates

    def ocr_task(self, benchmark: Benchmark) -> str:
        """Return what an OCR engine is asked for in place of a prompt."""
        return ""

    def fits(self, benchmark: Benchmark) -> bool:
        return self.scorer in benchmark.kind.scorers

    def cases(
        self,
        benchmark: Benchmark,
        settings: ModelSettings,
        image_hashes: Mapping[str, str],
        texts: Mapping[str, str] | None = None,
        weights: str = "",
    ) -> Iterator[Case]:
        """Yield the cases, item by item. Both mappings are keyed by the item's id.

        Where the strategy `needs_text`, an item that `texts` lacks has no case yet. `weights`
        is a local model's `Backend.fingerprint`.
        """
        texts = texts or {}
        templates = {tag: Template(text) for tag, text in self.templates_for(benchmark).items()}
        ocr_task = self.ocr_task(benchmark)
        for item in benchmark.items:
            if self.needs_text and item.id not in texts:
                continue
            shared = {
                "box_format": Frame.for_image(item.size, settings).box_format,
                "text": texts.get(item.id, ""),
            }
            template = templates[prompt_language(item)]
            for id_, fields in self._fields(item, benchmark).items():
                prompt = ocr_task if settings.is_ocr else template.substitute(shared, **fields)
                yield Case.of(
                    id_,
                    item,
                    prompt,
                    settings,
                    image_hashes[item.id],
                    needs_image=not self.needs_text,
                    weights=weights,
                )

    def prediction(self, case: Case, reply: str) -> Prediction:
        """Convert a raw reply to a prediction for `twinread.scoring`, keeping the reply."""
        return convert_reply(self.scorer.name, Prediction(case.id, reply=reply), case.frame)

    def _fields(self, item: Item, benchmark: Benchmark) -> Mapping[str, Mapping[str, str]]:
        """Map the id of each of an item's cases to the fields of its prompt."""
        return {item.id: {}}


class IncompleteError(CallFailedError):
    """The server works, but cut off or blocked this reply. `reply` is as far as it got."""

    def __init__(self, cause: Message, reply: Reply | None = None) -> None:
        super().__init__(cause)
        self.reply = reply


def ask(backend: Backend, case: Case, image: Picture | bytes | None = None) -> Reply:
    """Return the model's complete reply to one case. A refusal is one, and scores as unparsed.

    Raises ModelUnavailableError or CallFailedError, and InputError for a bad image.
    """
    if case.needs_image and image is None:
        raise InputError(Message("“%(id)s” cannot be asked without its image.", id=case.id))
    try:
        reply = backend.ask(case.prompt, image if case.needs_image else None)
    except BlockedError as error:
        raise IncompleteError(error.cause) from None
    except NoAnswerError as error:
        reply = error.reply
    if reply.cut_off:
        raise IncompleteError(cut_off_message(backend.settings), reply)
    return reply


def prompt_language(item: Item) -> str:
    return "zh" if base_language(item.language) == "zh" else "en"
