"""The strategies, and which of them fit a benchmark and a model."""

from collections.abc import Mapping, Sequence

from twinread.backends import OCR_LINES, OCR_WORDS, ModelSettings
from twinread.errors import InputError, Message
from twinread.formats.benchmark import Benchmark
from twinread.kinds.corrections.scorer import CorrectionsScorer
from twinread.kinds.labels.scorer import LabelsScorer
from twinread.kinds.regions.questions import QuestionsScorer
from twinread.kinds.regions.spotting import SpottingScorer
from twinread.kinds.scorers import Item
from twinread.strategies._base import Strategy, prompt_language
from twinread.strategies._prompts import HOW_MANY_LABELS, SKIP_UNREADABLE, UNITS


class Direct(Strategy):
    name = "direct"
    title = Message("Direct correction")
    scorer = CorrectionsScorer


class Background(Strategy):
    name = "background"
    title = Message("Background first")
    scorer = CorrectionsScorer


class OcrLlm(Strategy):
    name = "ocr-llm"
    title = Message("OCR, then a language model")
    scorer = CorrectionsScorer
    needs_text = True


class Grounded(Strategy):
    name = "grounded"
    title = Message("Grounded questions")
    scorer = QuestionsScorer

    def fits(self, benchmark: Benchmark) -> bool:
        questions = [question for item in benchmark.items for question in item.questions]
        return bool(questions) and all(question.wording for question in questions)

    def _fields(self, item: Item, benchmark: Benchmark) -> Mapping[str, Mapping[str, str]]:
        return {question.id: {"question": question.wording} for question in item.questions}


class Spotting(Strategy):
    name = "spotting"
    title = Message("Spotting")
    scorer = SpottingScorer
    suits_ocr = True

    def templates_for(self, benchmark: Benchmark) -> dict[str, str]:
        # The same for every image, so that a prompt gives away nothing about its own gold.
        notes = [UNITS[benchmark.unit]] if benchmark.unit in UNITS else []
        notes += [SKIP_UNREADABLE] * benchmark.has_ignored_regions
        templates = {}
        for language, template in self.templates.items():
            space = " " if language == "en" else ""
            task, stop, rest = template.partition(". " if space else "。")
            templates[language] = task + stop + "".join(n[language] + space for n in notes) + rest
        return templates

    def ocr_task(self, benchmark: Benchmark) -> str:
        return OCR_WORDS if benchmark.unit == "word" else OCR_LINES


class Labels(Strategy):
    name = "labels"
    title = Message("Image labels")
    scorer = LabelsScorer

    def fits(self, benchmark: Benchmark) -> bool:
        return super().fits(benchmark) and benchmark.taxonomy is not None

    def _fields(self, item: Item, benchmark: Benchmark) -> Mapping[str, Mapping[str, str]]:
        assert benchmark.taxonomy
        language = prompt_language(item)
        # Retired labels are offered too, since the gold may hold them.
        lines = [
            f"- {id_} ({label.name_in(language)}) {label.definition_in(language)}".rstrip()
            for id_, label in benchmark.taxonomy.labels.items()
        ]
        how_many = HOW_MANY_LABELS[benchmark.taxonomy.multiple][language]
        return {item.id: {"labels": "\n".join(lines), "how_many": how_many}}


STRATEGIES: Mapping[str, Strategy] = {
    strategy.name: strategy
    for strategy in (Direct(), Background(), OcrLlm(), Grounded(), Spotting(), Labels())
}


def strategies_for(benchmark: Benchmark, settings: ModelSettings | None = None) -> list[Strategy]:
    """Return the strategies that fit the benchmark, and the model if given, the default first."""
    return [
        strategy
        for strategy in STRATEGIES.values()
        if strategy.fits(benchmark) and _suits(strategy, settings)
    ]


def choose_strategy(benchmark: Benchmark, settings: ModelSettings, name: str = "") -> Strategy:
    """Return the named strategy, or else the default. Raises InputError unless it fits."""
    return choose_among(strategies_for(benchmark), settings, name)


def choose_among(strategies: Sequence[Strategy], settings: ModelSettings, name: str) -> Strategy:
    """Do `choose_strategy`, given the strategies that fit the benchmark."""
    fitting = [strategy.name for strategy in strategies]
    if not fitting:
        raise InputError(Message("No strategy fits this benchmark."))
    if name and name not in fitting:
        raise InputError(
            Message(
                "“%(name)s” is not a strategy for this benchmark. Use %(names)s.",
                name=name,
                names=", ".join(fitting),
            )
        )
    for strategy in strategies:
        if name in ("", strategy.name) and _suits(strategy, settings):
            return strategy
    raise InputError(
        Message(
            "RapidOCR only finds and reads text. "
            "Run it with spotting, or as the source of the text for ocr-llm."
        )
    )


def _suits(strategy: Strategy, settings: ModelSettings | None) -> bool:
    return strategy.suits_ocr or not (settings and settings.is_ocr)
