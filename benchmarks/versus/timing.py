"""Time contenders in rotation, so that other load on the machine affects them equally."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from statistics import median, quantiles

import psutil

from benchmarks.versus.machine import Machine, cpu_seconds

WARM_UP_ROUNDS = 3


def time_call(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@dataclass
class Contender:
    """A server to time. `sample` returns seconds, and is called `samples_per_round` times."""

    sample: Callable[[], float]
    server: psutil.Process
    samples_per_round: int = 1
    times: list[float] = field(default_factory=list)
    server_cpu: float = 0
    database_cpu: float = 0

    @property
    def median(self) -> float:
        return median(self.times)

    def describe(self, steps_per_sample: int = 1) -> str:
        scale = 1000 / len(self.times) / steps_per_sample
        low, _, high = quantiles(self.times, n=4)
        return (
            f"median {1000 * self.median:.1f} ms of {len(self.times)}, "
            f"quartiles {1000 * low:.1f} and {1000 * high:.1f}; "
            f"CPU {self.server_cpu * scale:.1f} ms in the server "
            f"and {self.database_cpu * scale:.1f} ms in PostgreSQL"
        )


def time_in_rotation(machine: Machine, contenders: Mapping[str, Contender], rounds: int) -> None:
    for round_ in range(-WARM_UP_ROUNDS, rounds):
        for contender in contenders.values():
            server, database = cpu_seconds(contender.server), cpu_seconds(machine.postgres)
            times = [contender.sample() for _ in range(contender.samples_per_round)]
            if round_ >= 0:
                contender.times += times
                contender.server_cpu += cpu_seconds(contender.server) - server
                contender.database_cpu += cpu_seconds(machine.postgres) - database
