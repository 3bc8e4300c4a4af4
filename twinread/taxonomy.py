"""Taxonomies: labels under categories, of which an answer takes one or several."""

from collections import Counter
from functools import cache, cached_property
from importlib.resources import files
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from twinread.errors import InputError, Message
from twinread.text import fold, storable

PRESETS = ("revico", "advspot")
MAX_LABELS = 2000

_Id = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    AfterValidator(storable),
]
_Prose = Annotated[str, Field(max_length=2000), AfterValidator(storable)]


class _Node(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    id: _Id
    name: _Prose = ""
    name_zh: _Prose = ""

    def name_in(self, language: str) -> str:
        return (language.startswith("zh") and self.name_zh) or self.name or self.id


class Label(_Node):
    definition: _Prose = ""
    definition_zh: _Prose = ""
    retired: bool = False
    """No longer offered, but still valid: earlier answers may hold it."""

    def definition_in(self, language: str) -> str:
        return (language.startswith("zh") and self.definition_zh) or self.definition


class Category(_Node):
    labels: tuple[Label, ...] = Field(min_length=1)


class Taxonomy(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: _Id = "custom"
    multiple: bool = False
    categories: tuple[Category, ...] = Field(min_length=1)

    @classmethod
    def read(cls, data: object) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError.from_validation(error) from None

    @model_validator(mode="after")
    def _labels_are_few_and_distinct(self) -> Self:
        ids = Counter(fold(label.id) for group in self.categories for label in group.labels)
        if ids.total() > MAX_LABELS:
            raise ValueError(Message("A taxonomy holds at most %(most)s labels.", most=MAX_LABELS))
        if repeated := [id_ for id_, count in ids.items() if count > 1]:
            raise ValueError(Message("The label “%(label)s” is there twice.", label=repeated[0]))
        return self

    @cached_property
    def labels(self) -> dict[str, Label]:
        """Return every label by its id, in order, including retired ones."""
        return {label.id: label for group in self.categories for label in group.labels}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        names = [
            (fold(name), label.id)
            for label in self.labels.values()
            for name in {label.name, label.name_zh} - {""}
        ]
        uses = Counter(name for name, _ in names)
        unambiguous = {name: id_ for name, id_ in names if uses[name] == 1}
        return unambiguous | {fold(id_): id_ for id_ in self.labels}

    def has(self, typed: str) -> bool:
        """Return whether `resolve` finds a label with this id or name."""
        return fold(typed) in self._spellings

    def resolve(self, typed: str) -> str:
        """Return the id of the label with this id or name, in any letter case."""
        try:
            return self._spellings[fold(typed)]
        except KeyError:
            raise InputError(
                Message("“%(label)s” is not a label of this taxonomy.", label=typed)
            ) from None

    def keeping_labels_of(self, earlier: "Taxonomy") -> "Taxonomy":
        """Return this taxonomy plus each label that only `earlier` has, retired in its category."""
        data = self.model_dump(mode="json")
        groups = {group["id"]: group for group in data["categories"]}
        for group in earlier.categories:
            for label in group.labels:
                if label.id not in self.labels:
                    category = groups.setdefault(group.id, group.model_dump() | {"labels": []})
                    category["labels"].append(label.model_dump() | {"retired": True})
        return Taxonomy.read(data | {"categories": list(groups.values())})


@cache
def preset(name: str) -> Taxonomy:
    """Return one of `PRESETS`."""
    return Taxonomy.model_validate_json((files("twinread") / f"presets/{name}.json").read_bytes())
