"""The source of an image's text for `ocr-llm`: the gold, or another model's transcription."""

from collections.abc import Iterator, Mapping

from twinread.backends import ModelSettings
from twinread.errors import InputError, Message
from twinread.formats.benchmark import Benchmark
from twinread.kinds.regions.spotting import parse_readings
from twinread.replies import answer_text
from twinread.strategies._base import Case, prompt_language
from twinread.strategies._prompts import PROMPTS


def oracle_texts(benchmark: Benchmark) -> dict[str, str]:
    """Map each item's id to its gold's `text`. Raises InputError unless all have one."""
    texts = {item.id: item.answer.get("text", "").strip() for item in benchmark.items}
    # Skipping these would score the oracle on easier images than the other runs.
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
    benchmark: Benchmark, reader: ModelSettings, image_hashes: Mapping[str, str], weights: str = ""
) -> Iterator[Case]:
    """Yield, for each item, a case in which RapidOCR or a model reads all its text."""
    for item in benchmark.items:
        prompt = (
            "" if reader.is_ocr else PROMPTS["transcription"][prompt_language(item)].substitute()
        )
        yield Case.of(item.id, item, prompt, reader, image_hashes[item.id], weights=weights)


def transcription(case: Case, reply: str) -> str:
    """Return the text in the raw reply to one of `transcription_cases`. It may be empty."""
    if case.prompt:
        return answer_text(reply)
    return "\n".join(reading.text for reading in parse_readings(reply) or ())
