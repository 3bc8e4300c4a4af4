"""Scaling an image for a model, and converting boxes to and from the model's convention."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from io import BytesIO
from math import ceil, floor, prod, sqrt
from typing import Self

from PIL import Image

from twinread.backends._settings import BoxConvention, ModelSettings
from twinread.boxes import Box, Size
from twinread.images import prepare, scaled_png

# The formats that every server decodes correctly. Some lack WebP, and Pillow's `convert` clips
# 16-bit grey.
_MEDIA_TYPES = {"jpg": "image/jpeg", "png": "image/png"}
_PLAIN_MODES = ("RGB", "L")
_QWEN_MIN_PIXELS = 56 * 56


@dataclass(frozen=True)
class Frame:
    """How an image is sent: at `size`, while Twinread's boxes are in pixels of `full_size`."""

    size: Size
    full_size: Size
    convention: BoxConvention

    @staticmethod
    def for_image(full_size: Size, settings: ModelSettings) -> "Frame":
        scale = min(1, settings.max_side / max(full_size))
        width, height = (max(1, round(side * scale)) for side in full_size)
        convention = BoxConvention.XY_PIXELS if settings.is_ocr else settings.box_convention
        return Frame((width, height), full_size, BoxConvention(convention))

    @property
    def box_format(self) -> str:
        """Describe the model's box convention in symbols, which suit a prompt in any language."""
        order = "[y1, x1, y2, x2]" if self._y_first else "[x1, y1, x2, y2]"
        width, height = self._grid
        return f"{order}, 0 ≤ x ≤ {width}, 0 ≤ y ≤ {height}"

    def box_for_model(self, box: Box) -> list[int]:
        """Convert a box to the model's convention, rounding outwards so that it keeps an area."""
        left, top, right, bottom = _rescale(box, self.full_size, self._grid)
        x1, y1, x2, y2 = floor(left), floor(top), ceil(right), ceil(bottom)
        return [y1, x1, y2, x2] if self._y_first else [x1, y1, x2, y2]

    def box_from_model(self, box: Sequence[float]) -> list[float]:
        """Convert a model's box to pixels of the stored image. It may be empty or out of bounds."""
        a, b, c, d = box
        return _rescale([b, a, d, c] if self._y_first else box, self._grid, self.full_size)

    @property
    def _y_first(self) -> bool:
        return self.convention is BoxConvention.YX_1000

    @property
    def _grid(self) -> Size:
        match self.convention:
            case BoxConvention.XY_1000 | BoxConvention.YX_1000:
                return 1000, 1000
            case BoxConvention.XY_PIXELS:
                return self.size
            case BoxConvention.XY_PIXELS_28:
                width, height = (round(side / 28) * 28 for side in self.size)
                if width * height < _QWEN_MIN_PIXELS:
                    scale = sqrt(_QWEN_MIN_PIXELS / prod(self.size))
                    width, height = (ceil(side * scale / 28) * 28 for side in self.size)
                return width, height


@dataclass(frozen=True)
class Picture(Frame):
    content: bytes = field(repr=False)
    media_type: str

    @classmethod
    def of(cls, content: bytes, settings: ModelSettings) -> Self:
        """Use the stored file if possible, or else a PNG. Raises InputError for a bad file."""
        stored = prepare(content)
        frame = Frame.for_image((stored.width, stored.height), settings)
        content, media_type = stored.content, _MEDIA_TYPES.get(stored.extension)
        with Image.open(BytesIO(content)) as image:
            if frame.size != frame.full_size or not media_type or image.mode not in _PLAIN_MODES:
                content, media_type = scaled_png(image, frame.size), "image/png"
        return cls(frame.size, frame.full_size, frame.convention, content, media_type)

    def decoded(self) -> Image.Image:
        return Image.open(BytesIO(self.content)).convert("RGB")


def _rescale(box: Sequence[float], old: Size, new: Size) -> list[float]:
    return [edge * new[i % 2] / old[i % 2] for i, edge in enumerate(box)]
