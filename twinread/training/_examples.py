"""Building training examples from a release's gold: prompts, each with its reward's target."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import Template
from typing import Any

from PIL import Image

from twinread import rewards
from twinread.backends import Frame, ModelSettings, Picture
from twinread.boxes import to_scale
from twinread.errors import InputError, Problem
from twinread.kinds.regions.reading_order import in_reading_order
from twinread.kinds.scorers import Item
from twinread.strategies import STRATEGIES
from twinread.strategies._base import prompt_language
from twinread.strategies._prompts import SKIP_UNREADABLE
from twinread.text import fold
from twinread.training._prompts import PROMPTS
from twinread.training._releases import Photo, Release

READING = "student"
"""The one task of OTSD."""


def any_answer(reply: str, answers: Sequence[str]) -> float:
    return max(rewards.answer_inclusion(reply, answer) for answer in answers)


REWARDS: Mapping[str, Callable[[str, Any], float]] = {
    "direct": rewards.multi_level,
    "background": rewards.multi_level,
    "text-to-box": rewards.text_to_box,
    "box-to-text": rewards.box_to_text,
    "spotting": rewards.spotting,
    "grounded": any_answer,
    READING: rewards.box_to_text,
}
_GROUNDED = ("text-to-box", "box-to-text", "spotting", "grounded")
_TASKS = {"corrections": ("direct", "background"), "regions": _GROUNDED}
_DEFAULT_TASKS = {"corrections": ("direct",), "regions": _GROUNDED}


@dataclass(frozen=True)
class Example:
    photo: Photo
    task: str
    prompt: str
    target: Any
    teacher_prompt: str = ""

    def image(self, settings: ModelSettings) -> Image.Image:
        """Return the image as a run would send it."""
        return Picture.of(self.photo.content(), settings).decoded()


def task_examples(release: Release, tasks: Sequence[str], settings: ModelSettings) -> list[Example]:
    """Build GRPO's examples. The default tasks are the paper's that the release has data for."""
    kind = release.benchmark.kind.name
    if kind not in _TASKS:
        raise _release_error(
            release, f"GRPO needs a release of corrections or regions, not of {kind}."
        )
    if unknown := [task for task in tasks if task not in _TASKS[kind]]:
        known = ", ".join(_TASKS[kind])
        raise _release_error(release, f"“{unknown[0]}” is not a task for {kind}. Use {known}.")
    chosen = list(dict.fromkeys(tasks or _DEFAULT_TASKS[kind]))
    if "spotting" in chosen and (release.benchmark.drops_disputes or release.benchmark.partial):
        if tasks:
            cause = "Its gold leaves some text out, which spotting would punish finding."
            raise _release_error(release, cause)
        chosen.remove("spotting")

    spotting = STRATEGIES["spotting"].templates_for(release.benchmark)
    prompts = PROMPTS | {"spotting": {tag: Template(text) for tag, text in spotting.items()}}
    examples = []
    for photo in filter(lambda photo: photo.file, release.photos):
        frame = Frame.for_image(photo.item.size, settings)
        for task in chosen:
            prompt = prompts[task][prompt_language(photo.item)]
            examples += [
                Example(photo, task, prompt.substitute(fields, box_format=frame.box_format), target)
                for fields, target in _cases(task, photo, frame)
            ]
    present = {example.task for example in examples}
    if lacking := [task for task in (tasks if present else chosen) if task not in present]:
        raise _release_error(release, f"No image has anything for {', '.join(lacking)}.")
    return examples


def reading_examples(release: Release) -> list[Example]:
    """Build OTSD's examples: one for each image with known text, its regions in reading order."""
    examples = []
    for photo in filter(lambda photo: photo.file, release.photos):
        answer, language = photo.item.answer, prompt_language(photo.item)
        regions = in_reading_order(_regions_with_boxes(photo.item))
        lines = [region["text"] for region in regions] or [answer.get("text", "")]
        if text := "\n".join(filter(str.strip, lines)):
            prior = photo.prior or _definitions(release, photo)
            student = PROMPTS[READING][language].substitute()
            teacher = PROMPTS["teacher"][language].substitute(prior=prior, text=text)
            note = f"\n{SKIP_UNREADABLE[language]}" * release.benchmark.has_ignored_regions
            examples.append(Example(photo, READING, student + note, text, teacher + note))
    if not examples:
        raise _release_error(release, "OTSD needs images whose gold has regions or a “text”.")
    return examples


def _cases(task: str, photo: Photo, frame: Frame) -> Iterator[tuple[dict[str, object], object]]:
    """Yield the fields of each prompt, and its target."""
    item, regions = photo.item, _regions_with_boxes(photo.item)
    match task:
        case "direct" | "background":
            yield {}, [(pair["wrong"], pair["correct"]) for pair in item.answer["pairs"]]
        case "spotting" if len(regions) == len(item.answer["regions"]):
            legible = [_scaled(region, item) | {"text": region["text"]} for region in regions]
            ignored = [_scaled(r, item) | {"ignored": True} for r in item.answer.get("ignored", ())]
            yield {}, legible + ignored
        case "grounded":
            for question in filter(lambda question: question.wording, item.questions):
                yield {"question": question.wording}, [question.answer, *question.also_accepted]
        case "box-to-text":
            for region in regions:
                if region["text"].strip():
                    yield {"box": frame.box_for_model(region["box"])}, region["text"]
        case "text-to-box":
            times = Counter(fold(region["text"]) for region in regions)
            for region in regions:
                if region["text"].strip() and times[fold(region["text"])] == 1:
                    yield {"text": region["text"]}, to_scale(region["box"], item.size)


def _scaled(region: Mapping[str, Any], item: Item) -> dict[str, Any]:
    """Return a region's box and any polygon on the scale of 0 to 1000."""
    scaled: dict[str, Any] = {"box": to_scale(region["box"], item.size)}
    if "polygon" in region:
        scaled["polygon"] = [to_scale(point * 2, item.size)[:2] for point in region["polygon"]]
    return scaled


def _regions_with_boxes(item: Item) -> list[Mapping[str, Any]]:
    """Return the item's regions, except those that only hold a boxless question's answer."""
    boxless = [(q.answer, q.box) for q in item.questions if q.boxless]
    return [r for r in item.answer.get("regions", ()) if (r["text"], r["box"]) not in boxless]


def _definitions(release: Release, photo: Photo) -> str:
    """Return the labels' definitions, which serve as the prior of a real photo."""
    known = release.benchmark.taxonomy.labels if release.benchmark.taxonomy else {}
    regions = photo.item.answer.get("regions", ())
    ids = dict.fromkeys(id_ for region in regions for id_ in region.get("labels", ()))
    return " ".join(
        known[id_].definition_in(prompt_language(photo.item)) for id_ in ids if id_ in known
    )


def _release_error(release: Release, cause: str) -> InputError:
    return InputError(Problem(release.path.name, cause))
