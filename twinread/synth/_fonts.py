"""Finding fonts: matplotlib's for Latin letters, the system's for Chinese, or the user's own."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from PIL import ImageFont

from twinread.errors import InputError, Problem

_LATIN = ("DejaVuSerif-Bold", "DejaVuSans-Bold", "STIXGeneralBol", "STIXGeneralBolIta")
_CHINESE = (
    ("NotoSansCJK-Bold.ttc", 2),
    ("NotoSansCJK-Regular.ttc", 2),
    ("wqy-microhei.ttc", 0),
    ("wqy-zenhei.ttc", 0),
    ("Hiragino Sans GB.ttc", 0),
    ("msyhbd.ttc", 0),
)
_SAMPLES = {"en": "AZaz09", "zh": "中们这说"}
_MISSING_GLYPH = "\U0010ffff"

NO_CHINESE_FONT = (
    "This machine has no Chinese font. Install one (on Debian or Ubuntu: apt install "
    "fonts-noto-cjk), or name a font file with --font."
)


class Face(NamedTuple):
    path: str
    number: int = 0

    def at(self, size: int) -> ImageFont.FreeTypeFont:
        return _font(self, size)

    def covers(self, text: str) -> bool:
        """Return whether the font has a glyph for every character."""
        return all(_glyph(self, c) != _glyph(self, _MISSING_GLYPH) for c in text if c != " ")


def faces(language: str, files: Sequence[Path] = ()) -> list[Face]:
    """Return those of `files` that support `en` or `zh`, or else the default fonts, if any."""
    usable = [face for face in map(_open_face, files) if face.covers(_SAMPLES[language])]
    return usable or (
        _find_chinese_faces() if language == "zh" else [bundled_face(name) for name in _LATIN]
    )


@cache
def bundled_face(name: str) -> Face:
    """Return a font that matplotlib ships. No smaller, established package has DejaVu and STIX."""
    # Importing matplotlib only to learn its folder would take a third of a second.
    matplotlib = find_spec("matplotlib")
    assert matplotlib
    assert matplotlib.origin
    return Face(str(Path(matplotlib.origin).with_name("mpl-data") / f"fonts/ttf/{name}.ttf"))


@cache
def _find_chinese_faces() -> list[Face]:
    for name, number in _CHINESE:
        with suppress(OSError):  # Given a bare name, Pillow searches the system's font folders.
            return [Face(str(ImageFont.truetype(name, index=number).path), number)]
    return []


def _open_face(file: Path) -> Face:
    try:
        face = Face(str(ImageFont.truetype(file).path))
        if any(map(face.covers, _SAMPLES.values())):
            return face
        cause = "This font has neither Latin letters nor Simplified Chinese."
    except OSError:
        cause = "There is no TrueType or OpenType font here."
    raise InputError(Problem(str(file), cause))


@lru_cache(maxsize=128)
def _font(face: Face, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(face.path, size, face.number, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=20_000)
def _glyph(face: Face, character: str) -> bytes:
    return bytes(face.at(16).getmask(character))
