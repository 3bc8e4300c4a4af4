"""The settings of a training, and the papers' presets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from twinread.backends._devices import Device
from twinread.errors import InputError, Problem

_RANGES = {
    "batch": (1, 10**6),
    "device_batch": (1, 10**4),
    "rollouts": (1, 10**3),
    "steps_per_generation": (1, 10**3),
    "steps": (0, 10**9),
    "epochs": (0.001, 10**4),
    "learning_rate": (1e-12, 1),
    "weight_decay": (0, 1),
    "warmup": (0, 0.999),
    "kl": (0, 100),
    "jsd_beta": (0.001, 0.999),
    "gate_sharpness": (0, 1000),
    "max_tokens": (1, 100_000),
    "max_side": (64, 8192),
    "lora": (0, 1024),
    "save_every": (1, 10**9),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A training's settings. Invalid ones raise InputError, with the field's name as `where`."""

    method: Literal["grpo", "otsd"]
    tasks: Sequence[str] = ()
    """For GRPO. The default is the tasks that the papers use for the release's kind."""
    batch: int
    """Prompts in an optimiser step, over all devices."""
    device_batch: int = 1
    """Replies in one forward pass on one device."""
    rollouts: int = 1
    steps_per_generation: int = 1
    """Forward passes that one round of sampling feeds."""
    steps: int = 0
    """If it is 0, `epochs` sets the length."""
    epochs: float = 1
    learning_rate: float | None = None
    """The default is the papers' 1e-6 for all weights, and 1e-5 for an adapter."""
    weight_decay: float = 0
    warmup: float = 0.03
    kl: float = 0
    jsd_beta: float = 0.5
    gate_sharpness: float = 1
    max_tokens: int = 1024
    max_side: int = 2048
    lora: int = 32
    """The adapter's rank. With 0, every weight is trained, which takes 18 to 20 bytes each."""
    device: Device = Device.AUTO
    save_every: int = 50
    seed: int = 0
    trainer_options: Mapping[str, object] = field(default_factory=dict)
    """Further fields of TRL's `GRPOConfig`, or for OTSD of transformers' `TrainingArguments`."""

    def __post_init__(self) -> None:
        by_method = {
            "grpo": {"rollouts": (2, 10**3)},
            "otsd": {"rollouts": (1, 1), "device_batch": (1, 1)},
        }
        if problems := [
            Problem(name, f"Give a number from {minimum} to {maximum}.")
            for name, (minimum, maximum) in (_RANGES | by_method[self.method]).items()
            if (value := getattr(self, name)) is not None and not minimum <= value <= maximum
        ]:
            raise InputError(*problems)

    @property
    def peak_learning_rate(self) -> float:
        return self.learning_rate or (1e-5 if self.lora else 1e-6)

    def passes(self, devices: int) -> tuple[int, int]:
        """Return the forward passes per optimiser step, and per round of sampling."""
        replies, at_once = self.batch * self.rollouts, self.device_batch * devices
        if replies % at_once:
            raise InputError(
                f"A step has {replies} replies ({self.batch} prompts × {self.rollouts}), which do "
                f"not divide into passes of {at_once} ({devices} devices × {self.device_batch}). "
                "Change the batch."
            )
        whole_groups = math.lcm(self.rollouts, at_once) // at_once
        return replies // at_once, math.lcm(self.steps_per_generation, whole_groups)


PRESETS: Mapping[tuple[str, str], Recipe] = {
    # ReViCo's Table 8.
    ("grpo", "revico"): Recipe(
        method="grpo", batch=512, rollouts=6, device_batch=4, steps=100, kl=0.01
    ),
    # ArmorOCR's Table 8: 112 devices × 4 replies, then 16 devices × 2 passes.
    ("grpo", "armorocr"): Recipe(
        method="grpo",
        batch=56,
        rollouts=8,
        device_batch=4,
        steps_per_generation=4,
        epochs=3,
        weight_decay=0.05,
        kl=0.04,
    ),
    ("otsd", "armorocr"): Recipe(method="otsd", batch=32, epochs=2, weight_decay=0.05),
}
"""Keyed by method and paper. Unlike the papers, they train an adapter, to fit one 80 GB GPU."""
