"""Time Twinread against Label Studio Community and a bare Django REST framework app.

It prints a Markdown table, and fails if a target is missed. docs/methods/speed.md has the method.
"""

import argparse
import json
import signal
import sys
import time
import traceback
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from benchmarks.versus import concurrency, costs, import_export, memory, pages, photos, steps
from benchmarks.versus.bench import Bench
from benchmarks.versus.label_studio import LabelStudio
from benchmarks.versus.machine import open_machine
from benchmarks.versus.report import Line, Results, table, verdict
from benchmarks.versus.twinread_server import Twinread

ROWS = {
    row.__name__: row
    for row in (
        *(steps.step, steps.large, steps.million, concurrency.crowd, concurrency.rush),
        *(import_export.answers, import_export.export, pages.pages, photos.photos, memory.memory),
        *(concurrency.busy_lead, costs.costs),
    )
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.versus", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)} (default: all)")
    work = Path(gettempdir(), "twinread-versus")
    add("--work", type=Path, default=work, help=f"the folder for databases and results ({work})")
    add("--label-studio", type=Path, metavar="VENV", help="use this installation of Label Studio")
    add("--alone", action="store_true", help="leave Label Studio out")
    add("--quick", action="store_true", help="use a twentieth of the sizes, as a smoke test")
    add("--reseed", action="store_true", help="drop Twinread's cached databases first")
    add("--saved", action="store_true", help="run nothing, and print each row's last results")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)!r}; there are {', '.join(ROWS)}")
    return options


def measure(name: str, bench: Bench) -> Results:
    """Run one row. If it raises, record that in the table, so that the other rows still run."""
    print(f"\n{name}", file=sys.stderr, flush=True)
    results, started = Results(), time.monotonic()
    try:
        ROWS[name](bench, results)
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        results.lines.append(Line(name, "did not finish", holds=verdict(False)))
    results.note(f"Measured in {time.monotonic() - started:.0f} s, ending at {time.ctime()}.")
    return results


def main() -> None:
    options = parse()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    work, rows = options.work.resolve(), options.rows or list(ROWS)
    (folder := work / ("results-quick" if options.quick else "results")).mkdir(0o755, True, True)
    if not options.saved:
        with open_machine(work) as machine, TemporaryDirectory(dir=work) as scratch:
            for database in machine.databases() if options.reseed else []:
                if database.startswith("twinread_"):
                    machine.drop(database)
            venv = (options.label_studio or work / "label-studio").absolute()
            label_studio = None if options.alone else LabelStudio(machine, venv)
            twinread = Twinread(machine, Path(scratch, "data"))
            bench = Bench(machine, twinread, label_studio, Path(scratch), options.quick)
            for name in rows:
                results = json.dumps(asdict(measure(name, bench)), indent=1, ensure_ascii=False)
                (folder / f"{name}.json").write_text(results)
    files = [file for name in rows if (file := folder / f"{name}.json").exists()]
    lines = [Line(*line) for file in files for line in json.loads(file.read_text())["lines"]]
    print(f"\n{table(lines)}")
    sys.exit(any(line.holds == verdict(False) for line in lines))


if __name__ == "__main__":
    main()
