"""Converting an imported image file to the file that is stored."""

import hashlib
import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from typing import NamedTuple

from PIL import ExifTags, Image
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile
from pillow_heif import HeifImageFile

from twinread.boxes import Box
from twinread.errors import InputError, Message
from twinread.images._colours import (
    as_rgb,
    has_transparent_pixels,
    rgb_profile,
    scale_transparent_colour,
)
from twinread.images._limits import MAX_PIXELS, PixelBudget, check_file_size, too_many_pixels_error
from twinread.images._metadata import png_depth, strip_jpeg, strip_png, strip_webp
from twinread.images._pages import TIFF_SIGNATURE
from twinread.images._perceptual_hash import perceptual_hash

_THUMBNAIL_SIDE = 480

# Both settings apply to the whole process, since neither can be set for one thread.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", module=r"PIL\.TiffImagePlugin")  # About EXIF, which is dropped.

_pixel_budget = PixelBudget(MAX_PIXELS)


@dataclass(frozen=True)
class PreparedImage:
    """An upright, opaque image without metadata. `sha256` is the hash of `content`."""

    content: bytes = field(repr=False)
    extension: str
    sha256: str
    width: int
    height: int
    thumbnail: bytes = field(repr=False)
    likeness: int
    """A perceptual hash of 64 bits."""


class _Format(NamedTuple):
    name: str
    signature: bytes
    open: Callable[[BytesIO], Image.Image]
    strip: Callable[[bytes], bytes | None] | None = None
    extension: str = "png"
    applies_orientation: bool = False


_FORMATS = (
    _Format("JPEG", rb"\xff\xd8\xff", JpegImageFile, strip_jpeg, "jpg"),
    _Format("PNG", rb"\x89PNG\r\n\x1a\n", PngImageFile, strip_png),
    _Format("WebP", rb"RIFF....WEBP", WebPImageFile, strip_webp, "webp"),
    _Format("TIFF", TIFF_SIGNATURE, TiffImageFile, applies_orientation=True),
    _Format("BMP", rb"BM.{13}\0\0\0", BmpImageFile),
    _Format("GIF", rb"GIF8[79]a", GifImageFile),
    _Format("AVIF", rb"....ftyp(avi[fs]|(mif1|msf1)(....){1,8}avi[fs])", AvifImageFile),
    _Format("HEIC", rb"....ftyp(he[iv][cxms]|mif1|msf1)", HeifImageFile, applies_orientation=True),
)

_TRANSPOSE_BY_ORIENTATION: dict[object, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def prepare(data: bytes, frame: int = 0) -> PreparedImage:
    """Prepare an image file for storage, without ever compressing its pixels with loss.

    `frame` is one of `page_frames(data)`. Raises InputError unless the file is a complete image
    within the limits. It is thread-safe.
    """
    check_file_size(len(data))
    format = _detect_format(data)
    try:
        stripped = format.strip(data) if format.strip else None
        image = format.open(BytesIO(data))
        if frame:
            image.seek(frame)
        pixels = image.width * image.height
        if pixels > MAX_PIXELS:
            raise Image.DecompressionBombError
        with _pixel_budget.hold(pixels):
            try:
                if format.name == "PNG":
                    scale_transparent_colour(image, png_depth(data))
                return _prepare(image, format, stripped)
            finally:
                image.close()
    except Image.DecompressionBombError:
        raise too_many_pixels_error() from None
    except MemoryError:
        raise InputError(Message("There is not enough memory to decode the image.")) from None
    except Exception as error:  # A damaged file makes the decoders raise almost anything.
        cause = Message(
            "The %(format)s file is cut short, damaged or of a sort that cannot be read.",
            format=format.name,
        )
        raise InputError(cause) from error


def black_out(content: bytes, boxes: Sequence[Box]) -> PreparedImage:
    """Return a stored image with every pixel that these boxes touch black, and no other changed."""
    with Image.open(BytesIO(content)) as image, _pixel_budget.hold(image.width * image.height):
        profile, painted = rgb_profile(image), as_rgb(image).copy()
        for left, top, right, bottom in boxes:
            painted.paste("black", (int(left), int(top), math.ceil(right), math.ceil(bottom)))
        painted.info = {}
        png = _encode(painted, "PNG", icc_profile=profile, compress_level=1)
        return _with_thumbnail(png, "png", painted.size, painted, profile)


def scaled_png(image: Image.Image, size: tuple[int, int]) -> bytes:
    """Return the image as a PNG of this size, in opaque RGB without a colour profile."""
    file = BytesIO()
    with _pixel_budget.hold(image.width * image.height):
        small = as_rgb(image).resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
        small.save(file, "PNG", compress_level=3, icc_profile=None)
    return file.getvalue()


def _detect_format(data: bytes) -> _Format:
    if not data:
        raise InputError(Message("The file is empty."))
    for format in _FORMATS:
        if re.match(format.signature, data, re.DOTALL):
            return format
    raise InputError(Message("This is not a JPEG, PNG, WebP, TIFF, BMP, GIF, HEIC or AVIF image."))


def _prepare(image: Image.Image, format: _Format, stripped: bytes | None) -> PreparedImage:
    if format.name != "JPEG":
        image.load()  # A PNG's orientation may come after its pixels.
    transpose = None if format.applies_orientation else _find_transpose(image)
    profile = rgb_profile(image)
    if (
        stripped
        and transpose is None
        and not getattr(image, "is_animated", False)
        and not has_transparent_pixels(image)
    ):
        content, extension, size = stripped, format.extension, image.size
        # A JPEG decoded at a fraction of its size is still read, and so checked, to its end.
        image.draft(None, _thumbnail_size(image))
        image = as_rgb(image)
    else:
        image = as_rgb(image)
        if transpose is not None:
            image = image.transpose(transpose)
        content = _encode(image, "PNG", icc_profile=profile, compress_level=1)
        extension, size = "png", image.size
    return _with_thumbnail(content, extension, size, image, profile)


def _with_thumbnail(
    content: bytes, extension: str, size: tuple[int, int], image: Image.Image, profile: bytes | None
) -> PreparedImage:
    small = image.resize(_thumbnail_size(image), Image.Resampling.BICUBIC, reducing_gap=2)
    thumbnail = _encode(small, "JPEG", icc_profile=profile, quality=85, comment=b"")
    sha256 = hashlib.sha256(content).hexdigest()
    return PreparedImage(content, extension, sha256, *size, thumbnail, perceptual_hash(small))


def _find_transpose(image: Image.Image) -> Image.Transpose | None:
    try:
        return _TRANSPOSE_BY_ORIENTATION.get(image.getexif().get(ExifTags.Base.Orientation))
    except Exception:  # noqa: BLE001  Browsers show a picture with broken EXIF as it is stored.
        return None


def _thumbnail_size(image: Image.Image) -> tuple[int, int]:
    scale = min(1, _THUMBNAIL_SIDE / max(image.size))
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def _encode(image: Image.Image, format: str, **options: object) -> bytes:
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()
