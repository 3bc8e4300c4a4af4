"""What the two trainers share: the model, its adapter and the optimiser's settings."""

from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig

from twinread.backends._devices import Device, choose_device
from twinread.backends._local import load
from twinread.errors import InputError, Problem
from twinread.training._processes import TIMEOUT_SECONDS, require_whole_weights
from twinread.training._settings import Recipe


def load_weights(name: str, args: Any, *, frozen: bool) -> tuple[Any, Any]:
    """Load a model onto this process's device.

    Trained weights use float32, since bfloat16 would round away a step of 1e-6. Under DeepSpeed the
    trainer leaves a model on the CPU until training starts, but it is evaluated before that.
    """
    dtype = torch.bfloat16 if frozen and args.bf16 else torch.float32
    processor, model = load(name, Device.CPU, dtype=dtype, device_map=None)
    return processor, model.to(args.device)


def build_adapter(model: Any, rank: int) -> Any:
    """Return a LoRA config for the language model's linear layers, or None for a rank of 0."""
    inside = set(model.get_decoder().modules()) - {model.get_output_embeddings()}
    names = [n for n, m in model.named_modules() if m in inside and isinstance(m, torch.nn.Linear)]
    return LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=names) if rank else None


def build_arguments(
    config: Any, recipe: Recipe, folder: Path, devices: int, **specific: object
) -> Any:
    """Return an instance of `config`, which is `TrainingArguments` or a subclass."""
    device = choose_device(recipe.device)
    on_cpu = device.type == "cpu"
    shared = {
        "output_dir": str(folder),
        "per_device_train_batch_size": recipe.device_batch,
        "gradient_accumulation_steps": recipe.passes(devices)[0],
        "max_steps": recipe.steps or -1,
        "num_train_epochs": recipe.epochs,
        "learning_rate": recipe.peak_learning_rate,
        "lr_scheduler_type": "cosine",
        "warmup_steps": recipe.warmup,  # Below 1, it is a share of the steps.
        "weight_decay": recipe.weight_decay,
        "seed": recipe.seed,
        "data_seed": recipe.seed,  # Or the order follows whatever was last seeded.
        "use_cpu": on_cpu,
        "bf16": device.type == "cuda" and torch.cuda.is_bf16_supported(),
        "ddp_timeout": TIMEOUT_SECONDS,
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
    require_whole_weights(instance)
    if instance.n_gpu > 1:
        raise InputError(
            "Several GPUs are visible. Start with “accelerate launch --no_python twinread train …”"
            ", or choose one with CUDA_VISIBLE_DEVICES."
        )
    return instance
