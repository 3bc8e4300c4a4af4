"""Real servers, started for the tests on loopback and stopped after them."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

ROOT = Path(__file__).parents[2]


def find(*names):
    """Return the path of the first of these programs that is installed."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    conda = [ROOT / ".venv" / name / "bin" for name in ("seaweedfs", "docker-compose")]
    path = os.pathsep.join(map(str, [*debian, os.environ["PATH"], *conda]))
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def program(*names):
    """Return a program's path. If it is missing, skip the test, or fail it in CI."""
    if path := find(*names):
        return path
    leave_out = pytest.fail if os.environ.get("CI") else pytest.skip
    return leave_out(f"needs {names[0]}, which `sudo make programs` installs")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    """Poll until `condition()` is true, and return it. The limit only ends a test that hangs."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, stop=signal.SIGTERM, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


@contextmanager
def postgresql(*, durable=False):
    """Yields a `DATABASE_URL`."""
    bin_ = Path(program("initdb")).parent
    port = free_port()
    with TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, quiet.setdefault("user", "nobody"))
        options = ["--username=twinread", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        subprocess.run([bin_ / "initdb", *options, "--no-sync", folder], check=True, **quiet)
        server = [bin_ / "postgres", "-D", folder, "-k", "", "-h", "127.0.0.1", "-p", port]
        ready = [bin_ / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
        server += [] if durable else ["-F"]
        with running(server, signal.SIGINT, stderr=subprocess.DEVNULL, **quiet):
            wait_for(lambda: subprocess.run(ready).returncode == 0)
            yield f"postgres://twinread@127.0.0.1:{port}/postgres"
