"""The entry point for training, which checks all that it can before a model is loaded."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from twinread.backends import ModelSettings
from twinread.errors import InputError
from twinread.training._examples import Example, reading_examples, task_examples
from twinread.training._folder import Folder
from twinread.training._releases import Release, require_no_overlap
from twinread.training._settings import Recipe

_EXTRA = ("torch", "transformers", "accelerate", "peft", "trl")
_TIMEOUT_SECONDS = 3600


def train(
    recipe: Recipe,
    model: str,
    release: Path,
    out: Path,
    *,
    test_sets: Sequence[Path] = (),
    held_out: Path | None = None,
    judge: ModelSettings | None = None,
) -> dict[str, Any]:
    """Train `model`, a transformers id or folder, into `out`, and return its training.json.

    The same call resumes an unfinished training, and only returns the record of a finished one.
    `held_out` is measured before and after. OTSD's `judge` is by default the model itself.
    Raises InputError, also if the release shares an image with `test_sets` or `held_out`.
    """
    if Path(model).is_dir():
        model = str(Path(model).resolve())
    settings = ModelSettings(
        model=model,
        max_side=recipe.max_side,
        max_tokens=recipe.max_tokens,
        timeout=_TIMEOUT_SECONDS,
        device=recipe.device,
    )
    judge = judge or settings
    if judge.is_ocr:
        raise InputError("RapidOCR follows no prompt. Use a vision-language model.")

    def examples_in(source: Release) -> list[Example]:
        if recipe.method == "otsd":
            return reading_examples(source)
        return task_examples(source, recipe.tasks, settings)

    training = Release(release, for_training=True)
    for_testing = partial(Release, for_training=False)
    held_out_releases = [for_testing(held_out)] if held_out else []
    examples, held_out_examples = (
        examples_in(training),
        [e for other in held_out_releases for e in examples_in(other)],
    )
    require_no_overlap(training, [*map(for_testing, test_sets), *held_out_releases])

    plan = asdict(recipe) | {
        "learning_rate": recipe.peak_learning_rate,
        "model": model,
        "judge": judge.model if recipe.method == "otsd" else None,
        "release": _fingerprint(examples),
        "held_out": _fingerprint(held_out_examples) if held_out_examples else None,
    }
    del plan["save_every"], plan["device"]
    folder = Folder(out)
    record = folder.load_record(plan)
    if "steps" in record:
        return record

    if missing := [name for name in _EXTRA if not find_spec(name)]:
        raise InputError(
            f"Training needs the “train” extra, and {', '.join(missing)} cannot be found. "
            'In Twinread\'s folder, run: pip install ".[train]"'
        )
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Or TRL reports each training.
    from twinread.training._loop import run_training

    record["test_sets"] = [str(path) for path in test_sets]
    record["withheld"] = sum(not photo.file for photo in training.photos)
    run_training(recipe, settings, judge, examples, held_out_examples, folder, record)
    return record


def _fingerprint(examples: Sequence[Example]) -> str:
    digest = hashlib.sha256()
    for e in examples:
        digest.update(repr((e.photo.sha256, e.prompt, e.teacher_prompt, e.target)).encode())
    return digest.hexdigest()
