"""Timing contenders in turns, so that whatever else the machine does falls on all alike."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import median, quantiles

import psutil

from benchmarks.versus.machine import Machine, cpu_seconds

WARMING_ROUNDS = 3


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@dataclass
class Contender:
    """`sample` does some work on a server, `turns` times a round, and returns its seconds."""

    sample: Callable[[], float]
    server: psutil.Process
    turns: int = 1
    times: list[float] = field(default_factory=list)
    server_cpu: float = 0
    database_cpu: float = 0

    @property
    def median(self) -> float:
        return median(self.times)

    def describe(self, works_a_sample: int = 1) -> str:
        each = 1000 / len(self.times) / works_a_sample
        low, _, high = quantiles(self.times, n=4)
        return (
            f"median {1000 * self.median:.1f} ms of {len(self.times)}, "
            f"quartiles {1000 * low:.1f} and {1000 * high:.1f}; "
            f"CPU {self.server_cpu * each:.1f} ms in the server "
            f"and {self.database_cpu * each:.1f} ms in PostgreSQL"
        )


def race(machine: Machine, contenders: Mapping[str, Contender], rounds: int) -> None:
    for round_ in range(-WARMING_ROUNDS, rounds):
        for one in contenders.values():
            server, database = cpu_seconds(one.server), cpu_seconds(machine.postgres)
            times = [one.sample() for _ in range(one.turns)]
            if round_ >= 0:
                one.times += times
                one.server_cpu += cpu_seconds(one.server) - server
                one.database_cpu += cpu_seconds(machine.postgres) - database
