"""Merging a LoRA adapter into its model without rounding the update away."""

from typing import Any

import torch
from peft.tuners.lora import LoraLayer

_BFLOAT16_STEP = 1 << 16
"""bfloat16 is the upper half of a float32's bits."""


def merge_adapter(model: Any, seed: int) -> Any:
    """Add the adapter to the weights in place, and return the plain model.

    A trained update is often smaller than half the gap between two bfloat16 numbers, so PEFT's
    merge, which rounds to the nearest, restores the old weight. Saving in float32 would only move
    that loss to whatever loads the model in bfloat16.
    """
    generator = torch.Generator(model.device).manual_seed(seed)
    with torch.no_grad():
        for layer in (module for module in model.modules() if isinstance(module, LoraLayer)):
            weight, name = layer.get_base_layer().weight, model.active_adapter
            update = layer.lora_B[name].weight.float() @ layer.lora_A[name].weight.float()
            merged = weight.float() + layer.scaling[name] * update
            is_bfloat16 = weight.dtype == torch.bfloat16
            weight.copy_(round_stochastically(merged, generator) if is_bfloat16 else merged)
    return model.unload()


def round_stochastically(values: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    """Round float32 up or down to bfloat16 at random, so that the expected result is exact."""
    bits = values.view(torch.int32)
    noise = torch.empty_like(bits).random_(_BFLOAT16_STEP, generator=generator)
    return ((bits + noise) & -_BFLOAT16_STEP).view(torch.float32).bfloat16()
