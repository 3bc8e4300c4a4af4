"""The `Kind` interface, and the types that all kinds' comparisons share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import AfterValidator, Field, TypeAdapter, ValidationError

from twinread.boxes import Size
from twinread.errors import InputError, Message
from twinread.kinds.scorers import Scorer
from twinread.taxonomy import Taxonomy
from twinread.text import storable

Answer = dict[str, Any]
"""An answer as JSON. Under its kind's `field` it holds a list of parts."""

Part = Any
"""One pair, region or label of an answer."""

Rating = tuple[str, ...]
"""The categories, sorted, that one person gave one thing."""

Unit = tuple[str, str]
"""The category that each of two annotators gave one region, or `NOT_MARKED`."""

NOT_MARKED = ""
"""The category of a unit for the person who did not draw it."""
BLANK = "-"
"""The category of a region that has neither text nor labels."""

MAX_PARTS = 1000
Text = Annotated[str, Field(max_length=1000), AfterValidator(storable)]


@dataclass(frozen=True)
class Rules:
    """The project's settings that decide whether two answers agree."""

    taxonomy: Taxonomy | None = None
    min_iou: float = 0.5
    edge_tolerance: float = 3
    text_tolerance: str = "exact"
    """One of `twinread.text.TOLERANCES`."""


class Difference(NamedTuple):
    """One thing for a third person to decide. A side is None where that person has nothing."""

    causes: tuple[str, ...]
    a: Part | None
    b: Part | None
    more_a: Sequence[Part] = ()
    """A's further parts, where one part of B's corresponds to several."""
    more_b: Sequence[Part] = ()

    @classmethod
    def between(cls, causes: tuple[str, ...], a: Sequence[Part], b: Sequence[Part]) -> "Difference":
        """Build a difference from all the parts on each side."""
        return cls(causes, a[0] if a else None, b[0] if b else None, tuple(a[1:]), tuple(b[1:]))

    def a_parts(self) -> list[Part]:
        return [] if self.a is None else [self.a, *self.more_a]

    def b_parts(self) -> list[Part]:
        return [] if self.b is None else [self.b, *self.more_b]

    def swapped(self) -> "Difference":
        return Difference(self.causes, self.b, self.a, self.more_b, self.more_a)


@dataclass(frozen=True)
class Comparison:
    common: Answer
    """The parts on which both agree, merged. With no differences, this is the gold."""
    differences: list[Difference]
    marked: bool
    """Whether either person marked anything."""
    ratings: list[tuple[Rating, Rating]]
    """A's and B's rating of each thing that both rated. κ counts these, unless there are units."""
    counts: dict[str, float] = field(default_factory=dict)
    """The terms of the kind's `ratios`. They do not change when A and B are swapped."""
    units: list[Unit] = field(default_factory=list)
    """What κ counts, for a kind that `has_units`."""

    @property
    def agreed(self) -> bool:
        return not self.differences


class Scheme(NamedTuple):
    """The categories of a rating: one of them if `exclusive`, else each present or absent."""

    categories: tuple[str, ...]
    exclusive: bool


class Ratio(NamedTuple):
    """A figure that divides one of `Comparison.counts` by another, each summed over images."""

    numerator: str
    denominator: str
    title: str
    is_proportion: bool = False


