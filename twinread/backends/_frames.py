"""The size at which a model gets an image, and converting boxes to and from its convention."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, prod, sqrt

from twinread.backends._settings import BoxConvention, ModelSettings
from twinread.boxes import SCALE, Box, Size

# A model that writes pixels counts them in the image that its server gave it. So it is sent one
# that the common servers leave as it is: Qwen2.5-VL's default is 1,280 patches, Anthropic scales
# to a longer side of 1568, and OpenAI to a shorter side of 768.
_PATCH = 28
_SAFE_PIXELS = 1280 * _PATCH * _PATCH
_SAFE_LONGER_SIDE = 1568
_SAFE_SHORTER_SIDE = 768
_QWEN_MIN_PIXELS = 56 * 56


@dataclass(frozen=True)
class Frame:
    """How an image is sent: at `size`, while Twinread's boxes are in pixels of `full_size`."""

    size: Size
    full_size: Size
    convention: BoxConvention

    @staticmethod
    def for_image(full_size: Size, settings: ModelSettings) -> "Frame":
        convention = BoxConvention(settings.box_convention)
        max_side, max_pixels = settings.max_side, settings.max_pixels
        if settings.is_ocr:
            convention = BoxConvention.XY_PIXELS
        elif convention.is_pixels and max_pixels is None:
            max_pixels = _SAFE_PIXELS
            if convention is BoxConvention.XY_PIXELS:
                longer_side = _SAFE_SHORTER_SIDE * max(full_size) // min(full_size)
                max_side = min(max_side, _SAFE_LONGER_SIDE, longer_side)
        return Frame.within(full_size, convention, max_side, max_pixels)

    @staticmethod
    def within(
        full_size: Size,
        convention: BoxConvention,
        max_side: int | None = None,
        max_pixels: int | None = None,
    ) -> "Frame":
        """Return the frame of an image that is scaled down to fit these limits."""
        scale = min(1, max_side / max(full_size)) if max_side else 1
        size = width, height = (
            max(1, round(full_size[0] * scale)),
            max(1, round(full_size[1] * scale)),
        )
        step = _PATCH if convention is BoxConvention.XY_PIXELS_28 else 1
        if max_pixels and prod(round(side / step) * step for side in size) > max_pixels:
            scale = sqrt(max_pixels / prod(size))
            width, height = (max(1, floor(side * scale / step)) * step for side in size)
        return Frame((width, height), full_size, convention)

    @property
    def box_format(self) -> str:
        """Describe the model's box convention in symbols, which suit a prompt in any language."""
        order = "[y1, x1, y2, x2]" if self.is_y_first else "[x1, y1, x2, y2]"
        width, height = self._grid
        return f"{order}, 0 ≤ x ≤ {width}, 0 ≤ y ≤ {height}"

    def box_for_model(self, box: Box) -> list[float]:
        """Convert a box to the model's convention, rounding outwards so that it keeps an area."""
        is_fraction = self.convention is BoxConvention.XY_1
        grid = (SCALE, SCALE) if is_fraction else self._grid
        left, top, right, bottom = _rescale(box, self.full_size, grid)
        x1, y1, x2, y2 = floor(left), floor(top), ceil(right), ceil(bottom)
        edges = [y1, x1, y2, x2] if self.is_y_first else [x1, y1, x2, y2]
        return [edge / SCALE if is_fraction else edge for edge in edges]

    def box_from_model(self, box: Sequence[float]) -> list[float]:
        """Convert a model's box to pixels of the stored image. It may be empty or out of bounds."""
        a, b, c, d = box
        return _rescale([b, a, d, c] if self.is_y_first else box, self._grid, self.full_size)

    @property
    def is_y_first(self) -> bool:
        return self.convention is BoxConvention.YX_1000

    @property
    def _grid(self) -> Size:
        match self.convention:
            case BoxConvention.XY_1000 | BoxConvention.YX_1000:
                return SCALE, SCALE
            case BoxConvention.XY_1:
                return 1, 1
            case BoxConvention.XY_PIXELS:
                return self.size
            case BoxConvention.XY_PIXELS_28:
                width, height = (max(1, round(side / _PATCH)) * _PATCH for side in self.size)
                if width * height < _QWEN_MIN_PIXELS:
                    scale = sqrt(_QWEN_MIN_PIXELS / prod(self.size))
                    width, height = (ceil(side * scale / _PATCH) * _PATCH for side in self.size)
                return width, height


def _rescale(box: Sequence[float], old: Size, new: Size) -> list[float]:
    return [edge * new[i % 2] / old[i % 2] for i, edge in enumerate(box)]
