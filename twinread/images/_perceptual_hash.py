"""A perceptual hash: resizing, recompressing or brightening a picture changes few of its bits."""

import numpy as np
from PIL import Image

_SIDE, _WAVES = 32, 8
_COSINES = np.cos(np.pi / _SIDE * np.outer(np.arange(_WAVES), np.arange(_SIDE) + 0.5))


def perceptual_hash(image: Image.Image) -> int:
    """Return 64 bits: which of the lowest-frequency cosine waves are above their median."""
    grey = np.asarray(image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX), float)
    # Round, so that the waves that are absent from a plain image are equal on every machine.
    waves = (_COSINES @ grey @ _COSINES.T).round(3)
    return int.from_bytes(np.packbits(waves > np.median(waves)).tobytes())
