"""What the public copy of a release shows of an item.

Every field is listed here, so one that is added to releases later stays private until it is listed.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from twinread.kinds import Kind
from twinread.text import bare, fold

UNNAMED_SOURCE = "Another source"
"""Replaces the name of an imported file, which could lead to the hidden gold."""

_OF_ANY_ITEM = ("id", "name", "image", "sha256", "width", "height", "language", "licence", "split")
_ATTRIBUTION = ("source", "url")
_OF_OPEN_ITEM = (*_OF_ANY_ITEM, *_ATTRIBUTION, "answer", "decided_by", "blind_answers")
_OF_IMPORT = ("format", "partial")
_OF_OPEN_QUESTION = ("id", "question", "answer", "box", "labels", "also_accepted", "boxless")
_OF_PROVENANCE = ("drafted_by", "model", "edited")
_MAX_SHORT_TEXT = 3


def pick(fields: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """Return those of the named fields that are present."""
    return {name: fields[name] for name in names if name in fields}


def open_item(item: Mapping[str, Any]) -> dict[str, Any]:
    """Return an item of an open split, with its gold."""
    questions = [
        pick(question, *_OF_OPEN_QUESTION) | _pick_inside(question, "provenance", _OF_PROVENANCE)
        for question in item["questions"]
    ]
    if imported := _pick_inside(item, "imported", _OF_IMPORT):
        imported["imported"]["from"] = UNNAMED_SOURCE
    return pick(item, *_OF_OPEN_ITEM) | imported | {"questions": questions}


def hidden_item(item: Mapping[str, Any], kind: Kind) -> dict[str, Any]:
    """Return an item of a hidden split, with nothing that gives its gold away.

    A file is often named after what it shows, so the id takes the place of its name. A source, a
    URL or a question that quotes the item's gold is left out.
    """
    gold = {fold(text) for text in _gold_texts(item, kind) if bare(text)}
    attribution = {
        name: text
        for name, text in pick(item, *_ATTRIBUTION).items()
        if not _quotes(unquote(text), gold)
    }
    questions = [
        pick(question, "id", "question")
        for question in item["questions"]
        if not _quotes(question["question"], gold)
        # An imported question keeps the id that its authors gave it.
        and (question["id"].startswith(item["id"]) or not _quotes(question["id"], gold))
    ]
    name = PurePosixPath(item["image"] or item["id"]).name
    shown = pick(item, *_OF_ANY_ITEM) | {"name": name}
    return shown | attribution | {"hidden": True, "questions": questions}


def _pick_inside(fields: Mapping[str, Any], name: str, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: pick(fields[name], *names)} if name in fields else {}


def _gold_texts(item: Mapping[str, Any], kind: Kind) -> Iterator[str]:
    yield item["answer"].get("text", "")
    for part in item["answer"][kind.field]:
        if isinstance(part, str):
            yield part
        else:
            yield from pick(part, "text", "wrong", "correct").values()
    for question in item["questions"]:
        yield from (question["answer"], *question.get("also_accepted", ()))


def _quotes(text: str, gold: set[str]) -> bool:
    """Return whether `text` has one of the folded gold texts, whatever its spaces and punctuation.

    A very short Latin one must be a whole word, since "a" is inside almost any sentence.
    """
    letters, words = bare(text), set(re.findall(r"[a-z0-9]+", fold(text)))
    return any(
        wanted in words
        if len(wanted) <= _MAX_SHORT_TEXT and wanted.isascii()
        else wanted in letters
        for wanted in map(bare, gold)
    )
