"""The errors and translatable messages with which Twinread reports bad input."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from pydantic import ValidationError

MAX_PROBLEMS_SHOWN = 50


class Message(str):
    """An English sentence that remembers its template, so that a page can translate it.

    The template takes named `%(value)s` fields, and must be a literal for gettext to find it.
    """

    template: str
    values: dict[str, object]

    def __new__(cls, template: str, /, **values: object) -> Self:
        message = super().__new__(cls, template % values if values else template)
        message.template, message.values = template, values
        return message


class Problem(NamedTuple):
    """One fault in the input. `where` is a file, a row or a field, and may be empty."""

    where: str
    cause: str

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}" if self.where else self.cause


class InputError(ValueError):
    """Input that the user can fix. Its text is meant to be shown without a traceback."""

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = [p if isinstance(p, Problem) else Problem("", p) for p in problems]

    def __str__(self) -> str:
        lines = [str(problem) for problem in self.problems[:MAX_PROBLEMS_SHOWN]]
        if hidden := len(self.problems) - len(lines):
            lines.append(f"… and {hidden} more")
        return "\n".join(lines)

    def at(self, where: str) -> "InputError":
        """Return the same problems with a file or row added to their `where`."""
        return InputError(
            *(Problem(f"{where}, {p.where}" if p.where else where, p.cause) for p in self.problems)
        )

    @classmethod
    def from_validation(cls, error: ValidationError) -> Self:
        problems = []
        for detail in error.errors(include_url=False):
            raised = detail.get("ctx", {}).get("error")
            cause = raised.args[0] if raised else detail["msg"]
            problems.append(Problem(_field_path(detail["loc"]), cause))
        return cls(*problems)


def _field_path(steps: Iterable[int | str]) -> str:
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in steps).removeprefix(".")
