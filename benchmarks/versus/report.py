"""The table of results, and the notes on each measurement."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple


class Line(NamedTuple):
    work: str
    ours: str
    baseline: str = ""
    ratio: str = ""
    target: str = ""
    holds: str = ""


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.{0 if seconds >= 0.1 else 1}f} ms"


def verdict(holds: bool) -> str:
    return "yes" if holds else "**no**"


@dataclass
class Results:
    """The results of one row of the benchmark."""

    lines: list[Line] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)
        self.notes.append(text)

    def faster(self, work: str, ours: float, other: float, times: float | None) -> None:
        ratio = other / ours
        line = Line(work, duration(ours), f"Label Studio {duration(other)}", f"{ratio:.1f}× faster")
        if times:
            target = f"{times}× faster" if times > 1 else "faster"
            line = line._replace(target=target, holds=verdict(ratio >= times))
        self.lines.append(line)

    def within(self, work: str, ours: float, name: str, other: float, times: float) -> None:
        ratio, baseline = ours / other, f"{name} {duration(other)}"
        judged = f"{ratio:.2f}×", f"within {times}×", verdict(ratio <= times)
        self.lines.append(Line(work, duration(ours), baseline, *judged))


def table(lines: Iterable[Line]) -> str:
    header = Line("work", "Twinread", "beside", "ratio", "target", "holds")
    rows = [f"| {' | '.join(line)} |" for line in (header, *lines)]
    return "\n".join([rows[0], "|---" * len(header) + "|", *rows[1:]])
