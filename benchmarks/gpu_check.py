"""Check batching and training on a GPU, with a Qwen3-VL of random weights.

    python -m benchmarks.gpu_check [--size 8b|2b|tiny] [--device gpu|cpu]

It needs the “train” extra, but no Django and no download. The 8b size writes about 36 GB to the
temporary folder. Random weights write replies of the full length, so memory is at its highest.
The exit status is 1 if a training step has no gradient or, on a GPU, a target is missed.
"""

import argparse
import gc
import os
import resource
import shutil
import sys
import time
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import torch

from benchmarks.local_batching import compare, photo
from tests.real_models.pictures import sign as draw_sign
from tests.real_models.tiny import save_qwen
from tests.twinread.training.releases import sign, write_release
from twinread.backends import ModelSettings
from twinread.backends._devices import Device, choose_device, describe, weights_type
from twinread.backends._local import unload
from twinread.errors import InputError
from twinread.training import PRESETS, Recipe, train

TARGET_RATIO, TARGET_GB = 4, 80
BATCH = 16
_QWEN = {
    "vocab_size": 151_936,
    "head_dim": 128,
    "num_key_value_heads": 8,
    "initializer_range": 0.02,
}


@dataclass(frozen=True)
class Size:
    text: dict[str, float]
    vision: dict[str, object]
    images: int = 4 * BATCH
    reply_tokens: int = 128
    training_side: int = Recipe.max_side
    training_tokens: int = Recipe.max_tokens


def _text(width: int, inner: int, layers: int, heads: int) -> dict[str, float]:
    names = "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"
    return _QWEN | dict(zip(names, (width, inner, layers, heads), strict=True))


def _vision(width: int, inner: int, layers: int, stacked: list[int]) -> dict[str, object]:
    shape = {"hidden_size": width, "intermediate_size": inner, "depth": layers}
    return shape | {"num_heads": 16, "deepstack_visual_indexes": stacked}


SIZES = {
    "8b": Size(_text(4096, 12288, 36, 32), _vision(1152, 4304, 27, [8, 16, 24])),
    "2b": Size(_text(2048, 6144, 28, 16), _vision(1024, 4096, 24, [5, 11, 17])),
    "tiny": Size({}, {}, images=BATCH, reply_tokens=4, training_side=128, training_tokens=8),
}


def peak_gb(device: torch.device) -> float:
    """Return the GPU's peak since the last call or, on the CPU, the process's peak so far."""
    if device.type == "cpu":
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    peak = torch.accelerator.max_memory_reserved() / 1e9
    gc.collect()
    torch.accelerator.empty_cache()
    torch.accelerator.reset_peak_memory_stats()
    return peak


def check_batching(model: Path, size: Size, device: torch.device, wanted: Device) -> bool:
    settings = ModelSettings(
        model=str(model),
        device=wanted,
        concurrency=BATCH,
        max_tokens=size.reply_tokens,
        timeout=3600,
    )
    ratio = compare(settings, [photo(number) for number in range(size.images)])
    unload()
    print(f"peak memory: {peak_gb(device):.1f} GB; target on a GPU: {TARGET_RATIO}×")
    return device.type == "cpu" or ratio >= TARGET_RATIO


def check_step(recipe: Recipe, model: Path, release: Path, device: torch.device) -> bool:
    out, started = release.with_name("out"), time.perf_counter()
    with redirect_stdout(sys.stderr):
        record = train(recipe, str(model), release, out)
    seconds, peak = time.perf_counter() - started, peak_gb(device)
    shutil.rmtree(out)
    gradient = record["log"][0]["grad_norm"]
    print(
        f"{recipe.method}: one step, with loading and saving, in {seconds:.1f} s; "
        f"gradient norm {gradient:.3g}; peak memory: {peak:.1f} GB"
    )
    return gradient > 0 and (device.type == "cpu" or peak <= TARGET_GB)


def run(size: Size, wanted: Device, folder: Path) -> bool:
    device, model = choose_device(wanted), folder / "model"
    dtype, side = weights_type(device), size.training_side
    print(f"torch {torch.__version__} on {describe(device, dtype)}")
    with device:
        processor = save_qwen(model, size.text, size.vision, max_pixels=side**2, dtype=dtype)
    peak_gb(device)
    signs = (
        sign(word, content=draw_sign(word, (side, side)), width=side, height=side)
        for word in ("bakery", "station")
    )
    release = write_release(folder / "release", *signs)
    # A step of two prompts fills one round of sampling. A larger one only repeats it.
    step = {"steps": 1, "batch": 2, "warmup": 0, "max_tokens": size.training_tokens}
    recipes = [
        replace(PRESETS["grpo", "armorocr"], **step, device=wanted, tasks=["box-to-text"]),
        replace(PRESETS["otsd", "armorocr"], **step, device=wanted),
    ]
    with patch("transformers.AutoProcessor.from_pretrained", return_value=processor):
        passed = [check_batching(model, size, device, wanted)]
        passed += [check_step(recipe, model, release, device) for recipe in recipes]
    return all(passed)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", choices=SIZES, default="8b")
    parser.add_argument("--device", choices=[Device.GPU, Device.CPU], default=Device.GPU)
    options = parser.parse_args(arguments)
    with TemporaryDirectory() as folder:
        try:
            passed = run(SIZES[options.size], Device(options.device), Path(folder))
        except InputError as error:
            print(error, file=sys.stderr)
            passed = False
    print("passed" if passed else "FAILED")
    return 0 if passed else 1


if __name__ == "__main__":
    os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")  # One process trains on one GPU.
    sys.exit(main())
