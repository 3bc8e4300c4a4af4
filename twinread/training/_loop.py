"""The training loop: from validated examples to a saved model."""

import gc
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers import TrainerState

from twinread.backends import ModelSettings
from twinread.backends._devices import describe
from twinread.errors import InputError
from twinread.training._examples import Example
from twinread.training._folder import Folder
from twinread.training._grpo import grpo_arguments, grpo_trainer
from twinread.training._inference import choose_views, measure_rewards
from twinread.training._merging import merge_adapter
from twinread.training._otsd import Lesson, OtsdTrainer, otsd_arguments
from twinread.training._processes import distribute, join_processes
from twinread.training._settings import Recipe


@contextmanager
def _memory_errors() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            "The GPU ran out of memory. Lower --max-side, --max-tokens or GRPO's --device-batch "
            "and --steps-per-generation, and do not use --lora 0."
        ) from error


@_memory_errors()
def run_training(
    recipe: Recipe,
    settings: ModelSettings,
    judge: ModelSettings,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    folder: Folder,
    record: dict[str, Any],
) -> None:
    """Train and save the model. `record` is updated and written after each resumable part."""
    state = join_processes(recipe)

    def save_progress(**facts: object) -> None:
        record.update(facts)
        state.wait_for_everyone()
        if state.is_main_process:
            folder.write(record)
        state.wait_for_everyone()

    def loss() -> dict[str, Any]:
        losses = list(distribute(trainer.held_out_losses, held_out_lessons)) if is_otsd else []
        return {"loss": fmean(losses), "losses": losses} if losses else {}

    is_otsd, devices = recipe.method == "otsd", state.num_processes
    if is_otsd:
        args = otsd_arguments(recipe, folder.checkpoints, devices)
    else:
        args = grpo_arguments(recipe, folder.checkpoints, devices, len(examples))
    device = describe(args.device, torch.bfloat16 if args.bf16 else torch.float32)
    if state.is_main_process:
        print(f"Training on {devices} × {device}.", file=sys.stderr)
    save_progress(device=device, prompts=Counter(example.task for example in examples))

    before = measure_rewards(settings, held_out) if held_out and "before" not in record else {}
    held_out_lessons: list[Lesson] = []
    if is_otsd:
        all_examples = [*examples, *held_out]
        lessons = list(
            map(Lesson, all_examples, choose_views(all_examples, judge, settings, folder))
        )
        lessons, held_out_lessons = lessons[: len(examples)], lessons[len(examples) :]
        save_progress(views=Counter(lesson.view for lesson in lessons))
        trainer: Any = OtsdTrainer(settings, lessons, recipe, args)
    else:
        trainer = grpo_trainer(settings, examples, recipe, args)
    if before:
        save_progress(before=before | loss())

    _train_or_resume(trainer, folder.last_checkpoint())
    after, progress = loss(), trainer.state
    _save(trainer, folder, recipe)
    state.wait_for_everyone()

    trainer.accelerator.free_memory()
    trainer = None
    gc.collect()
    if held_out:
        record["after"] = (
            measure_rewards(replace(settings, model=str(folder.path)), held_out) | after
        )
    save_progress(steps=progress.global_step, log=progress.log_history)


def _train_or_resume(trainer: Any, checkpoint: Path | None) -> None:
    reached = checkpoint and TrainerState.load_from_json(checkpoint / "trainer_state.json")
    if reached and reached.global_step >= reached.max_steps:  # `train` would take one step more.
        trainer._load_from_checkpoint(str(checkpoint))
        trainer.state = reached
    else:
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))


def _save(trainer: Any, folder: Folder, recipe: Recipe) -> None:
    """Save a plain model, which runs without PEFT. Each process holds the whole weights."""
    if trainer.is_world_process_zero():
        model = merge_adapter(trainer.model, recipe.seed) if recipe.lora else trainer.model
        model.save_pretrained(folder.path)
        trainer.processing_class.save_pretrained(folder.path)
