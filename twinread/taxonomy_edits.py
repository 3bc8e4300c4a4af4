"""Changing some labels and categories of a taxonomy, and leaving the rest as it is."""

import re
from collections.abc import Container, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from twinread.errors import InputError, Message
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_Node = dict[str, Any]
_MAX_ID_STEM = 90


class LabelEdit(NamedTuple):
    id: str
    """Empty for a new label. A renamed label keeps its id, so earlier answers still refer to it."""
    category: str
    """A category's name. An unknown name makes a new category."""
    texts: Mapping[str, str]
    removed: bool = False


class CategoryEdit(NamedTuple):
    id: str
    name: str
    name_zh: str


def apply_edits(
    taxonomy: Taxonomy | None,
    labels: Sequence[LabelEdit],
    categories: Sequence[CategoryEdit] = (),
    *,
    multiple: bool | None = None,
) -> Taxonomy | None:
    """Return the edited taxonomy, or None if no label is left."""
    data: _Node = taxonomy.model_dump(mode="json") if taxonomy else {"categories": []}
    groups: list[_Node] = data["categories"]
    by_name = {fold(_display_name(group)): group for group in groups}
    for edit in [*categories, *_implied_renames(groups, labels, categories)]:
        _rename(groups, by_name, edit)
    category_by_label = {label["id"]: group for group in groups for label in group["labels"]}
    ids = set(map(fold, category_by_label))
    for label in labels:
        if fold(label.category) not in by_name:
            id_ = _new_id(label.category, {fold(group["id"]) for group in groups})
            groups.append({"id": id_, "name": label.category, "labels": []})
            by_name[fold(label.category)] = groups[-1]
        _edit_label(label, category_by_label.get(label.id), by_name[fold(label.category)], ids)
    data["categories"] = [group for group in groups if group["labels"]]
    data |= {} if multiple is None else {"multiple": multiple}
    return Taxonomy.read(data) if data["categories"] else None


def _display_name(node: _Node) -> str:
    return str(node["name"] or node["id"])


def _implied_renames(
    groups: Sequence[_Node], labels: Sequence[LabelEdit], renames: Sequence[CategoryEdit]
) -> list[CategoryEdit]:
    """Treat moving all of a category's labels to a new name as a rename, keeping `name_zh`."""
    targets = {label.id: label.category for label in labels}
    taken = {fold(_display_name(group)) for group in groups} | {fold(edit.name) for edit in renames}
    implied = []
    for group in groups:
        name, *others = {targets.get(label["id"], "") for label in group["labels"]}
        is_respelling = name != _display_name(group) and fold(name) == fold(_display_name(group))
        if name and not others and (is_respelling or fold(name) not in taken):
            taken.add(fold(name))
            name_zh = next((e.name_zh for e in renames if e.id == group["id"]), group["name_zh"])
            implied.append(CategoryEdit(group["id"], name, name_zh))
    return implied


def _rename(groups: Sequence[_Node], by_name: dict[str, _Node], edit: CategoryEdit) -> None:
    """Rename a category. The old name stays in `by_name`, since label edits may still use it."""
    for group in groups:
        if group["id"] == edit.id:
            if by_name.setdefault(fold(edit.name), group) is not group:
                raise InputError(Message("The name “%(name)s” is taken.", name=edit.name))
            group.update(name=edit.name, name_zh=edit.name_zh)


def _edit_label(edit: LabelEdit, source: _Node | None, target: _Node, ids: set[str]) -> None:
    position = len(target["labels"])
    if source is not None:
        index = [label["id"] for label in source["labels"]].index(edit.id)
        del source["labels"][index]
        position = index if source is target else position
    if edit.removed:
        return
    name = edit.texts["name"]
    if not edit.id and any(fold(_display_name(label)) == fold(name) for label in target["labels"]):
        raise InputError(Message("The label “%(label)s” is there twice.", label=name))
    id_ = edit.id or _new_id(name, ids)
    ids.add(fold(id_))
    target["labels"].insert(position, {"id": id_, **edit.texts})


def _new_id(name: str, taken: Container[str]) -> str:
    stem = ("-".join(re.findall(r"\w+", fold(name))) or fold(name))[:_MAX_ID_STEM]
    candidates = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(id_ for id_ in candidates if id_ not in taken)
