"""Normalising the language tags that people type."""

import re

from twinread.errors import InputError, Message

UNDETERMINED = "und"
"""BCP 47's tag for an image whose language nobody has given."""

_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}")
_NAMES = {"english": "en", "英文": "en", "英语": "en", "chinese": "zh", "中文": "zh", "汉语": "zh"}


def language_tag(typed: str) -> str:
    """Normalise a tag: `EN` to `en`, `zh_cn` to `zh-CN`, `Chinese` to `zh`, and "" to `und`."""
    text = typed.strip().lower().replace("_", "-") or UNDETERMINED
    text = _NAMES.get(text, text)
    if not _TAG.fullmatch(text):
        raise InputError(
            Message("“%(text)s” is not a language tag such as en, zh or pt-BR.", text=typed)
        )
    language, *subtags = text.split("-")
    return "-".join([language, *(s.title() if len(s) == 4 else s.upper() for s in subtags)])


def base_language(tag: str) -> str:
    """Return the part of a tag that decides who can read an image: `zh` for `zh-CN`."""
    return tag.partition("-")[0]
