"""A release as prompts and answers.

The prompts are those of runs, so that replies can be scored.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from twinread.backends import ModelSettings
from twinread.boxes import to_scale
from twinread.converters._facts import has_questions, read_taxonomy
from twinread.formats.benchmark import Benchmark
from twinread.formats.release import FrozenRelease, json_bytes
from twinread.kinds import kind_named
from twinread.kinds.scorers import Item, Question
from twinread.strategies import STRATEGIES, strategies_for

_ANY_MODEL = ModelSettings(model="any")


class Case(NamedTuple):
    id: str
    prompt: str
    answers: list[str]
    """A question's accepted texts, or else the image's gold as JSON. Empty if hidden."""
    labels: list[str]
    wording: str = ""
    bbox: list[int] | None = None
    """On the scale of 0 to 1000."""

    @property
    def answer(self) -> str:
        """Return the answers for a single cell. These tools read a list as “any of these”."""
        return json_bytes(self.answers).decode() if self.answers[1:] else "".join(self.answers)


def list_cases(release: FrozenRelease) -> Iterator[tuple[dict[str, Any], list[Case]]]:
    """Yield each item that has an image, with a case for each question, or one for the item."""
    kind, taxonomy = kind_named(release.facts["kind"]), read_taxonomy(release.facts)
    unit = release.facts["protocol"].get("unit", "any")
    has_ignored = bool(release.facts["counts"].get("ignored_regions"))
    with_questions = has_questions(release.facts)
    strategy = (
        STRATEGIES["grounded"]
        if with_questions
        else strategies_for(Benchmark(kind, [], taxonomy))[0]
    )
    for item in release.items():
        if not item["image"]:
            continue
        size, answer = (item["width"], item["height"]), item.get("answer", {kind.field: []})
        questions = [Question(q["id"], "", [], wording=q["question"]) for q in item["questions"]]
        case = Item(item["id"], answer, item["language"], size, questions)
        benchmark = Benchmark(kind, [case], taxonomy, unit=unit, has_ignored_regions=has_ignored)
        prompts = {c.id: c.prompt for c in strategy.cases(benchmark, _ANY_MODEL, {item["id"]: ""})}
        if with_questions:
            yield item, [_question_case(q, prompts[q["id"]], size) for q in item["questions"]]
        elif "answer" not in item:
            yield item, [Case(item["id"], prompts[item["id"]], [], [])]
        else:
            labels = sorted(
                {label for part in answer[kind.field] for label in kind.labels_of(part)}
            )
            fields = {key: answer[key] for key in (kind.field, "ignored") if key in answer}
            gold = json_bytes(fields).decode()
            yield item, [Case(item["id"], prompts[item["id"]], [gold], labels)]


def _question_case(question: dict[str, Any], prompt: str, size: tuple[int, int]) -> Case:
    if "answer" not in question:
        return Case(question["id"], prompt, [], [], question["question"])
    answers = [question["answer"], *question.get("also_accepted", ())]
    bbox = None if question.get("boxless") else _round_box(to_scale(question["box"], size))
    return Case(question["id"], prompt, answers, question["labels"], question["question"], bbox)


def _round_box(box: list[float]) -> list[int]:
    """Round a box to whole numbers, keeping it at least one unit wide and high."""
    left, top, right, bottom = map(round, box)
    left, top = min(left, 999), min(top, 999)
    return [left, top, max(right, left + 1), max(bottom, top + 1)]
