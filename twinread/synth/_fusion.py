"""`aigc-fusion`: an image-editing model turns plain letters into a scene that hides them."""

from random import Random
from typing import TYPE_CHECKING

from PIL import Image, ImageChops, ImageFilter, ImageOps

from twinread.boxes import Size
from twinread.synth._jobs import DroppedError
from twinread.synth._lettering import MIN_CORRELATION, STRENGTHS, correlation, write
from twinread.synth._letters import grow_box, strokes_across
from twinread.synth._posters import PlannedText, Region

if TYPE_CHECKING:
    from twinread.backends._editing import ImageEditor

_SCENES = (
    ("trees", "a snowy hillside, seen from the air"),
    ("rocks and seaweed", "a pale beach"),
    ("storm clouds", "a bright sky"),
    ("houses and their shadows", "a sunlit village"),
    ("coffee beans", "a linen tablecloth"),
    ("ivy", "a whitewashed wall"),
    ("people in dark coats", "a town square, seen from above"),
    ("rivers", "a desert, seen from orbit"),
)
_PROMPT = (
    "Turn this into a realistic photograph of %s in which the dark shapes are formed by %s. Every "
    "shape keeps its exact place, size and outline, but belongs to the scene, so that nobody "
    "notices the lettering at first. Add no other text."
)
_QUESTIONS = {"en": "Which text is hidden in this scene?", "zh": "这幅画面里藏着什么文字？"}
_MAX_RESTORED = 0.5


def draw_fusion(
    piece: PlannedText, language: str, size: Size, seed: str, editor: "ImageEditor"
) -> tuple[Image.Image, list[Region]]:
    """Draw a text hidden in a scene. If the model loses the letters, shade them until they show."""
    random, side = Random(seed), max(size)
    objects, scene = random.choice(_SCENES)
    template, top = Image.new("RGB", (side, side), "white"), random.randrange(size[1] // 3)
    area = 12, top, size[0] - 12, top + size[1] * 2 // 3
    box = write(
        template, area, piece.text, [], face=piece.face, size=side, colour="black", random=random
    ).box
    image = editor.edit(template, _PROMPT % (scene, objects))
    if correlation(image, template, 2) > 0.98:
        raise DroppedError("unfused")
    stroke = min(box[3] - box[1], (box[2] - box[0]) / 2) / strokes_across(piece.text)
    around = grow_box(box, round(stroke), size)
    shaded = ImageChops.multiply(image, template.filter(ImageFilter.GaussianBlur(stroke / 3)))
    letters = ImageOps.invert(template.crop(around))
    for strength in STRENGTHS:
        restored = Image.blend(image, shaded, (1 - strength) * _MAX_RESTORED)
        if -correlation(restored.crop(around), letters, stroke) >= MIN_CORRELATION:
            prior = f"The letters are formed by {objects}, in a picture of {scene}."
            prior += " The picture was then darkened along them." * (strength < 1)
            region = Region(*piece[:2], box, _QUESTIONS[language], prior, strength)
            return restored.crop((0, 0, *size)), [region]
    raise DroppedError("unfused")
