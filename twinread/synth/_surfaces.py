"""Effects on the image around a text. Each returns the image, and a description (the prior)."""

from io import BytesIO
from math import ceil

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from twinread.synth._letters import Style, pixel_axes, to_mask


def overlaid(patch: Image.Image, style: Style, colour: str) -> tuple[Image.Image, str]:
    random, gap = style.random, max(6, style.stroke * 1.7)
    x, y = pixel_axes(patch)
    centre = random.uniform(0, patch.width), random.uniform(0, patch.height)
    share = style.between(0.12, 0.36)
    match name := random.choice(["stripes", "a mesh", "rings", "dots", "scribbles"]):
        case "stripes":
            distance = abs((x * random.choice([-0.7, 0.7]) + y * 0.7) % gap - gap / 2)
        case "a mesh":
            distance = np.minimum(*(abs((x + y * s) * 0.55 % gap - gap / 2) for s in (-1, 1))) * 2
        case "rings":
            distance = abs(np.hypot(x - centre[0], y - centre[1]) % gap - gap / 2)
        case "dots":
            distance = np.hypot((x + y // gap * gap / 2) % gap - gap / 2, y % gap - gap / 2) * 0.56
        case _:
            distance = _scribbles(patch, style) * gap
    patch.paste(colour, mask=to_mask(share * gap / 2 - distance + 0.5))
    return patch, f"The text is crossed by {name} of its own colour."


def badly_captured(patch: Image.Image, style: Style, colour: str) -> tuple[Image.Image, str]:
    random = style.random
    reach, slope = style.stroke * style.between(0.25, 1.05), random.uniform(-0.6, 0.6)
    rim, steps = ceil(reach), np.linspace(-reach, reach, 9)
    sharp = np.pad(np.asarray(patch), [(rim, rim), (rim, rim), (0, 0)], "edge")
    pixels = np.zeros((patch.height, patch.width, 3), np.float32)
    for step in steps:
        pixels += sharp[rim - round(step * slope) :, rim - round(step) :][
            : patch.height, : patch.width
        ]
    pixels /= len(steps)
    x, y = pixel_axes(patch)
    middle = np.sin(np.pi * (x + 0.5) / patch.width) * np.sin(np.pi * (y + 0.5) / patch.height)
    middle = (2 * middle).clip(0, 1)[..., None]  # Light has no sharp edge.
    match light := random.choice(["a glare lies on it", "it is underexposed", "it is overexposed"]):
        case "it is underexposed":
            pixels *= 1 - middle * style.between(0.3, 0.58)
        case "it is overexposed":
            pixels += (255 - pixels) * middle * style.between(0.25, 0.5)
        case _:
            distance = (x + y * slope - patch.width * random.uniform(0.25, 0.75)) / (
                1.3 * style.size
            )
            pixels += (
                (255 - pixels)
                * middle
                * np.exp(-(distance**2))[..., None]
                * style.between(0.3, 0.7)
            )
    pixels += (style.noise(patch.height, patch.width, 1) - 0.5) * style.between(10, 30)
    shot = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    return shot, f"The camera shook, so the text is smeared and grainy, and {light}."


def post_processed(patch: Image.Image, style: Style, colour: str) -> tuple[Image.Image, str]:
    coarseness = max(1, style.stroke * style.between(0.4, 0.95))
    width, height = (round(side / coarseness) for side in patch.size)
    match style.random.randrange(3):
        case 0:
            small = patch.resize((width, height), Image.Resampling.BOX)
            changed, description = small.resize(patch.size, Image.Resampling.NEAREST), "pixelated"
        case 1:
            small = patch.resize((width * 2, height * 2), Image.Resampling.BOX)
            changed = _compressed(small, round(style.between(25, 7))).resize(patch.size)
            description = "shrunk, compressed hard and enlarged again"
        case _:
            blurred = np.asarray(patch.filter(ImageFilter.GaussianBlur(coarseness * 0.62)))
            noisy = blurred + (style.noise(*blurred.shape) - 0.5) * style.between(40, 150)
            changed = Image.fromarray(noisy.clip(0, 255).astype(np.uint8))
            description = "blurred, and noise was added"
    return changed, f"After it was taken, the picture of the text was {description}."


def _compressed(image: Image.Image, quality: int) -> Image.Image:
    file = BytesIO()
    image.save(file, "JPEG", quality=quality)
    return Image.open(file)


def _scribbles(patch: Image.Image, style: Style) -> np.ndarray:
    """Return a mask that is 0 on random lines, and 1 elsewhere."""
    mask = Image.new("L", patch.size, 1)
    along = np.linspace(0, 1, 4 * patch.width // 10)
    for _ in range(round(style.between(1, 4))):
        loops = (
            along * patch.width / style.size * style.random.uniform(3, 6)
            + style.random.random() * 7
        )
        x = along * patch.width + np.cos(loops) * style.size * 0.3
        y = (0.5 + np.sin(loops * style.random.uniform(0.8, 1.2)) * 0.42) * patch.height
        width = max(1, round(style.stroke * 0.25))
        ImageDraw.Draw(mask).line(np.stack([x, y], 1).ravel().tolist(), 0, width)
    return np.asarray(mask)
