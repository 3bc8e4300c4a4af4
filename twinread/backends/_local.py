"""A transformers model in this process. No other back end imports torch."""

import gc
import re
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from PIL import Image

from twinread.backends._base import (
    Backend,
    ModelError,
    ModelUnavailableError,
    Reply,
    call_failed_error,
    shorten_for_message,
    timeout_error,
)
from twinread.backends._batching import Batcher, Call
from twinread.backends._devices import Device, NoGpuError, choose_device, describe, weights_type
from twinread.backends._pictures import Picture
from twinread.backends._settings import ModelSettings
from twinread.backends._weights import weights_fingerprint
from twinread.errors import Message
from twinread.replies import is_reasoning_mark
from twinread.text import replace_unstorable

# CUDA has an error class for this, but MPS and the CPU raise a plain RuntimeError.
_NO_MEMORY = re.compile(r"out of memory|can't allocate memory|not enough memory|ALLOC_FAILED")
_EXTRA = ("torch", "transformers", "huggingface_hub")

# One model is in memory at a time, and it runs one batch at a time.
_model_lock = threading.Lock()
_loaded: dict[tuple[str, str, str], tuple[Any, Any]] = {}


class LocalModel(Backend):
    """Answers concurrent calls in batches of up to `settings.concurrency`."""

    def __init__(self, settings: ModelSettings) -> None:
        super().__init__(settings)
        self._batcher = Batcher(self._generate_batch, settings.concurrency)

    @cached_property
    def device(self) -> str:
        """Describe where the model runs, without loading it. Raises ModelUnavailableError."""
        with _loading(self.settings.model):
            device = choose_device(self.settings.device)
            return describe(device, weights_type(device))

    @cached_property
    def fingerprint(self) -> str:
        """Identify the model's weights, without loading them. Raises ModelUnavailableError."""
        with _loading(self.settings.model):
            return weights_fingerprint(self.settings.model)

    @property
    def threads(self) -> int:
        """Return twice the batch size, so that one batch decodes its images while another runs."""
        return 2 * self.settings.concurrency

    def close(self) -> None:
        self._batcher.close()

    def loaded(self) -> tuple[Any, Any]:
        """Return the processor and model, reusing those in memory unless the files have changed."""
        if (key := (self.settings.model, self.device, self.fingerprint)) not in _loaded:
            if _loaded:
                unload()  # Free the previous model's weights before loading the next.
            _loaded[key] = load(self.settings.model, self.settings.device)
        return _loaded[key]

    def _generate(self, prompt: str, picture: Picture | None) -> Reply:
        return self._batcher.ask(Call(prompt, picture.decoded() if picture else None))

    def _generate_batch(self, calls: Sequence[Call]) -> list[Reply | ModelError]:
        max_seconds = self.settings.timeout * len(calls)
        sampling: dict[str, object] = {"do_sample": False}
        if self.settings.temperature:
            sampling = {"do_sample": True, "temperature": float(self.settings.temperature)}
        with _model_lock:
            processor, model = self.loaded()
            started = time.perf_counter()
            try:
                inputs = processor.apply_chat_template(
                    [_conversation(call, processor.tokenizer) for call in calls],
                    add_generation_prompt=True,
                    tokenize=True,
                    return_dict=True,
                    return_tensors="pt",
                    processor_kwargs={"padding": True, "padding_side": "left"},
                ).to(model.device, model.dtype)
                output = model.generate(
                    **inputs,
                    **sampling,
                    max_new_tokens=self.settings.max_tokens,
                    max_time=max_seconds,
                )
            except (RuntimeError, ValueError, IndexError) as error:
                raise (
                    MemoryError() if _NO_MEMORY.search(str(error)) else call_failed_error(error)
                ) from error
            seconds = time.perf_counter() - started

            end_tokens = model.generation_config.eos_token_id
            end_tokens = end_tokens if isinstance(end_tokens, list) else [end_tokens]
            mask = inputs["attention_mask"]
            outcomes: list[Reply | ModelError] = []
            for input_tokens, row in zip(
                mask.sum(1).tolist(), output[:, mask.shape[1] :].tolist(), strict=True
            ):
                # A reply that ends early is padded to the longest.
                end = next((i + 1 for i, token in enumerate(row) if token in end_tokens), None)
                reply = Reply(
                    raw=decode_reply(row[:end], processor.tokenizer),
                    cut_off=end is None,
                    input_tokens=input_tokens,
                    output_tokens=end or len(row),
                    seconds=seconds,
                )
                stopped = (
                    end is None and len(row) < self.settings.max_tokens and seconds > max_seconds
                )
                outcomes.append(timeout_error(self.settings) if stopped else reply)
            return outcomes


def decode_reply(tokens: Sequence[int], tokenizer: Any) -> str:
    """Return a reply's text, without special tokens except those that mark its reasoning."""
    dropped = {
        id_
        for id_, token in tokenizer.added_tokens_decoder.items()
        if token.special and not is_reasoning_mark(token.content)
    }
    return replace_unstorable(tokenizer.decode([id_ for id_ in tokens if id_ not in dropped]))


def escape_special_tokens(prompt: str, tokenizer: Any) -> str:
    """Break up special tokens, so that a sign which says <image> is treated as text."""
    for token in tokenizer.all_special_tokens:
        prompt = prompt.replace(token, f"{token[0]}\N{ZERO WIDTH SPACE}{token[1:]}")
    return prompt


def _conversation(call: Call, tokenizer: Any) -> list[dict[str, object]]:
    image = [{"type": "image", "image": call.image}] if call.image else []
    text = {"type": "text", "text": escape_special_tokens(call.prompt, tokenizer)}
    return [{"role": "user", "content": [*image, text]}]


def build_inputs(prompt: str, image: Image.Image, processor: Any, model: Any) -> Any:
    """Return the input tensors for one call, built as in a run."""
    return processor.apply_chat_template(
        [_conversation(Call(prompt, image), processor.tokenizer)],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    ).to(model.device, model.dtype)


def unload() -> None:
    _loaded.clear()
    gc.collect()


def load(name: str, device: Device = Device.AUTO, **options: object) -> tuple[Any, Any]:
    """Load a processor and its model. `options` can override `dtype` and `device_map`."""
    with _loading(name):
        chosen = choose_device(device)
        from transformers import AutoModelForImageTextToText, AutoProcessor

        # Given as a string, "cuda" means this process's own GPU when accelerate runs several.
        options = {"dtype": weights_type(chosen), "device_map": chosen.type} | options
        processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        return processor, AutoModelForImageTextToText.from_pretrained(
            name, trust_remote_code=False, **options
        )


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Turn any failure to find, place or load a model into a ModelUnavailableError."""
    try:
        yield
    except NoGpuError as error:
        raise ModelUnavailableError(error.cause) from None
    except Exception as error:  # The hub, the file formats and each model have errors of their own.
        if isinstance(error, ImportError) and error.name in _EXTRA:
            cause = Message(
                "A local model needs the “local” extra. In Twinread's folder, run: "
                'pip install ".[local]"'
            )
        else:
            cause = Message(
                "“%(model)s” cannot be loaded as a vision-language model: %(detail)s",
                model=name,
                detail=shorten_for_message(str(error)),
            )
        raise ModelUnavailableError(cause) from error
