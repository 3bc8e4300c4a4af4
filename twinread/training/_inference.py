"""Calling a model outside the training loop. Each process handles its share of the images."""

import hashlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import fmean
from typing import Any, TypeVar

import torch
from accelerate import PartialState
from rich.console import Console
from rich.progress import track

from twinread.backends import Backend, ModelSettings, NoAnswerError, open_backend
from twinread.backends._local import unload
from twinread.training._examples import REWARDS, Example
from twinread.training._folder import Folder
from twinread.training._processes import distribute
from twinread.training._views import judge_view

_Result = TypeVar("_Result")


def measure_rewards(settings: ModelSettings, examples: Sequence[Example]) -> dict[str, Any]:
    """Return the mean reward, and each prompt's, for the replies that a run would get."""

    def score_reply(backend: Backend, example: Example) -> dict[str, Any]:
        try:
            reply = backend.ask(example.prompt, example.photo.content()).raw
        except NoAnswerError as error:
            reply = error.reply.raw
        reward = REWARDS[example.task](reply, example.target)
        return {"id": example.photo.item.id, "task": example.task, "reply": reply, "reward": reward}

    replies = _map_examples(settings, score_reply, examples, "Held-out replies")
    return {"reward": fmean(reply["reward"] for reply in replies), "replies": replies}


def choose_views(
    examples: Sequence[Example], judge: ModelSettings, student: ModelSettings, folder: Folder
) -> list[str]:
    """Return each example's view. Choices are cached, so the judge never sees an image twice."""
    cached = folder.views()

    def choose(backend: Backend, example: Example) -> str:
        facts = judge.url, judge.model, student.max_side, example.photo.sha256, example.target
        if (key := hashlib.sha256(repr(facts).encode()).hexdigest()) in cached:
            return cached[key]
        image, item = example.image(student), example.photo.item
        view = judge_view(backend, image, item, example.target, student.max_side)
        folder.save_view(key, view, PartialState().process_index)
        return view

    return _map_examples(judge, choose, examples, "Judging views")


def _map_examples(
    settings: ModelSettings,
    ask: Callable[[Backend, Example], _Result],
    examples: Sequence[Example],
    title: str,
) -> list[_Result]:
    console = Console(stderr=True)
    quiet = not (console.is_terminal and PartialState().is_main_process)

    try:
        with open_backend(settings) as backend, ThreadPoolExecutor(backend.threads) as pool:
            results = distribute(lambda own: list(pool.map(partial(ask, backend), own)), examples)
            return list(track(results, title, len(examples), console=console, disable=quiet))
    finally:
        unload()
        torch.cuda.empty_cache()
