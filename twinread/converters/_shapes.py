"""The types of a release's fields, for formats that declare their columns."""

from collections.abc import Mapping
from typing import Any

from twinread.kinds import Kind

Shape = type[str | int | float] | list["Shape"] | Mapping[str, "Shape"]
"""A type, a list that holds the shape of its members, or the shapes of an object's fields."""

ITEM: Mapping[str, Shape] = {
    "id": str,
    "name": str,
    "width": int,
    "height": int,
    **dict.fromkeys(("language", "source", "url", "licence", "sha256", "decided_by"), str),
    "split": str,
}
QUESTION: Mapping[str, Shape] = {
    "id": str,
    "question": str,
    "answer": str,
    "also_accepted": [str],
    "box": [float],
    "labels": [str],
}


def answer_shape(kind: Kind) -> dict[str, Shape]:
    root = kind.schema.json_schema()

    def read_fields(schema: Mapping[str, Any]) -> dict[str, Shape]:
        return {name: read_shape(field) for name, field in schema["properties"].items()}

    def read_shape(schema: Mapping[str, Any]) -> Shape:
        if "$ref" in schema:
            return read_fields(root["$defs"][schema["$ref"].rpartition("/")[2]])
        if schema["type"] == "array":
            return [read_shape(schema["items"])]
        return float if schema["type"] == "number" else str

    return read_fields(root)


def apply_shape(value: Any, shape: Shape) -> Any:
    """Return the value with exactly the shape's fields. A missing one is [] or None."""
    if isinstance(shape, Mapping):
        if value is None:
            return None
        return {name: apply_shape(value.get(name), field) for name, field in shape.items()}
    if isinstance(shape, list):
        return [apply_shape(member, shape[0]) for member in value or ()]
    return None if value is None else shape(value)


def list_questions(item: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return an item's questions. A boxless one gets None in place of the whole-image box."""
    return [q | {"box": None} if q.get("boxless") else q for q in item["questions"]]
