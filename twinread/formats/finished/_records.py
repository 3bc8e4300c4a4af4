"""The records that every format of finished gold is read into."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from twinread.boxes import Size
from twinread.errors import Message, Problem
from twinread.kinds.base import Answer, Kind
from twinread.languages import UNDETERMINED
from twinread.taxonomy import Taxonomy


@dataclass(frozen=True, eq=False)
class Picture:
    """An image that the gold refers to. Records that name the same file share one."""

    name: str
    read: Callable[[], bytes] | None = None
    """Reads the file, and is thread-safe. None if the image is only named."""
    id: str = ""
    size: Size | None = None
    withheld_sha256: str = ""
    """The hash of a file that may not be redistributed."""

    def tails(self) -> list[str]:
        """Return the name, which may be a path on another machine, with ever fewer folders."""
        steps = [step for step in self.name.replace("\\", "/").split("/") if step not in ("", ".")]
        return ["/".join(steps[-n:]) for n in range(len(steps), 0, -1)]


class Asked(NamedTuple):
    id: str
    wording: str
    place: int
    """The index of its region in the record's answer."""
    also_accepted: Sequence[str] = ()
    boxless: bool = False
    provenance: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Record:
    """An item of a release, or a row with one question."""

    where: str
    picture: Picture
    answer: Answer
    questions: Sequence[Asked]
    origin: Mapping[str, Any]
    """The fields with which a later release states where it came from."""
    language: str = UNDETERMINED
    rights: Mapping[str, str] = field(default_factory=dict)
    redistributable: bool = True
    split: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    fit: Callable[[Size], Answer] | None = None
    """Returns the answer for an image of this size, in place of `answer`."""


@dataclass(frozen=True)
class Finished:
    kind: Kind
    taxonomy: Taxonomy | None
    records: Sequence[Record]
    problems: Sequence[Problem] = ()
    """The problems of the rows that gave no record."""
    of_rows: bool = False
    """Whether boxes are on the scale of 0 to 1000, and several records may share an image."""
    has_agreement: bool = False
    """Whether the file also reports its annotators' agreement, which is not imported."""
    unit: str = "any"
    repaired: int = 0
    """How many of its polygons crossed themselves and were repaired."""
    extends_taxonomy: bool = False
    """Whether `taxonomy` is the project's with labels added, which is safe at any time."""
    notes: Callable[[], Sequence[Message]] = tuple
    """Returns what was converted or left out, once the answers have been fitted."""
