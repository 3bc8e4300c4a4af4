"""Attention maps of a local model's reply, as in ReViCo's Figure 4.

Raw attention concentrates on a few patches whatever the prompt is. So, following Zhang et al.
(2025), a map is the attention under the prompt divided by the attention under a neutral prompt.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from twinread.backends import ModelSettings, Picture
from twinread.backends._local import build_inputs, decode_reply, load
from twinread.errors import InputError
from twinread.text import replace_unstorable

__all__ = ["Attention", "attend"]

_NEUTRAL = "Describe this image in general."
_DEPTHS = (22 / 28, 25 / 28)
"""ReViCo shows the 22nd and the 25th of 28 layers."""
_PANEL_SIDE, _CAPTION_HEIGHT = 768, 32


@dataclass(frozen=True)
class Attention:
    reply: str
    image: Image.Image
    maps: Mapping[int, NDArray[np.float32]]
    """For each layer, counted from 1, a value for each row and column of the image's tokens."""

    def overlay(self) -> Image.Image:
        """Return the image beside a heat map for each layer, from low (dark) to high (bright)."""
        scale = _PANEL_SIDE / max(self.image.size)
        width, height = (max(1, round(side * scale)) for side in self.image.size)
        image = self.image.resize((width, height), Image.Resampling.LANCZOS)
        sheet = Image.new("RGB", (width * (1 + len(self.maps)), height + _CAPTION_HEIGHT), "white")
        sheet.paste(image)
        for position, (layer, values) in enumerate(self.maps.items(), 1):
            spread = Image.fromarray((values - values.min()) / (np.ptp(values) or 1))
            heat = np.asarray(spread.resize(image.size, Image.Resampling.BILINEAR))
            colours = Image.fromarray(colormaps["inferno"](heat, bytes=True)).convert("RGB")
            sheet.paste(Image.blend(image, colours, 0.6), (position * width, 0))
            middle = (position + 0.5) * width, height + _CAPTION_HEIGHT / 2
            ImageDraw.Draw(sheet).text(middle, f"Layer {layer}", "black", anchor="mm", font_size=18)
        return sheet


def attend(
    settings: ModelSettings, image: bytes, prompt: str, layers: Sequence[int] = ()
) -> Attention:
    """Call a local model once, without sampling, and return its reply and attention maps.

    A map is the mean over the attention heads and the reply's tokens. Raises InputError for a bad
    image or layer, or for a model whose image tokens form no known grid.
    """
    if settings.url or settings.is_ocr:
        raise InputError("Attention needs a local transformers model.")
    picture = Picture.of(image, settings).decoded()
    processor, model = load(settings.model, settings.device)
    depth = model.config.get_text_config().num_hidden_layers
    layers = layers or [max(1, round(depth * share)) for share in _DEPTHS]
    if not all(1 <= layer <= depth for layer in layers):
        raise InputError(f"This model has layers 1 to {depth}.")
    if hasattr(processor.image_processor, "do_image_splitting"):
        processor.image_processor.do_image_splitting = False

    inputs, neutral = (
        build_inputs(replace_unstorable(p), picture, processor, model) for p in (prompt, _NEUTRAL)
    )
    grid = _token_grid(inputs, processor, model)
    reply, attention = _generate_with_attention(model, inputs, settings.max_tokens, layers)
    _, baseline = _generate_with_attention(model, neutral, 1, layers)
    relative = attention / np.maximum(baseline, np.finfo(np.float32).tiny)
    maps = {layer: values.reshape(grid) for layer, values in zip(layers, relative, strict=True)}
    return Attention(decode_reply(reply, processor.tokenizer), picture, maps)


def _token_grid(inputs: Any, processor: Any, model: Any) -> tuple[int, int]:
    if "image_grid_thw" in inputs:
        _, rows, columns = inputs["image_grid_thw"][0].tolist()
        merged = processor.image_processor.merge_size
        return rows // merged, columns // merged
    tokens = int((inputs["input_ids"] == model.config.image_token_id).sum())
    is_one_tile = inputs["pixel_values"].shape[:-3].numel() == 1
    if (
        not is_one_tile
        or getattr(processor.image_processor, "do_center_crop", False)
        or (isqrt(tokens) ** 2 != tokens)
    ):
        raise InputError("This model crops or tiles its images, so no attention map can be drawn.")
    return isqrt(tokens), isqrt(tokens)


def _generate_with_attention(
    model: Any, inputs: Any, max_tokens: int, layers: Sequence[int]
) -> tuple[list[int], NDArray[np.float32]]:
    """Return a reply's tokens, and each layer's attention on the image while generating it.

    The reply is run through the model again from the cache. Requesting attention from `generate`
    would keep it for the whole prompt, which grows with the square of the image's tokens.
    """
    import torch

    prompt_length = inputs["input_ids"].shape[1]
    output = model.generate(
        **inputs, do_sample=False, max_new_tokens=max_tokens, return_dict_in_generate=True
    )
    cache, reply_tokens = output.cache, output.sequences[:, prompt_length - 1 : -1]
    cache.crop(-reply_tokens.shape[1])
    implementation = model.config._attn_implementation
    model.set_attn_implementation("eager")
    with torch.no_grad():
        weights = model(reply_tokens, cache=cache, output_attentions=True).attentions
    model.set_attn_implementation(implementation)
    on_image = (inputs["input_ids"][0] == model.config.image_token_id).nonzero()[:, 0]
    means = [weights[layer - 1][0][..., on_image].float().mean((0, 1)) for layer in layers]
    return output.sequences[0, prompt_length:].tolist(), torch.stack(means).cpu().numpy()
