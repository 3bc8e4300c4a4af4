"""A taxonomy for a file that has labels and none of its own."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from twinread.errors import InputError
from twinread.kinds.base import Text
from twinread.taxonomy import Taxonomy, preset
from twinread.text import fold

_AS_IN_ADVSPOTS_PAPER = {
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
    """The taxonomy, and each label's id. Unless one is `wanted`, it is AdvSpot's or a new one.

    A label that `wanted` lacks keeps its name, for whoever checks the answers to report by row.
    """
    if not (distinct := list(dict.fromkeys(labels))):
        return wanted, {}
    taxonomy = wanted or preset("advspot")
    if not wanted and not all(_id_in(taxonomy, label) for label in distinct):
        taxonomy = _made_of(distinct)
    return taxonomy, {label: _id_in(taxonomy, label) or label.name for label in distinct}


def _id_in(taxonomy: Taxonomy, label: Label) -> str:
    name = fold(label.name)
    usual = _AS_IN_ADVSPOTS_PAPER.get(name, name.removesuffix(" text"))
    for spelling in (f"{label.category}-{name}", name, usual):
        with suppress(InputError):
            return taxonomy.resolve(spelling)
    return ""


def _made_of(labels: Sequence[Label]) -> Taxonomy:
    """A name that two categories have is a label of each."""
    categories: dict[str, tuple[str, list[object]]] = {}
    seen: set[tuple[str, str]] = set()
    names: set[str] = set()
    for category, name in labels:
        if (key := (fold(category), fold(name))) not in seen:
            id_ = f"{category}-{name}" if fold(name) in names else name
            categories.setdefault(fold(category), (category, []))[1].append({"id": id_})
            seen.add(key)
            names.add(fold(name))
    groups = [{"id": name or "labels", "labels": own} for name, own in categories.values()]
    return Taxonomy.read({"name": "imported", "multiple": True, "categories": groups})
