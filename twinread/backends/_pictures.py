"""Encoding an image for a model, at the size of its frame."""

from dataclasses import dataclass, field
from io import BytesIO
from typing import Self

from PIL import Image

from twinread.backends._frames import Frame
from twinread.backends._settings import ModelSettings
from twinread.images import prepare, scaled_png

MAX_SENT_BYTES = 2_900_000
"""In base64 and with a prompt, it fits Groq's 4 MB a request and Anthropic's 5 MB an image."""

# The formats that every server decodes correctly. Some lack WebP, and Pillow's `convert` clips
# 16-bit grey.
_MEDIA_TYPES = {"jpg": "image/jpeg", "png": "image/png"}
_PLAIN_MODES = ("RGB", "L")
_JPEG_QUALITIES = (95, 90, 85, 75)


@dataclass(frozen=True)
class Picture(Frame):
    content: bytes = field(repr=False)
    media_type: str

    @classmethod
    def of(cls, content: bytes, settings: ModelSettings) -> Self:
        """Use the stored file if possible, or else a PNG. Raises InputError for a bad file.

        If that is too large for an endpoint, it becomes a JPEG.
        """
        stored = prepare(content)
        frame = Frame.for_image((stored.width, stored.height), settings)
        content, media_type = stored.content, _MEDIA_TYPES.get(stored.extension)
        with Image.open(BytesIO(content)) as image:
            if frame.size != frame.full_size or not media_type or image.mode not in _PLAIN_MODES:
                content, media_type = scaled_png(image, frame.size), "image/png"
        too_large = settings.url and len(content) > MAX_SENT_BYTES
        if too_large and len(jpeg := _compress(content)) < len(content):
            content, media_type = jpeg, "image/jpeg"
        return cls(frame.size, frame.full_size, frame.convention, content, media_type)

    def decoded(self) -> Image.Image:
        return Image.open(BytesIO(self.content)).convert("RGB")


def _compress(content: bytes) -> bytes:
    """Return the best JPEG that fits `MAX_SENT_BYTES`, or else the one of the lowest quality."""
    with Image.open(BytesIO(content)) as image:
        for quality in _JPEG_QUALITIES:
            # Without subsampling, since thin text may differ from its background only in colour.
            image.save(file := BytesIO(), "JPEG", quality=quality, subsampling=0)
            if file.tell() <= MAX_SENT_BYTES:
                break
    return file.getvalue()
