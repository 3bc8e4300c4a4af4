"""Seed a database or run a command, in a subprocess. The last line of output is JSON."""

import json
import os
import sys
import time

from benchmarks.versus.machine import peak_megabytes
from twinread_site.cli import app
from twinread_site.cli.site import open_site


def command(arguments: list[str]) -> dict[str, float]:
    """Run a `twinread` command, and return its time and memory without Django's start-up."""
    started, busy = time.perf_counter(), time.process_time()
    if app(arguments, standalone_mode=False):
        raise SystemExit(f"twinread {' '.join(arguments)} failed.")
    return {
        "seconds": time.perf_counter() - started,
        "cpu": time.process_time() - busy,
        "megabytes": peak_megabytes(os.getpid()),
    }


def main(action: str, *arguments: str) -> object:
    open_site()
    if action == "command":
        return command(list(arguments))
    from benchmarks.versus import seeding
    from benchmarks.versus.twinread_server import Seed

    seed = Seed(*json.loads(arguments[0]))
    if action == "fill":
        seeding.fill(seed)
    return seeding.sign_in(seed.people)


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
