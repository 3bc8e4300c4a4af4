"""What the two trainers share: the model, its adapter and the optimiser's settings."""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig

from twinread.backends._local import load
from twinread.errors import InputError, Problem
from twinread.training._settings import Recipe


def has_bfloat16() -> bool:
    return bool(torch.cuda.is_available() and torch.cuda.is_bf16_supported())


def load_weights(name: str, *, frozen: bool) -> tuple[Any, Any]:
    """Load a model. Trained weights use float32, since bfloat16 would round away a step of 1e-6."""
    dtype = torch.bfloat16 if frozen and has_bfloat16() else torch.float32
    return load(name, dtype=dtype, device_map=None)


def build_adapter(model: Any, rank: int) -> Any:
    """Return a LoRA config for the language model's linear layers, or None for a rank of 0."""
    inside = set(model.get_decoder().modules()) - {model.get_output_embeddings()}
    names = [n for n, m in model.named_modules() if m in inside and isinstance(m, torch.nn.Linear)]
    return LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=names) if rank else None


def build_arguments(
    config: Any, recipe: Recipe, folder: Path, devices: int, **specific: object
) -> Any:
    """Return an instance of `config`, which is `TrainingArguments` or a subclass."""
    on_cpu = not torch.accelerator.is_available()
    shared = {
        "output_dir": str(folder),
        "per_device_train_batch_size": recipe.device_batch,
        "gradient_accumulation_steps": recipe.passes(devices)[0],
        "max_steps": recipe.steps or -1,
        "num_train_epochs": recipe.epochs,
        "learning_rate": recipe.learning_rate,
        "lr_scheduler_type": "cosine",
        "warmup_steps": recipe.warmup,  # Below 1, it is a share of the steps.
        "weight_decay": recipe.weight_decay,
        "seed": recipe.seed,
        "data_seed": recipe.seed,  # Or the order follows whatever was last seeded.
        "use_cpu": on_cpu,
        "bf16": has_bfloat16(),
        "activation_checkpointing": not on_cpu,
        "dataloader_pin_memory": False,
        "remove_unused_columns": False,
        "save_steps": recipe.save_every,
        "save_total_limit": 2,
        "logging_steps": 1,
        "report_to": "none",
    }
    try:
        instance = config(**shared | specific | dict(recipe.trainer_options))
    except (TypeError, ValueError) as error:
        raise InputError(Problem("trainer_options", str(error))) from error
    if instance.n_gpu > 1:
        raise InputError(
            "Several GPUs are visible. Start with “accelerate launch --no_python twinread train …”"
            ", or choose one with CUDA_VISIBLE_DEVICES."
        )
    return instance
