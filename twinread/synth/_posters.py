"""Laying out an image of hard text: each text on a panel of its own colour, without overlaps."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw

from twinread.boxes import Size
from twinread.synth._fonts import Face
from twinread.synth._lettering import ENCODINGS, DrawnText, write
from twinread.synth._letters import Rectangle, grow_box, move_box

_FRAME, _MARGIN, _GAP = 5, 8, 4
_TRIES = 60


class _Colour(NamedTuple):
    names: dict[str, str]
    paint: str
    inks: tuple[str, ...]


_DARK, _LIGHT = ("#15151a", "#1b2450", "#4a1414"), ("#ffffff", "#fff4c9", "#e2f4ff")
_COLOURS = (
    _Colour({"en": "red", "zh": "红色"}, "#b3201f", _LIGHT),
    _Colour({"en": "blue", "zh": "蓝色"}, "#1d49ad", _LIGHT),
    _Colour({"en": "green", "zh": "绿色"}, "#176b33", _LIGHT),
    _Colour({"en": "purple", "zh": "紫色"}, "#692a94", _LIGHT),
    _Colour({"en": "black", "zh": "黑色"}, "#141416", _LIGHT),
    _Colour({"en": "yellow", "zh": "黄色"}, "#f7dc3c", _DARK),
    _Colour({"en": "pink", "zh": "粉色"}, "#f9b3d0", _DARK),
    _Colour({"en": "white", "zh": "白色"}, "#f7f7f5", _DARK),
)
MAX_TEXTS = len(_COLOURS)
_QUESTIONS = {
    "en": (
        "What does the text on the %s panel say?",
        "What is written on the %s panel?",
        "Which text is on the %s sign?",
    ),
    "zh": ("%s牌子上写的是什么？", "图中%s底板上的文字是什么？", "%s标牌上有什么字？"),
}


class PlannedText(NamedTuple):
    """A text that is yet to be drawn."""

    text: str
    label: str
    face: Face
    size: int


class Region(NamedTuple):
    text: str
    label: str
    box: Rectangle
    question: str
    prior: str
    strength: float


def letter_size(label: str, language: str, picture: Size, random: Random) -> int:
    """Choose a random letter size. Patterns and Chinese need larger letters."""
    if label == "tiny":
        return 13
    minimum = {"en": 32, "zh": 40}[language]
    if label in ENCODINGS or label == "aigc-fusion":
        minimum = {"en": 84, "zh": 140 if label == "symbol-encoding" else 112}[language]
    elif label in ("stylized", "handwritten"):
        minimum = minimum * 4 // 3
    return round(minimum * random.uniform(1, max(1, min(picture) / 400) ** 0.7))


def max_characters(size: int, language: str, picture: Size) -> int:
    width = min(picture) - 2 * (_FRAME + _MARGIN)
    return max(2, min(24, int(width / size / {"en": 0.7, "zh": 1}[language])))


def draw_poster(
    texts: Sequence[PlannedText], language: str, size: Size, seed: str
) -> tuple[Image.Image, list[Region]]:
    """Draw the texts. The first always fits, and any other that does not is left out."""
    random = Random(seed)
    image, taken, regions = _backdrop(size, random), list[Rectangle](), []
    for planned, colour in zip(texts, random.sample(_COLOURS, len(texts)), strict=True):
        panel, drawn = _panel(planned, colour, size, random)
        if location := _find_free_location(panel.size, size, taken, random):
            image.paste(panel, location)
            taken.append(location)
            question = random.choice(_QUESTIONS[language]) % colour.names[language]
            box = move_box(drawn.box, *location[:2])
            regions.append(Region(*planned[:2], box, question, drawn.prior, drawn.strength))
    return image, regions


def _panel(
    planned: PlannedText, colour: _Colour, max_size: Size, random: Random
) -> tuple[Image.Image, DrawnText]:
    shade = random.randint(-10, 8)
    red, green, blue = (max(0, level + shade) for level in ImageColor.getrgb(colour.paint))
    sheet, rim = Image.new("RGB", max_size, (red, green, blue)), _FRAME + _MARGIN
    drawn = write(
        sheet,
        grow_box((0, 0, *max_size), -rim, max_size),
        planned.text,
        [planned.label],
        face=planned.face,
        size=planned.size,
        colour=random.choice(colour.inks),
        random=random,
        margin=_MARGIN,
    )
    # Uneven sides, so that a box cannot be learnt from its panel.
    sides = [
        grow_box(drawn.extent, _FRAME + random.randrange(min(max_size) // 14), max_size)
        for _ in "ltrb"
    ]
    cut = sides[0][0], sides[1][1], sides[2][2], sides[3][3]
    return sheet.crop(cut), drawn._replace(box=move_box(drawn.box, -cut[0], -cut[1]))


def _find_free_location(
    panel: Size, picture: Size, taken: Sequence[Rectangle], random: Random
) -> Rectangle | None:
    for _ in range(_TRIES):
        x, y = (random.randint(0, whole - part) for whole, part in zip(picture, panel, strict=True))
        location = move_box((0, 0, *panel), x, y)
        left, top, right, bottom = grow_box(location, _GAP, picture)
        if not any(left < b[2] and b[0] < right and top < b[3] and b[1] < bottom for b in taken):
            return location
    return None


def _backdrop(size: Size, random: Random) -> Image.Image:
    """Draw clutter in dull colours, none of which a question could refer to."""

    def dull() -> str:
        return f"hsl({random.randrange(360)}, {random.randint(3, 14)}%, {random.randint(38, 70)}%)"

    corners = Image.new("RGB", (3, 3))
    for x in range(9):
        corners.paste(dull(), move_box((0, 0, 1, 1), *divmod(x, 3)))
    image = corners.resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image)
    for _ in range(random.randint(6, 30)):
        x, y = random.randrange(size[0]), random.randrange(size[1])
        across, down = (random.randrange(4, min(size) // 5) for _ in "xy")
        box = x - across, y - down, x + across, y + down
        getattr(draw, random.choice(["ellipse", "rectangle", "line"]))(box, dull())
    return image
