"""Converting pixels of any mode to opaque 8-bit RGB."""

from contextlib import suppress
from io import BytesIO

import numpy as np
from PIL import Image, ImageCms, PngImagePlugin, TiffImagePlugin

_BACKGROUNDS = (255, 0, 128)
"""White, black and grey, in order of preference."""
_MIN_CONTRAST = 64
_MAX_HIDDEN_SHARE = 0.02


def has_transparent_pixels(image: Image.Image) -> bool:
    """Return whether any pixel is not opaque. Most screenshots have an unused alpha channel."""
    if not image.has_transparency_data:
        return False
    with_alpha = image if image.mode in ("RGBA", "LA") else image.convert("RGBA")
    return with_alpha.getchannel("A").getextrema() != (255, 255)


def scale_transparent_colour(image: Image.Image, depth: int) -> None:
    """Scale a PNG's transparent colour to 8 bits. Pillow scales only the pixels."""
    if (colour := image.info.get("transparency")) is None:
        return
    if image.mode == "L" and colour < 2**depth:
        image.info["transparency"] = colour * 255 // (2**depth - 1)
    elif image.mode == "RGB" and depth == 16:
        image.info["transparency"] = tuple(channel >> 8 for channel in colour)


def rgb_profile(image: Image.Image) -> bytes | None:
    """Return the colour profile, if an RGB PNG can carry it and Pillow can then read that file."""
    profile = image.info.get("icc_profile")
    if isinstance(profile, bytes) and len(profile) < PngImagePlugin.MAX_TEXT_CHUNK:
        return profile if profile[16:20] == b"RGB " else None
    return None


def as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):
        image = _from_16_bits(image)
    elif image.mode in ("I", "F"):
        image = _from_numbers(image)
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        # With a broken profile, the plain formula below still gives a readable picture.
        with suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, BytesIO(profile), srgb, outputMode="RGB") or image
            )
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, (_choose_background(layer),) * 3)
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")


def _choose_background(layer: Image.Image) -> int:
    """Return the grey level to put behind an RGBA image, so that its outlines stay visible.

    Only pixels on the border of a transparent area count. White inside an opaque shape is visible
    on any background.
    """
    alpha, grey = np.asarray(layer.getchannel("A")), np.asarray(layer.convert("L"))
    border = np.zeros(256)
    for before, after in ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:])):
        for near, far in ((before, after), (after, before)):
            edge = alpha[near] > alpha[far]
            border += np.bincount(grey[near][edge], alpha[near][edge] - alpha[far][edge], 256)

    def hidden(background: int) -> float:
        is_similar = np.abs(np.arange(256) - background) < _MIN_CONTRAST
        return float(max(border[is_similar].sum(), _MAX_HIDDEN_SHARE * border.sum()))

    return min(_BACKGROUNDS, key=hidden)


def _from_16_bits(image: Image.Image) -> Image.Image:
    """Keep the top 8 bits, as Pillow does for 16-bit colour."""
    tags = getattr(image, "tag_v2", {})
    depth = tags.get(TiffImagePlugin.BITSPERSAMPLE, (16,))[0]
    values = np.asarray(image)
    grey = (values >> (depth - 8)).astype(np.uint8)
    if tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0:  # Zero is white.
        grey = 255 - grey
    if "transparency" in image.info:
        alpha = (values != image.info["transparency"]).astype(np.uint8) * 255
        return Image.merge("LA", [Image.fromarray(grey), Image.fromarray(alpha)])
    return Image.fromarray(grey)


def _from_numbers(image: Image.Image) -> Image.Image:
    """Convert integer or float pixels to grey, using the first usual range that fits them all."""
    values = np.array(image, np.float32)
    np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    low, high = min(float(values.min()), 0), float(values.max())
    usual_whites = (1, 255, 65535) if low == 0 else ()
    white = next((white for white in usual_whites if high <= white), max(high, 0))
    scale = 255 / (white - low)
    values *= scale
    values += 0.5 - low * scale
    return Image.fromarray(values.astype(np.uint8))
