"""The pages of a TIFF file, each of which becomes an image."""

import re
from io import BytesIO
from pathlib import PurePosixPath

from PIL.TiffImagePlugin import TiffImageFile

from twinread.errors import InputError, Message
from twinread.images._entries import stored_name
from twinread.images._limits import MAX_PAGES

TIFF_SIGNATURE = rb"II[*+]\0|MM\0[*+]"

_NEW_SUBFILE_TYPE = 254
_PREVIEW_OR_MASK = 0b101


def page_frames(data: bytes) -> list[int]:
    """Return the frame of each page, to pass to `prepare`. Other formats have one page.

    A frame that cannot be read is listed last, so that preparing it reports the damage.
    """
    if not re.match(TIFF_SIGNATURE, data):
        return [0]
    frames = []
    frame = 0
    try:
        with TiffImageFile(BytesIO(data)) as image:
            for frame in range(MAX_PAGES + 1):
                image.seek(frame)
                if not image.tag_v2.get(_NEW_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK:
                    frames.append(frame)
    except EOFError:
        return frames or [0]
    except Exception:  # noqa: BLE001  A damaged file makes the decoder raise almost anything.
        return [*frames, frame]
    raise InputError(Message("The TIFF file has more than %(most)s pages.", most=MAX_PAGES))


def page_name(name: str, page: int) -> str:
    """Return a page's name, counting from 1. The first page keeps the file's name."""
    suffix = PurePosixPath(name).suffix
    return name if page == 1 else stored_name(f"{name.removesuffix(suffix)}-page{page}{suffix}")
