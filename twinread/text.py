"""Normalising text for comparison, and checking that it can be stored. It is stored as typed."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import takewhile

from twinread.errors import InputError, Message

# Scripts written without spaces, where one character is one token: Han and kana.
_UNSPACED = "\u3041-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_CHUNK = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")
_RUN = re.compile(f"[{_UNSPACED}]|[^{_UNSPACED}]+")
_LETTER = f"[^\\W\\d_{_UNSPACED}]"
# These, and Thai, Lao, Myanmar and Khmer, have no visible boundaries between words.
_NO_WORD_BOUNDARIES = re.compile(
    f"[{_UNSPACED}\u3005-\u3007\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]"
)
_NOT_ALPHANUMERIC = re.compile("[^a-z0-9]+")
_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
UNSTORABLE_CHARACTERS = "\x00\ud800-\udfff"
"""NUL and half surrogate pairs, as a regex range. PostgreSQL and UTF-8 files cannot hold them."""
_UNSTORABLE = re.compile(f"[{UNSTORABLE_CHARACTERS}]")


def tidy(text: str) -> str:
    """Apply NFKC, and collapse and trim white space."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def normalise(text: str) -> str:
    """Return text as it is compared: `tidy`, with straight apostrophes and quotation marks."""
    text = tidy(text)
    return text if text.isascii() else text.translate(_STRAIGHT_QUOTES)


def fold(text: str) -> str:
    """Apply `normalise`, and fold letter case."""
    return normalise(text).casefold()


def fold_name(name: str) -> str:
    """Return the form in which account names are compared. It is stored, so it must not change."""
    return tidy(name).casefold()


def bare(text: str) -> str:
    """Apply `fold`, and keep only letters, marks and digits, in any script."""
    if text.isascii():
        return _NOT_ALPHANUMERIC.sub("", text.lower())
    return "".join(c for c in fold(text) if unicodedata.category(c)[0] in "LMN")


TOLERANCES = {"exact": normalise, "case": fold, "letters": bare}
"""The text tolerances, each with the function under which two transcriptions must be equal."""


def contains_words(text: str, part: str) -> bool:
    """Return whether `part` occurs in `text` as whole words. Neither is normalised here."""
    pattern = r"\s*".join(r"\s+".join(map(re.escape, run.split())) for run in _RUN.findall(part))
    before = f"(?<!{_LETTER})" if re.match(_LETTER, part) else ""
    after = f"(?!{_LETTER})" if re.match(_LETTER, part[-1:]) else ""
    return re.search(before + pattern + after, text) is not None


def contains_whole_words(text: str, part: str) -> bool:
    """Return whether `bare(part)` occurs in `bare(text)`, from a word's start to a word's end."""
    letters: list[str] = []
    boundaries = {0}
    for character in fold(text):
        is_letter = unicodedata.category(character)[0] in "LMN"
        if not is_letter or _NO_WORD_BOUNDARIES.match(character):
            boundaries.update((len(letters), len(letters) + is_letter))
        if is_letter:
            letters.append(character)
    boundaries.add(len(letters))
    joined, wanted = "".join(letters), bare(part)
    return bool(wanted) and any(
        start + len(wanted) in boundaries and joined.startswith(wanted, start)
        for start in boundaries
    )


def require_short(texts: Mapping[str, str], max_lengths: Mapping[str, int]) -> None:
    """Raise InputError if any of the named fields is longer than its limit."""
    for name, maximum in max_lengths.items():
        if len(texts.get(name, "")) > maximum:
            raise InputError(
                Message("“%(name)s” is longer than %(most)s characters.", name=name, most=maximum)
            )


def tokens(text: str) -> list[str]:
    """Split text into Chinese characters and words. Punctuation around a word is a token too."""
    result = []
    for chunk in _CHUNK.findall(tidy(text)):
        before = "".join(takewhile(_is_punctuation, chunk))
        rest = chunk[len(before) :]
        after = "".join(takewhile(_is_punctuation, reversed(rest)))[::-1]
        result += [part for part in (before, rest.removesuffix(after), after) if part]
    return result


def is_storable(text: str) -> bool:
    return not _UNSTORABLE.search(text)


def storable(text: str) -> str:
    """Return the text, or raise ValueError if it cannot be stored. For use as a validator."""
    if not is_storable(text):
        raise ValueError(Message("The text holds a NUL or a broken Unicode character."))
    return text


def replace_unstorable(text: str) -> str:
    """Replace each character that cannot be stored with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def escape_unstorable(text: str) -> str:
    """Replace each character that cannot be stored with its backslash escape."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith("P")
