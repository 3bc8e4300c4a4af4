"""Choosing or building a taxonomy for a file that has labels but no taxonomy."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from twinread.errors import InputError
from twinread.kinds.base import Text
from twinread.taxonomy import Taxonomy, preset
from twinread.text import fold

_ADVSPOT_PAPER_NAMES = {
    "stylized glyphs": "stylized",
    "post-processing artifacts": "post-processing",
    "symbol-based encoding": "symbol-encoding",
    "dot-pattern encoding": "dot-encoding",
    "line-pattern encoding": "line-encoding",
}


class Label(NamedTuple):
    category: Text
    name: Text


def resolve_all(
    labels: Sequence[Label], wanted: Taxonomy | None
) -> tuple[Taxonomy | None, dict[Label, str]]:
    """Return the taxonomy and each label's id. Without `wanted`, use AdvSpot's or build one.

    A label that `wanted` lacks keeps its name, so that validation can report it with its row.
    """
    if not (distinct := list(dict.fromkeys(labels))):
        return wanted, {}
    taxonomy = wanted or preset("advspot")
    if not wanted and not all(_find_id(taxonomy, label) for label in distinct):
        taxonomy = _build_taxonomy(distinct)
    return taxonomy, {label: _find_id(taxonomy, label) or label.name for label in distinct}


def _find_id(taxonomy: Taxonomy, label: Label) -> str:
    name = fold(label.name)
    usual = _ADVSPOT_PAPER_NAMES.get(name, name.removesuffix(" text"))
    for spelling in (f"{label.category}-{name}", name, usual):
        with suppress(InputError):
            return taxonomy.resolve(spelling)
    return ""


def _build_taxonomy(labels: Sequence[Label]) -> Taxonomy:
    """Build a taxonomy. A name that occurs in two categories becomes a label in each."""
    categories: dict[str, tuple[str, list[object]]] = {}
    seen: set[tuple[str, str]] = set()
    names: set[str] = set()
    for category, name in labels:
        if (key := (fold(category), fold(name))) not in seen:
            id_ = f"{category}-{name}" if fold(name) in names else name
            categories.setdefault(fold(category), (category, []))[1].append({"id": id_})
            seen.add(key)
            names.add(fold(name))
    groups = [{"id": name or "labels", "labels": members} for name, members in categories.values()]
    return Taxonomy.read({"name": "imported", "multiple": True, "categories": groups})
