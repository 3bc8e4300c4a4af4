"""Group relative policy optimisation (GRPO) with TRL, on Twinread's prompts and rewards."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from twinread.backends import ModelSettings
from twinread.backends._local import escape_special_tokens
from twinread.errors import InputError
from twinread.rewards import for_trl
from twinread.training._examples import REWARDS, Example
from twinread.training._settings import Recipe
from twinread.training._trainers import build_adapter, build_arguments, load_weights


def grpo_arguments(recipe: Recipe, folder: Path, devices: int, examples: int) -> Any:
    config = build_arguments(
        GRPOConfig,
        recipe,
        folder,
        devices,
        num_generations=recipe.rollouts,
        steps_per_generation=recipe.passes(devices)[1],
        max_completion_length=recipe.max_tokens,
        beta=recipe.kl,
        loss_type="grpo",  # TRL's default is DAPO's.
    )
    if examples < (needed := config.generation_batch_size // config.num_generations):
        raise InputError(f"One round of sampling takes {needed} prompts, and there are {examples}.")
    return config


def grpo_trainer(
    settings: ModelSettings, examples: Sequence[Example], recipe: Recipe, args: Any
) -> Any:
    processor, model = load_weights(settings.model, args, frozen=bool(recipe.lora))
    tokenizer = processor.tokenizer
    rewards = list(dict.fromkeys(REWARDS[example.task] for example in examples))

    def rows(batch: Mapping[str, Sequence[int]]) -> dict[str, list[Any]]:
        """Build a batch, decoding each image only now, and once for all of a prompt's rollouts."""
        chosen = [examples[index] for index in batch["index"]]
        images = {index: examples[index].image(settings) for index in set(batch["index"])}
        return {
            "prompt": [
                [{"role": "user", "content": escape_special_tokens(e.prompt, tokenizer)}]
                for e in chosen
            ],
            "image": [images[index] for index in batch["index"]],
            **{
                reward.__name__: [e.target if REWARDS[e.task] is reward else None for e in chosen]
                for reward in rewards
            },
        }

    return GRPOTrainer(
        model,
        reward_funcs=[for_trl(reward, reward.__name__) for reward in rewards],
        args=args,
        train_dataset=Dataset.from_dict({"index": range(len(examples))}).with_transform(rows),
        processing_class=processor,
        peft_config=build_adapter(model, recipe.lora),
    )
