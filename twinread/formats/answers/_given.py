"""What every format's reader gives, and where it says what it met on the way."""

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


class Naming(Enum):
    """How far a file's name for an image can be taken at its word."""

    OWN = auto()
    """It was written for Twinread."""
    PATH = auto()
    """It may start at another folder, or lack its suffix."""
    ADDRESS = auto()
    """Also, its folders are those of a server."""


class Drawn(NamedTuple):
    """A part of an answer whose shape still has to be placed on the image."""

    entry: str
    """Where it is in the file."""
    part: dict[str, Any]
    has_given_points: bool


class Given(NamedTuple):
    """One person's answer to one image, not yet checked."""

    where: str
    image: str
    annotator: str
    """Empty, as it comes from a format that names nobody."""
    answer: Any
    """A list of `Mark`s, as it comes from another tool's format."""
    naming: Naming = Naming.OWN
    size: Size | None = None
    """Of the picture on which its boxes were drawn."""
    stretches: bool = False
    """Whether `size` is only nominal, the boxes being fractions of any picture."""
    origin: str = ""
    """Within one origin, two names mean two images."""
    language: str = UNDETERMINED
    drawn: Sequence[Drawn] = ()
    may_be_unopened: bool = False
    """Whether the format also lists images that nobody has looked at."""


class TooManyProblemsError(Exception):
    pass


@dataclass(slots=True)
class _Collecting:
    """`contextmanager` would take longer than checking the row that it surrounds."""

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


class Log:
    """What is wrong, and what was converted or left out."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._notes: dict[Message, Counter[str]] = defaultdict(Counter)

    def collecting(self, where: str) -> _Collecting:
        """A block whose `InputError` is kept, placed at `where`, and not raised."""
        return _Collecting(self.problems, where)

    def note(self, note: Message, name: str = "") -> None:
        """`note` is unfilled. It may ask for `count`, and for the first few `names`."""
        self._notes[note][name] += 1

    def clear_notes(self) -> None:
        self._notes.clear()

    def notes(self) -> list[Message]:
        return [
            Message(note.template, count=names.total(), names=some_of(names))
            for note, names in self._notes.items()
        ]


def some_of(names: Iterable[str], most: int = 6) -> str:
    """A stranger's names, which must not act as control codes on a terminal."""
    shown = [f"“{repr(name[:80])[1:-1]}”" for name in islice(names, most + 1)]
    return ", ".join(shown[:most] + ["…"] * (len(shown) > most))


def valid(shape: TypeAdapter[_T], value: object) -> _T:
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        raise InputError.from_validation(error) from None


def name_in(value: object, key: str) -> str:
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
