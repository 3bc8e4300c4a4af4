"""Reading a taxonomy from JSON or a table."""

from pathlib import Path

from twinread.errors import InputError, Message, Problem
from twinread.formats.lines import parse_json, read_lines
from twinread.formats.tables import is_table, read_table
from twinread.taxonomy import MAX_LABELS, PRESETS, Taxonomy, preset
from twinread.text import fold

MAX_JSON_BYTES = 5_000_000
_DETAILS = ("name", "definition", "name_zh", "definition_zh")
_NO_CATEGORY = {"id": "labels", "name": "Labels", "name_zh": "标签"}


def load_taxonomy(source: str | Path) -> Taxonomy:
    """Return the named preset, or the taxonomy in a file. A table gives a single-choice one."""
    if isinstance(source, str) and fold(source) in PRESETS:
        return preset(fold(source))
    path = Path(source)
    if not path.is_file():
        cause = Message(
            "This is neither a file nor a preset (%(presets)s).", presets=", ".join(PRESETS)
        )
        raise InputError(Problem(str(source), cause))
    data = _from_table(path) if is_table(path) else _from_json(path)
    try:
        return Taxonomy.read(data)
    except InputError as error:
        raise error.at(path.name) from None


def parse_taxonomy(data: object) -> Taxonomy:
    """Return the named preset, or the taxonomy in parsed JSON. It never reads a file."""
    if not isinstance(data, str):
        return Taxonomy.read(_expand_short_forms(data))
    if fold(data) not in PRESETS:
        raise InputError(
            Message("Give a taxonomy as JSON, or a preset (%(names)s).", names=", ".join(PRESETS))
        )
    return preset(fold(data))


def _from_table(path: Path) -> object:
    categories: dict[str, tuple[str, list[object]]] = {}
    seen: set[str] = set()
    for number, row in read_table(path, ["label"], ["category", *_DETAILS]):
        label, cause = row["label"], None
        if not label:
            cause = Message("The row has no label.")
        elif fold(label) in seen:
            cause = Message("The label “%(label)s” is there twice.", label=label)
        elif len(seen) == MAX_LABELS:
            cause = Message("A taxonomy holds at most %(most)s labels.", most=MAX_LABELS)
        if cause:
            raise InputError(Problem(f"{path.name}, row {number}", cause))
        seen.add(fold(label))
        _, labels = categories.setdefault(fold(row["category"]), (row["category"], []))
        labels.append({"id": label} | {detail: row[detail] for detail in _DETAILS})
    if not seen:
        raise InputError(Problem(path.name, Message("The table holds no labels.")))
    return {
        "categories": [
            ({"id": name} if name else _NO_CATEGORY) | {"labels": labels}
            for name, labels in categories.values()
        ]
    }


def _from_json(path: Path) -> object:
    if path.stat().st_size > MAX_JSON_BYTES:
        cause = Message("The file is larger than %(most)s MB.", most=MAX_JSON_BYTES // 1_000_000)
        raise InputError(Problem(path.name, cause))
    text = "".join(read_lines(path))
    try:
        return _expand_short_forms(parse_json(text))
    except InputError as error:
        raise error.at(path.name) from None


def _expand_short_forms(data: object) -> object:
    """Expand the short forms that people write by hand into `Taxonomy`'s own shape.

    Anything else is returned unchanged, so that `Taxonomy` reports what is wrong with it.
    """
    if isinstance(data, list):
        grouped = any(isinstance(item, dict) and "labels" in _normalise_keys(item) for item in data)
        data = {"categories" if grouped else "labels": data}
    if not isinstance(data, dict):
        return data
    fields = _normalise_keys(data)
    if "categories" not in fields:
        if "labels" in fields:
            fields["categories"] = [_NO_CATEGORY | {"labels": fields.pop("labels")}]
        elif all(isinstance(value, list) for value in data.values()):
            fields = {"categories": data}
        else:
            return fields
    return fields | {"categories": _nodes(fields["categories"], shorthand="labels")}


def _nodes(nodes: object, shorthand: str) -> object:
    """Expand categories or labels.

    A mapping's keys are ids, and a bare value is the `shorthand`.
    """
    if isinstance(nodes, dict):
        nodes = [
            {"id": key}
            | (_normalise_keys(value) if isinstance(value, dict) else {shorthand: value})
            for key, value in nodes.items()
        ]
    if not isinstance(nodes, list):
        return nodes
    if shorthand == "labels":
        return [_category(node) for node in nodes]
    return [_with_id(node) for node in nodes]


def _category(node: object) -> object:
    node = _with_id(node)
    if isinstance(node, dict) and "labels" in node:
        return node | {"labels": _nodes(node["labels"], shorthand="definition")}
    return node


def _with_id(node: object) -> object:
    if type(node) in (str, int):
        return {"id": str(node)}
    if not isinstance(node, dict):
        return node
    fields = _normalise_keys(node)
    return {"id": fields["name"]} | fields if "name" in fields else fields


def _normalise_keys(fields: dict[str, object]) -> dict[str, object]:
    return {key.strip().lower(): value for key, value in fields.items()}
