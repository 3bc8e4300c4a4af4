"""Finding the images that a file of gold names. Nothing is read from outside its folder."""

import base64
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from twinread.errors import InputError, Message
from twinread.formats.finished._records import Picture
from twinread.images._entries import read_under, stored_name


class ImageFolder:
    """Finds the images that a file names, under that file's own folder."""

    def __init__(self, path: Path) -> None:
        self._folder = path.resolve().parent
        self._pictures: dict[str, Picture] = {}
        self._taken: dict[str, str] = {}

    def picture(self, written: str) -> Picture:
        name = stored_name(written.replace("\\", "/").removeprefix("./"))
        if name not in self._pictures:
            self._pictures[name] = self._find(Picture(name))
        return self._pictures[name]

    def _find(self, named: Picture) -> Picture:
        for tail in named.tails():
            if read := find_file(self._folder, tail):
                if (other := self._taken.setdefault(tail, named.name)) != named.name:
                    raise InputError(
                        Message(
                            "Both “%(one)s” and “%(other)s” fit the image %(name)s.",
                            one=other,
                            other=named.name,
                            name=tail,
                        )
                    )
                return Picture(tail, read)
        return named


def find_file(folder: Path, name: str) -> Callable[[], bytes] | None:
    """Return a function that reads the file, or None if it is missing.

    `folder` must be resolved.
    """
    with suppress(OSError, ValueError, RuntimeError):
        if (path := (folder / name).resolve()).is_relative_to(folder) and path.is_file():
            return partial(read_under, folder, name)
    return None


def decode_base64(text: str | bytes) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        raise InputError(Message("The image is not in base64, or is cut short.")) from None
