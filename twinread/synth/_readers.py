"""Reading a synthetic image with a vision model or the OCR engine."""

from PIL import Image

from twinread.backends import Backend, NoAnswerError
from twinread.kinds.regions.readings import to_reading
from twinread.replies import json_values
from twinread.synth._jobs import to_png
from twinread.synth._letters import Rectangle, grow_box

_MIN_HEIGHT = 96


def close_up(image: Image.Image, box: Rectangle) -> bytes:
    crop = image.crop(grow_box(box, max(8, min(box[2] - box[0], box[3] - box[1]) // 3), image.size))
    scale = -(-_MIN_HEIGHT // min(crop.size))
    return to_png(crop.resize((crop.width * scale, crop.height * scale), Image.Resampling.BICUBIC))


def read(reader: Backend, prompt: str, picture: bytes | None) -> str:
    """Return what was read, or "" if OCR finds no text. Raises if a model gives no answer."""
    if not reader.settings.is_ocr:
        return reader.ask(prompt, picture).text
    try:
        lines = next(json_values(reader.ask("", picture).raw), [])
    except NoAnswerError:
        return ""
    assert isinstance(lines, list)
    return " ".join(reading.text for reading in map(to_reading, lines) if reading)
