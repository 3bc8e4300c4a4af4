"""Keeping what was blacked out in an image out of the text of a release."""

import re
from typing import Any

from annotation.images.blackouts import Blackout
from twinread.kinds import Kind
from twinread.text import fold

_ADDRESS = re.compile(r"://|\bwww\.", re.IGNORECASE)


def redact_row(row: dict[str, Any], blackout: Blackout, kind: Kind) -> None:
    """Remove from a released row the hidden text, and each address that leads to the original."""
    row["url"], row["metadata"] = "", {}
    if _ADDRESS.search(row["source"]):
        row["source"] = ""
    if _ADDRESS.search(row["name"]):
        row["name"] = f"{row['key']}.{row['image__extension']}"
    if "synthesis" in (row["imported__facts"] or ()):
        row["imported__facts"]["synthesis"] = {}  # It quotes the text that was drawn.
    if gold := row["gold__body"]:
        row["gold__body"] = redacted = blackout.redact(kind, gold)
        hidden = [part for part in gold[kind.field] if part not in redacted[kind.field]]
        texts = [text for part in hidden if (text := fold(kind.describe(part)))]
        row["questions"] = [q for q in row["questions"] if not _reveals(q, blackout, texts)]


def _reveals(question: dict[str, Any], blackout: Blackout, hidden_texts: list[str]) -> bool:
    """Return whether a question asks about hidden text, or may quote it to point at other text."""
    wording = question["question"]
    return (
        blackout.hides(question["answer"], question)
        or blackout.hides(wording)
        or any(text in fold(wording) for text in hidden_texts)
    )
