"""Validating an image's source, URL, licence and permission to redistribute."""

import re
from collections.abc import Mapping

from twinread.errors import InputError, Message
from twinread.text import fold, require_short

LONGEST = {"source": 500, "url": 2000, "licence": 200}
UNKNOWN_LICENCES = ("", "-", "?", "n/a", "na", "none", "tbd", "unknown", "无", "未知")

_WEB_ADDRESS = re.compile(r"https?://[^\s/?#][^\x00-\x1f]*", re.IGNORECASE)
_YES = ("yes", "y", "true", "1", "是")
_NO = ("no", "n", "false", "0", "否")


def check_rights(texts: Mapping[str, str]) -> None:
    """Validate whichever of `source`, `url` and `licence` are given."""
    require_short(texts, LONGEST)
    if texts.get("url") and not _WEB_ADDRESS.fullmatch(texts["url"]):
        raise InputError(Message("“url” must begin with http:// or https://."))


def is_known(licence: str) -> bool:
    return fold(licence) not in UNKNOWN_LICENCES


def may_redistribute(typed: str) -> bool | None:
    """Parse a yes or no, or return None for ""."""
    if not typed:
        return None
    if fold(typed) not in _YES + _NO:
        raise InputError(Message("“redistribute” is yes or no, not “%(text)s”.", text=typed[:50]))
    return fold(typed) in _YES
