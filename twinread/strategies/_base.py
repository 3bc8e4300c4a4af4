"""What a strategy provides, and the calls that it comes down to."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import Template
from typing import Any, ClassVar, Self

from twinread.backends import Backend, Frame, ModelSettings, NoAnswerError, Picture, Reply
from twinread.errors import InputError, Message
from twinread.formats.benchmark import Benchmark
from twinread.formats.predictions import Prediction
from twinread.kinds.scorers import Item, Scorer
from twinread.languages import base_language
from twinread.strategies._prompts import PROMPTS


@dataclass(frozen=True, slots=True)
class Case:
    """One call to a model. It holds none of the gold, except an oracle's text in its prompt."""

    id: str
    """The prediction's: an item's id, or a question's."""
    item_id: str
    prompt: str
    """For an OCR engine, which takes no prompt: empty, or what it is to put boxes around."""
    needs_image: bool
    frame: Frame
    fingerprint: str
    """A SHA-256. Cases that share one, in any release, can share a reply."""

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
    ) -> Self:
        # Stored replies are found by this, so any change to it has every model asked again.
        facts = [
            image_hash,
            prompt,
            settings.url.rstrip("/"),
            settings.model,
            None if settings.is_ocr else settings.max_tokens,
            settings.max_side if needs_image else None,
        ]
        fingerprint = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
        return cls(
            id_, item.id, prompt, needs_image, Frame.for_image(item.size, settings), fingerprint
        )


class Strategy:
    name: ClassVar[str]
    title: ClassVar[str]
    scorer: ClassVar[type[Scorer[Any]]]
    """What scores its predictions. The strategy fits the kinds that list this scorer."""
    needs_text: ClassVar[bool] = False
    """Whether the model is given the image's text in place of the image."""
    suits_ocr: ClassVar[bool] = False
    """Whether an OCR engine, which follows no prompt, can take it."""

    @property
    def templates(self) -> dict[str, str]:
        """Its prompt in each language, with `$name` for what each case fills in."""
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
    ) -> Iterator[Case]:
        """An item's cases together. Both mappings go by the item's id.

        Where the strategy `needs_text`, an item that `texts` lacks has no case yet.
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
            template = templates[spoken(item)]
            for id_, fields in self._fields(item, benchmark).items():
                prompt = ocr_task if settings.is_ocr else template.substitute(shared, **fields)
                yield Case.of(
                    id_,
                    item,
                    prompt,
                    settings,
                    image_hashes[item.id],
                    needs_image=not self.needs_text,
                )

    def prediction(self, case: Case, reply: str) -> Prediction:
        """What `twinread.scoring` reads, from a raw reply, which it keeps unchanged."""
        return Prediction(case.id, reply=reply)

    def _fields(self, item: Item, benchmark: Benchmark) -> Mapping[str, Mapping[str, str]]:
        """For each of an item's cases, by its id, the prompt's own fields."""
        return {item.id: {}}


def ask(backend: Backend, case: Case, image: Picture | bytes | None = None) -> Reply:
    """Raises ModelUnavailableError or CallFailedError, and InputError for a bad image.

    A refusal or an empty reply is returned: it is the model's answer, and scores as unparsed.
    """
    if case.needs_image and image is None:
        raise InputError(Message("“%(id)s” cannot be asked without its image.", id=case.id))
    try:
        return backend.ask(case.prompt, image if case.needs_image else None)
    except NoAnswerError as error:
        return error.reply


def spoken(item: Item) -> str:
    """The language of an item's prompts."""
    return "zh" if base_language(item.language) == "zh" else "en"
