"""A release's facts about the models whose suggestions assisted its annotators."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from annotation.models import Project
from annotation.queue.suggestions import assisted_seats
from exports.rows import Row
from twinread.formats.statements import Facts
from twinread.text import fold


class Assistance:
    """Counts the released images on which an answer was given with a suggestion."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._splits: dict[int, str] = {}

    def add(self, row: Row) -> None:
        self._splits[row["pk"]] = row["split"]

    def facts(self) -> list[dict[str, Any]]:
        path = "subject__item__suggestion__"
        assisted = assisted_seats(self._project).values_list(
            "subject__item", f"{path}model_name", f"{path}model_id"
        )
        models = defaultdict[tuple[str, str], Counter[str]](Counter)
        for item, name, id_ in assisted.iterator():
            if item in self._splits:
                models[name, id_][self._splits[item]] += 1
        return [
            {"model": name, "id": id_, "images": n.total(), "by_split": dict(sorted(n.items()))}
            for (name, id_), n in sorted(models.items())
        ]


def public_assistance(facts: Facts, hidden_splits: Collection[str]) -> list[dict[str, Any]]:
    """Return the facts for the open splits alone, since a model's output hints at hidden gold."""
    models = []
    for model in facts["counts"].get("assisted", ()):
        splits = {s: n for s, n in model["by_split"].items() if s not in hidden_splits}
        if splits:
            models.append(model | {"images": sum(splits.values()), "by_split": splits})
    return models


def has_assisted(facts: Facts, *names: str) -> bool:
    """Return whether a model with one of these names or ids made suggestions for a release."""
    models = facts["counts"].get("assisted", ())
    known = {fold(model[key]) for model in models for key in ("model", "id")}
    return any(name and fold(name) in known for name in names)
