"""Finished gold in one shape, whichever format it came in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from twinread.boxes import Size
from twinread.errors import Problem
from twinread.kinds.base import Answer, Kind
from twinread.languages import UNDETERMINED
from twinread.taxonomy import Taxonomy


@dataclass(frozen=True, eq=False)
class Picture:
    """Records that name the same file share one."""

    name: str
    read: Callable[[], bytes] | None = None
    """None where the file only names it. Safe in threads."""
    id: str = ""
    size: Size | None = None
    withheld_sha256: str = ""
    """The hash of a file that may not be passed on."""

    def tails(self) -> list[str]:
        """Its name, which may be a path on another machine, with ever fewer of its folders."""
        steps = [step for step in self.name.replace("\\", "/").split("/") if step not in ("", ".")]
        return ["/".join(steps[-n:]) for n in range(len(steps), 0, -1)]


class Asked(NamedTuple):
    id: str
    wording: str
    place: int
    """That of its region in the record's answer."""
    also_accepted: Sequence[str] = ()
    boxless: bool = False
    provenance: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Record:
    """An item of a release, or a row that asks one question."""

    where: str
    picture: Picture
    answer: Answer
    questions: Sequence[Asked]
    origin: Mapping[str, Any]
    """What a release of it says of where it came from."""
    language: str = UNDETERMINED
    rights: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Finished:
    kind: Kind
    taxonomy: Taxonomy | None
    records: Sequence[Record]
    problems: Sequence[Problem] = ()
    """What is wrong with the rows that gave no record."""
    of_rows: bool = False
    """Whether boxes are on the scale of 0 to 1000, and several records may share an image."""
    has_agreement: bool = False
    """Whether the file also says how far its annotators agreed, which no record holds."""
    unit: str = "any"
    repaired: int = 0
    """How many of its polygons crossed themselves."""
