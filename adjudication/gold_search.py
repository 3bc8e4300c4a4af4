"""Searching the text of the gold."""

import unicodedata

from django.db.models import QuerySet

from adjudication.models import Gold
from annotation.models import Project
from twinread import kinds

_TEXT_KEYS = ("text", "wrong", "correct")


def search_text_of(body: kinds.Answer) -> str:
    """Return `Gold.search_text`: each transcription and correction on a line, folded.

    It is stored because the databases can neither fold case alike nor search JSON quickly.
    """
    parts = [body, *body.get("regions", ()), *body.get("pairs", ())]
    return "\n".join(_fold(part[key]) for part in parts for key in _TEXT_KEYS if key in part)


def gold_containing(project: Project, text: str) -> QuerySet[Gold]:
    """Return the current gold that has `text`, whatever its letter case, width and spacing."""
    return Gold.objects.current().filter(item__project=project, search_text__contains=_fold(text))


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
