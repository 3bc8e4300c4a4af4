"""A tilted sticker, which gives a picture slanted text and small print that cannot be read."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from PIL import Image, ImageDraw, ImageFilter

from twinread.boxes import iou
from twinread.polygons import corners
from twinread.synth._fonts import Face
from twinread.synth._lettering import write
from twinread_site.demo.canvas import HEIGHT, WIDTH, Canvas, Rectangle

_SIZE = 200, 96
_REACH = 106
"""How far the tilted sticker reaches from its centre."""
_HEADLINE, _SMALL_PRINT = (14, 8, 186, 62), (24, 68, 176, 86)
_TRIES = 30


def add_sticker(
    canvas: Canvas, text: str, face: Face, taken: Sequence[Rectangle]
) -> dict[str, Any]:
    """Put a sticker where it hides no text, if there is room. Return its part of the answer."""
    random = canvas.random
    for _ in range(_TRIES):
        x, y = (random.randrange(_REACH, side - _REACH) for side in (WIDTH, HEIGHT))
        area: list[float] = [x - _REACH, y - _REACH, x + _REACH, y + _REACH]
        if not any(iou(area, list(box)) for box in taken):
            break
    else:
        return {"regions": []}

    paper = Image.new("RGB", _SIZE, "#ffd83d")
    pen = partial(write, face=face, colour="#8a1c1c", random=random)
    blurred = pen(paper, _SMALL_PRINT, " ".join([text] * 5), [], size=12).box
    paper = paper.filter(ImageFilter.GaussianBlur(2))
    legible = pen(paper, _HEADLINE, text, [], size=48).box
    mask = Image.new("L", _SIZE)
    ImageDraw.Draw(mask).rounded_rectangle((1, 1, _SIZE[0] - 2, _SIZE[1] - 2), 12, 255)
    paper.putalpha(mask)
    degrees = random.choice([-1, 1]) * random.randint(14, 30)
    tilted = paper.rotate(degrees, Image.Resampling.BICUBIC, expand=True)
    canvas.image.paste(tilted, (x - tilted.width // 2, y - tilted.height // 2), tilted)

    def outline(box: Rectangle) -> list[list[int]]:
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        offsets = [(px - _SIZE[0] / 2, py - _SIZE[1] / 2) for px, py in corners(list(box))]
        return [[round(x + a * cos + b * sin), round(y - a * sin + b * cos)] for a, b in offsets]

    return {
        "regions": [{"polygon": outline(legible), "text": text, "labels": ["rotated"]}],
        "ignored": [{"polygon": outline(blurred)}],
    }
