"""The context that each row of the benchmark receives."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.versus.label_studio import LabelStudio
from benchmarks.versus.machine import Machine
from benchmarks.versus.twinread_server import Twinread


@dataclass
class Bench:
    machine: Machine
    twinread: Twinread
    label_studio: LabelStudio | None
    scratch: Path
    quick: bool

    def size(self, full: int) -> int:
        return full // 20 if self.quick else full

    def repeats(self, full: int) -> int:
        return max(full // 4, 1) if self.quick else full
