"""Where `ocr-llm` gets an image's text: from the gold, or from a reader's reply."""

from collections.abc import Iterator, Mapping

from twinread.backends import ModelSettings
from twinread.errors import InputError, Message
from twinread.formats.benchmark import Benchmark
from twinread.kinds.regions.spotting import readings_in
from twinread.replies import answer_text
from twinread.strategies._base import Case, spoken
from twinread.strategies._prompts import PROMPTS


def oracle_texts(benchmark: Benchmark) -> dict[str, str]:
    """Each gold answer's `text`, by its item's id. Raises InputError unless all have one."""
    texts = {item.id: item.answer.get("text", "").strip() for item in benchmark.items}
    # Leaving these out would score the oracle on easier images than its rivals.
    if lacking := [id_ for id_, text in texts.items() if not text]:
        raise InputError(
            Message(
                "Images whose gold has no text for the oracle: %(count)s of %(total)s, such as "
                "“%(id)s”. Take the text from RapidOCR or from another model.",
                count=len(lacking),
                total=len(texts),
                id=lacking[0],
            )
        )
    return texts


def transcription_cases(
    benchmark: Benchmark, reader: ModelSettings, image_hashes: Mapping[str, str]
) -> Iterator[Case]:
    """For each item, the case that has RapidOCR or a model read all its text."""
    for item in benchmark.items:
        prompt = "" if reader.is_ocr else PROMPTS["transcription"][spoken(item)].substitute()
        yield Case.of(item.id, item, prompt, reader, image_hashes[item.id])


def transcription(case: Case, reply: str) -> str:
    """The text in the raw reply to one of `transcription_cases`. It may be empty."""
    if case.prompt:
        return answer_text(reply)
    return "\n".join(reading.text for reading in readings_in(reply) or ())
