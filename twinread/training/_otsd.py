"""Observation-transferred self-distillation (OTSD): ArmorOCR's first stage."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import torch
from peft import get_peft_model
from transformers import GenerationConfig, Trainer, TrainingArguments, set_seed
from trl.models import unwrap_model_for_generation

from twinread.backends import ModelSettings
from twinread.backends._local import build_inputs
from twinread.training._examples import Example
from twinread.training._loss import distillation_loss
from twinread.training._settings import Recipe
from twinread.training._spans import Role, classify_tokens
from twinread.training._trainers import build_adapter, build_arguments, load_weights
from twinread.training._views import apply_view

# The processor's per-token inputs, each with its value for a token of the reply.
_PER_TOKEN = {"attention_mask": 1, "token_type_ids": 0, "mm_token_type_ids": 0}


@dataclass(frozen=True)
class Lesson:
    example: Example
    view: str


def otsd_arguments(recipe: Recipe, folder: Path, devices: int) -> Any:
    return build_arguments(
        TrainingArguments, recipe, folder, devices, ddp_find_unused_parameters=True
    )


class OtsdTrainer(Trainer):  # type: ignore[misc]
    """Trains on one reply per pass, as the paper does. The teacher is the initial model."""

    loss_is_scaled_for_ga = False

    def __init__(
        self, settings: ModelSettings, lessons: Sequence[Lesson], recipe: Recipe, args: Any
    ) -> None:
        set_seed(recipe.seed)
        processor, model = load_weights(settings.model, args, frozen=bool(recipe.lora))
        if adapter := build_adapter(model, recipe.lora):
            model = get_peft_model(model, adapter)
        super().__init__(
            model,
            args,
            data_collator=lambda batch: {"lesson": batch[0]},
            train_dataset=lessons,
            processing_class=processor,
        )
        self.settings, self.recipe = settings, recipe
        self.teacher = None  # With an adapter, the base model is the teacher.
        if not adapter:
            _, teacher = load_weights(settings.model, args, frozen=True)
            self.teacher = teacher.requires_grad_(False).eval()

    def compute_loss(self, model: Any, inputs: Any, *_: object, **__: object) -> torch.Tensor:
        return self.lesson_loss(model, inputs["lesson"], self.state.global_step + 1)

    def lesson_loss(self, model: Any, lesson: Lesson, step: int = 0) -> torch.Tensor:
        """Return a lesson's loss. The seed depends on the image and step, so resuming is exact."""
        example, processor = lesson.example, self.processing_class
        torch.manual_seed(crc32(f"{self.recipe.seed} {step} {example.photo.sha256}".encode()))
        image = example.image(self.settings)
        view = apply_view(image, example.photo.item, lesson.view, self.settings.max_side)
        student_inputs = build_inputs(example.prompt, image, processor, self.model)
        reply = self.sample(student_inputs)
        with self._teaching() as teacher:
            teacher_inputs = build_inputs(example.teacher_prompt, view, processor, teacher)
            teacher_logits = _logits(teacher, teacher_inputs, reply)
        return distillation_loss(
            _logits(model, student_inputs, reply),
            teacher_logits,
            self._roles(reply),
            beta=self.recipe.jsd_beta,
            sharpness=self.recipe.gate_sharpness,
        )

    def held_out_losses(self, lessons: Sequence[Lesson]) -> list[float]:
        self.model.eval()
        with torch.no_grad():
            return [self.lesson_loss(self.model, lesson).item() for lesson in lessons]

    def sample(self, inputs: Any) -> torch.Tensor:
        """Sample from the whole distribution (equation 6), ignoring the model's own settings."""
        choices = {
            "do_sample": True,
            "temperature": 1.0,
            "top_k": 0,
            "top_p": 1.0,
            "repetition_penalty": 1.0,
            "max_new_tokens": self.recipe.max_tokens,
            "suppress_tokens": [self.model.config.image_token_id],  # It would lack its pixels.
        }
        with (
            unwrap_model_for_generation(self.model_wrapped, self.accelerator) as model,
            torch.no_grad(),
        ):
            output = model.generate(**inputs, generation_config=GenerationConfig(**choices))
        return output[0, inputs["input_ids"].shape[1] :]

    @contextmanager
    def _teaching(self) -> Iterator[Any]:
        with torch.no_grad():
            if self.teacher is not None:
                yield self.teacher
            else:
                with self.model.disable_adapter():
                    yield self.model

    def _roles(self, reply: torch.Tensor) -> torch.Tensor:
        tokenizer, ids = self.processing_class.tokenizer, reply.tolist()
        special = set(tokenizer.all_special_ids)
        roles = classify_tokens([tokenizer.decode([id_]) for id_ in ids])
        final_roles = [
            Role.STRUCTURE if i in special else r for i, r in zip(ids, roles, strict=True)
        ]
        return torch.tensor(final_roles, device=reply.device)


def _logits(model: Any, prompt: Any, reply: torch.Tensor) -> torch.Tensor:
    """Return equation 7's logits: row i follows the prompt and the reply's first i tokens."""
    prefix = reply[None, :-1]
    tails = {"input_ids": prefix} | {k: torch.full_like(prefix, v) for k, v in _PER_TOKEN.items()}
    inputs = {k: torch.cat([v, tails[k]], 1) if k in tails else v for k, v in prompt.items()}
    return model(**inputs, use_cache=False, logits_to_keep=len(reply)).logits[0, -len(reply) :]
