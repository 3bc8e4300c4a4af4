"""The PostgreSQL and the web servers of one run, all on loopback."""

import os
import re
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import psutil
import psycopg

ROOT = Path(__file__).parents[2]
HOST = "127.0.0.1"
WORKERS, THREADS = 2, 8
TUNING = {
    "shared_buffers": "1GB",
    "maintenance_work_mem": "512MB",
    "max_connections": "200",
    "max_wal_size": "8GB",
    "wal_level": "minimal",
    "max_wal_senders": "0",
}
"""`fsync` and `synchronous_commit` stay on."""


def environment(**variables: object) -> dict[str, str]:
    """Return a minimal environment, so that no inherited variable points at real data."""
    inherited = {
        name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ
    }
    return inherited | {"LANG": "C.UTF-8"} | {name: str(value) for name, value in variables.items()}


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def gunicorn(python: Path | str, application: str, port: int) -> list[object]:
    return [
        *(python, "-m", "gunicorn", application, f"--bind={HOST}:{port}", "--preload"),
        *(f"--workers={WORKERS}", f"--threads={THREADS}", "--timeout=1800"),
        *("--graceful-timeout=3", "--log-level=warning", "--no-control-socket"),
    ]


def cpu_seconds(process: psutil.Process) -> float:
    """Return the CPU time of a process and its descendants, including those that have ended."""
    total = 0.0
    for proc in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(proc.cpu_times()[:4])
    return total


def peak_megabytes(pid: int) -> float:
    """Return a process's peak memory. `getrusage` may report its parent's peak instead."""
    [peak] = re.findall(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(peak) / 1024


@contextmanager
def running(
    command: Sequence[object],
    is_ready: Callable[[], bool],
    log: Path,
    stop: int = signal.SIGTERM,
    **options: Any,
) -> Iterator[psutil.Process]:
    with (
        log.open("w") as file,
        subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options) as process,
    ):
        try:
            while not is_ready():
                if process.poll() is not None:
                    raise SystemExit(f"A server did not start:\n{log.read_text()[-3000:]}")
                time.sleep(0.1)
            yield psutil.Process(process.pid)
        finally:
            process.send_signal(stop)


@contextmanager
def listening(
    command: Sequence[object], port: int, log: Path, env: Mapping[str, str], cwd: Path = ROOT
) -> Iterator[psutil.Process]:
    def is_ready() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    with running(command, is_ready, log, env=env, cwd=cwd) as process:
        yield process


@dataclass
class Machine:
    """A work folder and the PostgreSQL in it, whose seeded databases outlive the run."""

    folder: Path
    port: int
    postgres: psutil.Process
    _copies: Iterator[int] = field(default_factory=count)

    def url(self, database: str) -> str:
        return f"postgres://bench@{HOST}:{self.port}/{database}"

    def sql(self, statement: str, database: str = "postgres") -> list[Any]:
        """Run a statement, and return the first column of its result."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return [row[0] for row in cursor] if cursor.description else []

    def databases(self) -> list[str]:
        return self.sql("SELECT datname FROM pg_database")

    def create(self, database: str, template: str = "template0") -> None:
        self.drop(database)
        self.sql(f"CREATE DATABASE {database} TEMPLATE {template} STRATEGY FILE_COPY")

    def drop(self, database: str) -> None:
        self.sql(f"DROP DATABASE IF EXISTS {database} (FORCE)")

    @contextmanager
    def seeding(self, database: str, template: str = "template0") -> Iterator[str]:
        """Yield a database to fill. It is renamed at the end, so a partial one is never reused."""
        self.create(unfinished := f"{database}_unfinished", template)
        yield unfinished
        self.sql("VACUUM ANALYZE", unfinished)
        self.sql(f"ALTER DATABASE {unfinished} RENAME TO {database}")

    @contextmanager
    def copy_of(self, template: str) -> Iterator[str]:
        self.create(copy := f"copy_{next(self._copies)}", template)
        try:
            yield copy
        finally:
            self.drop(copy)


@contextmanager
def open_machine(folder: Path) -> Iterator[Machine]:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join(map(str, [*debian, os.environ["PATH"]])))
    if initdb is None:
        raise SystemExit("This needs PostgreSQL 15 or later, which `sudo make programs` installs.")
    programs, cluster, port = Path(initdb).resolve().parent, folder / "postgres", free_port()
    cluster.mkdir(parents=True, exist_ok=True)
    owner: dict[str, Any] = {"cwd": cluster}
    if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
        shutil.chown(cluster, owner.setdefault("user", "nobody"))
    if not any(cluster.iterdir()):
        options = ["--username=bench", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        subprocess.run([initdb, *options, cluster], check=True, stdout=subprocess.DEVNULL, **owner)

    def is_ready() -> bool:
        asking = [str(programs / "pg_isready"), "-q", "-h", HOST, "-p", str(port), "-U", "bench"]
        return subprocess.run([*asking, "-d", "postgres"]).returncode == 0

    command = [programs / "postgres", "-D", cluster, "-k", "", "-h", HOST, "-p", port]
    command += [f"--{name}={value}" for name, value in TUNING.items()]
    with running(command, is_ready, folder / "postgres.log", signal.SIGINT, **owner) as process:
        yield Machine(folder, port, process)