class Kind(ABC):
    """A kind of answer: its schema, how two answers are compared, and how predictions score."""

    name: ClassVar[str]
    title: ClassVar[str]
    field: ClassVar[str]
    schema: ClassVar[TypeAdapter[Any]]
    scorers: ClassVar[Sequence[type[Scorer[Any]]]]
    """The scorers for its predictions, the default first."""
    default_taxonomy: ClassVar[str | None] = None
    needs_taxonomy: ClassVar[bool] = False
    has_tolerances: ClassVar[bool] = False
    """Whether the overlap and the two tolerances of `Rules` apply to this kind."""
    has_oracle: ClassVar[bool] = False
    """Whether an answer may carry `text`, all the text in the image."""
    has_questions: ClassVar[bool] = False
    """Whether questions can be asked about its parts, which then have a box, text and labels."""
    has_units: ClassVar[bool] = False
    """Whether κ counts `Comparison.units`, so that a part which one person missed lowers it."""
    relabelable: ClassVar[bool] = False
    """Whether a lead may change a part's label in the gold, since labels are never disputed."""
    kappa_title: ClassVar[str] = Message("Cohen’s κ")
    rating_titles: ClassVar[Mapping[str, str]] = {}
    """The titles of the scheme's categories, where they are not a taxonomy's labels."""
    ratios: ClassVar[Mapping[str, Ratio]] = {}
    causes: ClassVar[Mapping[str, str]]
    """Each cause of a difference, with its title."""
    table_columns: ClassVar[tuple[str, ...]] = ()
    """The columns that hold one part in a table of answers; none if the kind has no table form."""

    def read(self, raw: object) -> Answer:
        """Validate only an answer's shape."""
        try:
            answer: Answer = self.schema.validate_python(raw)
        except ValidationError as error:
            raise InputError.from_validation(error) from None
        return answer

    def clean(self, raw: object, taxonomy: Taxonomy | None, size: Size) -> Answer:
        """Validate an answer against its project and image, and normalise its labels to ids."""
        answer = self.read(raw)
        parts = [self.fit(part, taxonomy, size) for part in answer[self.field]]
        return answer | {self.field: parts}

    @abstractmethod
    def fit(self, part: Part, taxonomy: Taxonomy | None, size: Size) -> Part:
        """Do what `clean` does, for one part."""

    @abstractmethod
    def compare(self, a: Answer, b: Answer, rules: Rules) -> Comparison:
        """Compare two answers. Swapping `a` and `b` must only swap the sides of the result."""

    def as_gold(self, decision: Answer, rules: Rules) -> Answer:
        """Convert an adjudicator's answer to the form that agreed answers have."""
        return self.compare(decision, decision, rules).common

    def salvage(self, comparison: Comparison) -> Answer | None:
        """Return the gold for a project that drops differences, or None to leave the image out."""
        return comparison.common if comparison.agreed else None

    def sides_taken(
        self, differences: Sequence[Difference], gold: Answer, rules: Rules
    ) -> tuple[int, int]:
        """Count the differences in which the gold has what A said, and those where it has B's."""
        sides = [d.a_parts() for d in differences], [d.b_parts() for d in differences]
        overruled = [
            self.compare({self.field: list(chain(*side))}, gold, rules).differences
            for side in sides
        ]

        def count_upheld(side_index: int, other_index: int) -> int:
            lost = [part for d in overruled[side_index] for part in d.a_parts()]
            removed = [d.a for d in overruled[other_index] if d.b is None]
            return sum(
                all(part not in lost for part in parts)
                if parts
                else all(part in removed for part in opposed)
                for parts, opposed in zip(sides[side_index], sides[other_index], strict=True)
            )

        return count_upheld(0, 1), count_upheld(1, 0)

    @abstractmethod
    def scheme(self, taxonomy: Taxonomy | None) -> Scheme: ...

    @abstractmethod
    def labels_of(self, part: Part) -> Sequence[str]:
        """Return the taxonomy's labels on one part."""

    def relabel(self, part: Part, labels: Sequence[str]) -> Part:
        """Return the part with these labels in place of its own, if the kind is `relabelable`."""
        raise InputError(Message("These labels were agreed or adjudicated, so they stay."))

    @abstractmethod
    def describe(self, part: Part) -> str:
        """Return one part's own text, without its labels."""

    def missing_from(self, text: str, gold: Answer) -> list[str]:
        """Return the texts that a transcription of the whole image must contain, but this lacks."""
        return []

    def part_from_row(self, row: Mapping[str, str]) -> Part:
        """Return the part in a table row whose `table_columns` are not all empty."""
        return {column: row[column] for column in self.table_columns}


def resolve_labels(typed: Iterable[str], taxonomy: Taxonomy | None) -> list[str]:
    """Return the labels' distinct ids, sorted. Raises if the taxonomy does not allow them."""
    typed = list(typed)
    if taxonomy is None:
        if typed:
            raise InputError(
                Message(
                    "The project has no taxonomy, so “%(label)s” is not a label.", label=typed[0]
                )
            )
        return []
    labels = sorted({taxonomy.resolve(label) for label in typed})
    if len(labels) > 1 and not taxonomy.multiple:
        raise InputError(
            Message("The taxonomy allows one label, not: %(labels)s.", labels=", ".join(labels))
        )
    return labels
