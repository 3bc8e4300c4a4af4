"""The labels kind: labels for the whole image."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import ConfigDict, Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from twinread.boxes import Size
from twinread.errors import Message
from twinread.kinds.base import (
    MAX_PARTS,
    Answer,
    Comparison,
    Difference,
    Kind,
    Rules,
    Scheme,
    Text,
    resolve_labels,
)
from twinread.kinds.labels.scorer import LabelsScorer
from twinread.taxonomy import Taxonomy


@with_config(ConfigDict(extra="forbid"))
class LabelsAnswer(TypedDict):
    labels: Annotated[list[Text], Field(max_length=MAX_PARTS)]


class Labels(Kind):
    name = "labels"
    title = Message("Image labels")
    field = "labels"
    schema = TypeAdapter(LabelsAnswer)
    scorers = (LabelsScorer,)
    default_taxonomy = "advspot"
    needs_taxonomy = True
    causes = {"label": Message("Label")}
    table_columns = ("label",)

    def clean(self, raw: object, taxonomy: Taxonomy | None, size: Size) -> Answer:
        return {"labels": resolve_labels(super().clean(raw, taxonomy, size)["labels"], taxonomy)}

    def fit(self, part: str, taxonomy: Taxonomy | None, size: Size) -> str:
        return resolve_labels([part], taxonomy)[0]

    def compare(self, a: Answer, b: Answer, rules: Rules) -> Comparison:
        first, second = set(a["labels"]), set(b["labels"])
        one_each = len(first) == len(second) == 1
        if one_each and first != second and not (rules.taxonomy and rules.taxonomy.multiple):
            differences = [Difference(("label",), *first, *second)]
        else:
            differences = [
                Difference(("label",), *((label, None) if label in first else (None, label)))
                for label in sorted(first ^ second)
            ]
        return Comparison(
            common={"labels": sorted(first & second)},
            differences=differences,
            marked=bool(first or second),
            ratings=[(tuple(sorted(first)), tuple(sorted(second)))],
        )

    def scheme(self, taxonomy: Taxonomy | None) -> Scheme:
        if taxonomy is None:
            return Scheme((), exclusive=True)
        return Scheme(tuple(taxonomy.labels), exclusive=not taxonomy.multiple)

    def labels_of(self, part: str) -> Sequence[str]:
        return [part]

    def describe(self, part: str) -> str:
        return ""

    def part_from_row(self, row: Mapping[str, str]) -> str:
        return row["label"]
