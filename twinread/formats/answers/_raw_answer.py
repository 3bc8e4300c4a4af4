"""The unvalidated answer that every format's reader yields, and the log of problems and notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from twinread.boxes import Size
from twinread.errors import InputError, Message, Problem
from twinread.formats.lines import MAX_PROBLEMS
from twinread.languages import UNDETERMINED
from twinread.text import storable

_T = TypeVar("_T")
_MAX_EXPLANATIONS = 12


class NameSource(Enum):
    """Where a file's name for an image came from, which decides how loosely it is matched."""

    OWN = auto()
    """Written for Twinread."""
    PATH = auto()
    """Another tool's path. It may start at another folder, or lack its suffix."""
    ADDRESS = auto()
    """Like `PATH`, but its folders are those of a server."""


class DrawnPart(NamedTuple):
    """A part of an answer whose shape still has to be fitted to the image."""

    entry: str
    """Its location in the file."""
    part: dict[str, Any]
    has_given_points: bool


class Stamp(NamedTuple):
    """What recognises a Label Studio annotation in another export."""

    fingerprint: int
    is_certain: bool
    """Whether it includes a time so exact that nobody else's annotation can have it."""


class Given(NamedTuple):
    """One annotator's answer to one image, not yet validated."""

    where: str
    image: str
    annotator: str
    """Empty at first, if the format does not name annotators."""
    answer: Any
    """A list of `Mark`s at first, if it comes from another tool's format."""
    naming: NameSource = NameSource.OWN
    size: Size | None = None
    """The size of the image on which the boxes were drawn."""
    stretches: bool = False
    """Whether `size` is only nominal, because the boxes are fractions of the image."""
    origin: str = ""
    """The file or folder that it came from. Within one origin, two names mean two images."""
    language: str = UNDETERMINED
    drawn: Sequence[DrawnPart] = ()
    may_be_unopened: bool = False
    """Whether the format also lists images that nobody has looked at."""
    stamp: Stamp | None = None


class TooManyProblemsError(Exception):
    pass


@dataclass(slots=True)
class _ProblemCollector:
    """A class, because `contextmanager` would take longer than validating the row inside it."""

    problems: list[Problem]
    where: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, InputError):
            return False
        if len(self.problems) >= MAX_PROBLEMS:
            raise TooManyProblemsError(self.where) from None
        self.problems += error.at(self.where).problems
        return True


class ImportLog:
    """The problems of an import, and notes on what was converted or left out."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._notes: dict[Message, Counter[str]] = defaultdict(Counter)
        self._explanations: list[Message] = []

    def collecting(self, where: str) -> _ProblemCollector:
        """Return a context manager that records an `InputError` at `where` and suppresses it."""
        return _ProblemCollector(self.problems, where)

    def note(self, note: Message, name: str = "") -> None:
        """Count one occurrence of a note, whose template can use `count` and `names`."""
        self._notes[note][name] += 1

    def explain(self, how: Message) -> None:
        """Record how a file was read. Files that are read alike share one line."""
        if how not in self._explanations and len(self._explanations) < _MAX_EXPLANATIONS:
            self._explanations.append(how)

    def clear_notes(self) -> None:
        self._notes.clear()

    def notes(self) -> list[Message]:
        return self._explanations + [
            Message(note.template, count=names.total(), names=format_names(names))
            for note, names in self._notes.items()
        ]


def format_names(names: Iterable[str], limit: int = 6) -> str:
    """Join the first few names, escaping control characters so that they are safe to print."""
    shown = [f"“{repr(name[:80])[1:-1]}”" for name in islice(names, limit + 1)]
    return ", ".join(shown[:limit] + ["…"] * (len(shown) > limit))


def validate(shape: TypeAdapter[_T], value: object) -> _T:
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        raise InputError.from_validation(error) from None


def clean_name(value: object, key: str) -> str:
    name = str(value).strip() if type(value) in (str, int) else ""
    if not name:
        raise InputError(Message("“%(key)s” needs a name.", key=key))
    if len(name) > 2000:
        raise InputError(
            Message("“%(name)s” is longer than %(most)s characters.", name=key, most=2000)
        )
    try:
        return storable(name)
    except ValueError as error:
        raise InputError(Problem(key, error.args[0])) from None
