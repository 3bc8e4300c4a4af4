"""The demo's sample images, each with its true answer. They are the same on every run."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any, NamedTuple

from twinread.kinds import KINDS
from twinread.synth._fonts import Face, faces
from twinread.synth._lettering import ENCODINGS, write
from twinread.text import tokens
from twinread_site.demo import scenes
from twinread_site.demo.canvas import Canvas, Rectangle
from twinread_site.demo.scenes import PALETTES, Palette, Slot
from twinread_site.demo.shops import MISSPELLINGS, SHOPS, Shop
from twinread_site.demo.stickers import add_sticker


class Sample(NamedTuple):
    name: str
    language: str
    content: bytes
    answer: dict[str, Any]


_Scene = Callable[[Canvas, Palette], list[Slot]]
_Texts = list[tuple[Slot, str]]
_Writer = Callable[[Canvas, _Texts, Face], dict[str, Any]]

_MAX_FONT_SIZES = {"name": 132, "slogan": 44, "notice": 48, "ware": 50}
_OFFERS = {"en": ("SALE", "NEW", "2 for 1"), "zh": ("特价", "新品")}
_PLACINGS = ("rotated", "mirrored")
_SURFACES = ("low-contrast", "pattern-overlay", "post-processing", "capture-artifacts")
_GLYPHS = ("stylized", "handwritten", *ENCODINGS)
"""These need large letters to stay readable."""

_SEVERAL_TEXTS: list[_Scene] = [
    scenes.shop_front,
    partial(scenes.menu_board, lines=5),
    partial(scenes.poster, lines=3),
    scenes.shop_front,
    partial(scenes.hanging_sign, lines=2),
    scenes.shop_front,
    partial(scenes.menu_board, lines=4),
]
_ONE_TEXT: list[_Scene] = [
    partial(scene, lines=1)
    for scene in (scenes.hanging_sign, scenes.poster, scenes.hanging_sign, scenes.menu_board)
]


def _sample(kind: str, settings: list[_Scene], writer: _Writer, number: int) -> Sample:
    random = Random(f"{kind} {number}")
    language = "zh" if number % 3 == 2 and faces("zh") else "en"
    shop = random.choice(SHOPS[language])
    canvas = Canvas(random)
    slots = settings[number % len(settings)](canvas, random.choice(PALETTES))
    answer = writer(canvas, _texts(shop, slots, random), random.choice(faces(language)))
    return Sample(f"{number + 1:03}-{shop.slug}.jpg", language, canvas.photograph(), answer)


def _texts(shop: Shop, slots: list[Slot], random: Random) -> _Texts:
    wares = random.sample(shop.wares, len(shop.wares))
    return [
        (slot, wares.pop() if slot.role == "ware" else getattr(shop, slot.role)) for slot in slots
    ]


def _write(canvas: Canvas, slot: Slot, text: str, face: Face, labels: list[str]) -> Rectangle:
    size, random = _MAX_FONT_SIZES[slot.role], canvas.random
    return write(
        canvas.image, slot.box, text, labels, face=face, size=size, colour=slot.ink, random=random
    ).box


def _with_misspellings(canvas: Canvas, texts: _Texts, face: Face) -> dict[str, Any]:
    random = canvas.random
    # One text for each word, so that no two pairs are the same.
    text_by_word = {
        word: text for _, text in texts for word in tokens(text) if word in MISSPELLINGS
    }
    count = min(random.choice([0, 0, 0, 1, 1, 2]), len(text_by_word))
    chosen = random.sample(list(text_by_word), count)
    pairs = []
    for slot, text in texts:
        written = text
        for correct in (word for word in chosen if text_by_word[word] == text):
            wrong, error_type = MISSPELLINGS[correct]
            written = written.replace(correct, wrong, 1)
            pairs.append({"wrong": wrong, "correct": correct, "type": error_type})
        _write(canvas, slot, written, face, [])
    return {"pairs": pairs}


def _with_regions(canvas: Canvas, texts: _Texts, face: Face) -> dict[str, Any]:
    regions: list[dict[str, Any]] = []
    for slot, text in texts:
        effects = [*_PLACINGS, *_SURFACES, *(_GLYPHS if slot.role == "name" else ["tiny"])]
        labels = [canvas.random.choice(effects)] if canvas.random.random() < 0.6 else []
        box = _write(canvas, slot, text, face, labels)
        regions.append({"box": list(box), "text": text, "labels": labels})
    offer = canvas.random.choice(_OFFERS["en" if regions[0]["text"].isascii() else "zh"])
    sticker = add_sticker(canvas, offer, face, [slot.box for slot, _ in texts])
    return KINDS["regions"].read(sticker | {"regions": regions + sticker["regions"]})


def _with_labels(canvas: Canvas, texts: _Texts, face: Face) -> dict[str, Any]:
    random = canvas.random
    labels = [random.choice([*_PLACINGS, *_SURFACES, *_GLYPHS, "tiny"])]
    if labels[0] not in _PLACINGS and random.random() < 0.35:
        labels.insert(0, random.choice(_PLACINGS))
    [(slot, text)] = texts
    _write(canvas, slot, text, face, labels)
    return {"labels": labels}


DRAWERS: dict[str, Callable[[int], Sample]] = {
    "corrections": partial(_sample, "corrections", _SEVERAL_TEXTS, _with_misspellings),
    "regions": partial(_sample, "regions", _SEVERAL_TEXTS, _with_regions),
    "labels": partial(_sample, "labels", _ONE_TEXT, _with_labels),
}
"""For each kind, a function that draws the picture with this number."""
