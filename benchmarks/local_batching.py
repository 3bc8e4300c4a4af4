"""Time a local model through Twinread, and through a plain loop of one image at a time.

    python -m benchmarks.local_batching [--model ID_OR_FOLDER] [--images 16] [--batch 8]

Both start from the same JPEG files and share one copy of the weights, after a call to warm up.
The model describes each image, so that replies are about as long as a grounded answer.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from typing import Any

from PIL import Image, ImageDraw

from tests.real_models.tiny import reply_of
from twinread.backends import ModelSettings, open_backend
from twinread.backends._local import LocalModel

SMALL_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPT = "Describe this image and its text in detail."
WORDS = ("OPEN", "BAKERY", "EXIT", "NO PARKING", "SALE")
COLOURS = ("red", "navy", "green")
SIZES = ((1280, 720), (640, 480), (1024, 768), (600, 800))


def photo(number: int) -> bytes:
    width, height = SIZES[number % len(SIZES)]
    image, file = Image.new("RGB", (width, height), COLOURS[number % len(COLOURS)]), BytesIO()
    word = WORDS[number % len(WORDS)]
    ImageDraw.Draw(image).text((width / 2, height / 2), word, anchor="mm", font_size=width / 8)
    image.save(file, "JPEG")
    return file.getvalue()


def one_at_a_time(processor: Any, model: Any, files: list[bytes], tokens: int) -> list[str]:
    replies = []
    for file in files:
        image = Image.open(BytesIO(file)).convert("RGB")
        content = [{"type": "image", "image": image}, {"type": "text", "text": PROMPT}]
        inputs = processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(model.device, model.dtype)
        output = model.generate(**inputs, do_sample=False, max_new_tokens=tokens)
        written = output[0, inputs["input_ids"].shape[1] :]
        replies.append(processor.decode(written, skip_special_tokens=True))
    return replies


def batched(settings: ModelSettings, files: list[bytes]) -> list[str]:
    with open_backend(settings) as backend, ThreadPoolExecutor(backend.threads) as pool:
        return list(pool.map(lambda file: reply_of(backend, PROMPT, file), files))


def compare(settings: ModelSettings, files: list[bytes]) -> float:
    """Print both timings, and return how many times faster the batches are."""
    with LocalModel(settings) as backend:
        processor, model = backend.loaded()
    if settings.model == SMALL_MODEL:  # Its 17 tiles an image are too many for a CPU.
        processor.image_processor.do_image_splitting = False
    one_at_a_time(processor, model, files[:1], 2)

    started = time.perf_counter()
    plain = one_at_a_time(processor, model, files, settings.max_tokens)
    halfway = time.perf_counter()
    ours = batched(settings, files)
    slow, quick = halfway - started, time.perf_counter() - halfway

    weights = f"{model.num_parameters():,} weights"
    print(f"{weights} on {backend.device}, up to {settings.max_tokens} tokens")
    print(f"one at a time: {slow / len(files):.2f} s an image")
    print(f"batches of {settings.concurrency}: {quick / len(files):.2f} s an image")
    print(f"ratio: {slow / quick:.2f}×")
    print(f"same reply: {sum(a == b for a, b in zip(plain, ours, strict=True))} of {len(files)}")
    return slow / quick


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default=SMALL_MODEL)
    parser.add_argument("--images", type=int, default=16)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--tokens", type=int, default=32)
    options = parser.parse_args()

    settings = ModelSettings(
        model=options.model, concurrency=options.batch, max_tokens=options.tokens, timeout=3600
    )
    compare(settings, [photo(number) for number in range(options.images)])


if __name__ == "__main__":
    main()
