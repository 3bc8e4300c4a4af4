"""The `Scorer` interface.

A scorer turns each prediction into counts, and metrics divide their sums. Counts add up, so any set
of cases can be scored from the same tallies: a language, a resample of images, or a single reply.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from twinread.boxes import Box, Size
from twinread.errors import Message
from twinread.languages import UNDETERMINED
from twinread.polygons import Points
from twinread.taxonomy import Taxonomy

Counts = Mapping[str, float]

UNKNOWN_SIZE = (10**9, 10**9)
"""The size of an item whose ground truth came without its image."""

_Predicted = TypeVar("_Predicted")


class Question(NamedTuple):
    id: str
    answer: str
    box: Box
    labels: Sequence[str] = ()
    wording: str = ""
    """The question that a model is asked. Scoring does not use it."""
    also_accepted: Sequence[str] = ()
    """Other answers that are also correct."""
    boxless: bool = False
    """Whether the answer's location is unknown, so that `box` is just the whole image."""


class Item(NamedTuple):
    id: str
    answer: Mapping[str, Any]
    language: str = UNDETERMINED
    size: Size = (1000, 1000)
    questions: Sequence[Question] = ()
    split: str = ""


class Case(NamedTuple):
    """What one prediction answers: an item, or a question about it."""

    id: str
    item: Item


class Tally(NamedTuple):
    counts: Counts
    labelled: Sequence[tuple[Sequence[str], Counts]]
    """Counts for `Scorer.label_metrics`. They are added once to each label and category named."""


class Marked(NamedTuple):
    """One part of the gold or of a prediction, for display."""

    text: str
    matched: bool
    """Whether the other side has it too."""
    labels: Sequence[str] = ()
    box: Box | None = None
    """In pixels."""
    polygon: Points | None = None
    ignored: bool = False
    """Whether it is an ignored region, or a prediction in one. No score counts it."""


Sides = tuple[list[Marked], list[Marked]]
"""The gold's parts, and the prediction's."""


class Metric(NamedTuple):
    key: str
    """Its path in a report, with a dot between the keys of nested objects."""
    title: str
    numerator: Counts
    """The weight of each count in the numerator."""
    denominator: Counts
    heading: str = ""
    """The title of the object that holds it."""
    main: bool = False
    """Whether it belongs in a table that has room for only a few."""
    macro: bool = False
    """Whether it is the mean over classes, each of which has its own counts, as `tp:CLASS`."""
    harmonic_mean_of: tuple[str, str] | None = None
    """The keys of two other metrics. The denominator then only says what `n` counts."""

    @property
    def is_ratio(self) -> bool:
        """Return whether it is one sum over another, so that it can be split by image."""
        return not (self.macro or self.harmonic_mean_of)


class Scorer(ABC, Generic[_Predicted]):
    """One way to score predictions against the items of one benchmark."""

    name: ClassVar[str]
    title: ClassVar[str]
    metrics: ClassVar[Sequence[Metric]]
    headline: ClassVar[str]
    """The key of the metric that ranks runs. A case is right if it gets full marks there."""
    label_metrics: ClassVar[Sequence[Metric]]
    label_headline: ClassVar[str]
    totals: ClassVar[Sequence[str]] = ()
    """The counts whose sums a report shows."""
    label_totals: ClassVar[Sequence[str]] = ()
    example: ClassVar[str]
    """An example of a parsed answer, for the error message about a malformed one."""
    needs_every_part: ClassVar[bool] = False
    """Whether a part that the gold lacks counts against a prediction that finds it."""

    def __init__(self, items: Sequence[Item], taxonomy: Taxonomy | None) -> None:
        self.items, self.taxonomy = items, taxonomy

    def cases(self) -> Iterator[Case]:
        return (Case(item.id, item) for item in self.items)

    @abstractmethod
    def read_answer(self, answer: object, case: Case) -> _Predicted | None:
        """Parse an answer, even a wrong one. Return None if it has the wrong shape."""

    @abstractmethod
    def read_reply(self, reply: str, case: Case) -> _Predicted | None:
        """Parse a raw reply. Return None if it cannot be parsed."""

    @abstractmethod
    def tally(self, case: Case, predicted: _Predicted | None, reply: str | None) -> Tally:
        """Count one case. `predicted` is None for a missing or unparsable prediction."""

    @abstractmethod
    def sides(self, case: Case, predicted: _Predicted | None, reply: str | None) -> Sides:
        """Return the gold's and the prediction's parts, each marked as matched or not."""

    def gold_boxes(self, case: Case) -> list[Box]:
        """Return the boxes that a right prediction gives, in pixels."""
        return []

    def undefined(self, totals: Counts) -> Collection[str]:
        """Return the keys of the metrics that mean nothing for predictions with these totals."""
        return ()

    def warnings(self, totals: Counts) -> Iterator[Message]:
        """Yield reasons to doubt a score with these summed counts."""
        return iter(())


def retrieval_metrics(prefix: str = "", heading: str = "") -> list[Metric]:
    """Return the precision, recall and F1 metrics, over the counts from `count_hits`."""
    tp, fp, fn = count_hits(prefix, 0, 0, 0)
    return [
        Metric(f"{prefix}precision", Message("Precision"), {tp: 1}, {tp: 1, fp: 1}, heading),
        Metric(f"{prefix}recall", Message("Recall"), {tp: 1}, {tp: 1, fn: 1}, heading),
        Metric(f"{prefix}f1", Message("F1"), {tp: 2}, {tp: 2, fp: 1, fn: 1}, heading, main=True),
    ]


def recall_metric(prefix: str, heading: str) -> Metric:
    """Return the recall metric, which is a label's only one if predictions have no labels."""
    return retrieval_metrics(prefix, heading)[1]._replace(main=True)


def count_hits(prefix: str, shared: int, predicted: int, gold: int) -> dict[str, int]:
    return {f"{prefix}tp": shared, f"{prefix}fp": predicted - shared, f"{prefix}fn": gold - shared}
