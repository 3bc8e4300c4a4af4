"""The labels that files of answers use, and adding them to a taxonomy."""

from collections.abc import Mapping
from itertools import chain

from twinread.kinds import Answer, Kind
from twinread.taxonomy import Taxonomy
from twinread.text import fold

_DEFAULT_CATEGORY = "labels"


class FoundLabels:
    def __init__(self) -> None:
        self._fields: dict[str, str] = {}
        self._has_several = False

    def add(self, labels: Mapping[str, str]) -> None:
        """Record the labels of one region, pair or image, each with the field that held it."""
        for label, field in labels.items():
            self._fields.setdefault(label, field)
        self._has_several |= len(labels) > 1

    def add_from(self, kind: Kind, answer: Answer) -> None:
        groups = [kind.labels_of(part) for part in answer[kind.field]]
        # In such an answer each part is a label, and together they label one image.
        for labels in [list(chain(*groups))] if kind.field == "labels" else groups:
            self.add(dict.fromkeys(labels, ""))

    def missing_from(self, taxonomy: Taxonomy | None) -> list[str]:
        """Return the labels that the taxonomy lacks, each in its first spelling."""
        missing: dict[str, str] = {}
        for label in self._fields:
            if label.strip() and not (taxonomy and taxonomy.has(label)):
                missing.setdefault(fold(label), label)
        return list(missing.values())

    def added_to(self, taxonomy: Taxonomy | None, kind: Kind) -> Taxonomy | None:
        """Return the taxonomy with the missing labels, in a category for each field."""
        if not (missing := self.missing_from(taxonomy)):
            return taxonomy
        data = taxonomy.model_dump(mode="json") if taxonomy else {"categories": []}
        groups = {fold(group["id"]): group for group in data["categories"]}
        for label in missing:
            name = self._fields[label] or _DEFAULT_CATEGORY
            groups.setdefault(fold(name), {"id": name, "labels": []})["labels"].append(
                {"id": label}
            )
        needs_several = self._has_several and kind.field != "pairs"  # A pair has one type.
        multiple = needs_several or bool(taxonomy and taxonomy.multiple)
        return Taxonomy.read(data | {"categories": list(groups.values()), "multiple": multiple})
