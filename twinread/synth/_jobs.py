"""Generating samples in parallel into a release's folder, with a journal to resume from."""

import fcntl
import hashlib
import json
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple

from PIL import Image

from twinread.backends import CallFailedError, NoAnswerError
from twinread.errors import InputError, Problem
from twinread.formats.release import BENCHMARK, FORMAT, ReleaseWriter
from twinread.kinds import kind_named
from twinread.rights import LONGEST
from twinread.synth._sheets import SHEET, contact_sheet, datasheet
from twinread.taxonomy import preset

JOURNAL, MANIFEST = "unfinished.jsonl", "manifest.jsonl"
_FAILED, _REPEATED = "failed", "repeated"
_COMMON_STEPS = {
    _FAILED: "A model's call failed, or it gave no answer.",
    _REPEATED: "It came out the same as an earlier image.",
}
MAX_FAILURES = 10
"""The limit on consecutive failures. So many suggest a fault in the server."""

Progress = Callable[[int, int], None]


class Sample(NamedTuple):
    png: bytes
    item: dict[str, Any]


class DroppedError(Exception):
    """A step rejected a sample. The argument is a key of `Job.steps`."""


@dataclass(frozen=True)
class Report:
    tried: int
    kept: int
    dropped: dict[str, int]
    """The count for each step that was run, in order."""
    steps: Mapping[str, str]
    """Why each step drops a sample."""

    def __str__(self) -> str:
        lines = [f"{count:>7}  dropped. {self.steps[s]}" for s, count in self.dropped.items()]
        return "\n".join([f"{self.tried:>7}  tried", *lines, f"{self.kept:>7}  kept"])


@dataclass(frozen=True, kw_only=True)
class Job:
    name: str
    kind: str
    taxonomy: str
    recipe: dict[str, Any]
    """Everything that determines the samples, and nothing that is specific to one machine."""
    count: int
    make: Callable[[int], Sample]
    steps: Mapping[str, str]
    description: str
    """How the samples were made, for the datasheet."""
    threads: int


def to_png(image: Image.Image) -> bytes:
    file = BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()


def run_job(job: Job, folder: Path, progress: Progress | None) -> Report:
    """Run or resume a job. The same job gives the same bytes, however it was interrupted."""
    recipe = json.loads(json.dumps({"generator": job.name, "count": job.count, **job.recipe}))
    steps = {**job.steps, **_COMMON_STEPS}
    journal = folder / JOURNAL
    if not journal.exists() and (finished := _read_facts(folder / BENCHMARK)):
        _require_same(finished["synthesis"], recipe, folder)
        counts = finished["counts"]
        return Report(job.count, counts["released"], counts["dropped"], steps)

    if not journal.exists() and folder.exists() and any(folder.iterdir()):
        raise InputError(Problem(str(folder), "This folder is not empty. Name a new one."))

    folder.mkdir(parents=True, exist_ok=True)
    with journal.open("a+b") as file:
        done = _resume(file, folder, recipe)
        (folder / "images").mkdir(exist_ok=True)
        for number, entry in enumerate(_entries(job, folder, done), done + 1):
            _append(file, entry)
            if progress:
                progress(number, job.count)
        outcomes = Counter(entry.get("dropped") for entry in _read_journal(journal))
        dropped = {step: outcomes[step] for step in steps if step in job.steps or outcomes[step]}
        report = Report(job.count, outcomes[None], dropped, steps)
        if report.kept:
            _write_release(job, folder, recipe, report)
        else:
            (folder / "images").rmdir()
        journal.unlink()
    return report


def _read_facts(benchmark: Path) -> dict[str, Any] | None:
    try:
        facts = json.loads(benchmark.read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return facts if isinstance(facts, dict) and "synthesis" in facts else None


def _resume(journal: IO[bytes], folder: Path, recipe: dict[str, Any]) -> int:
    """Return how many samples are done. The journal has the recipe, then a line for each."""
    try:
        fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(Problem(str(folder), "Another run is writing to this folder.")) from None
    journal.seek(0)
    first = journal.readline()
    lengths = [len(line) for line in journal if line.endswith(b"\n")]  # A crash leaves half a line.
    if lengths:
        _require_same(json.loads(first), recipe, folder)
        journal.truncate(len(first) + sum(lengths))
    else:
        journal.truncate(0)
        _append(journal, recipe)
    return len(lengths)


def _append(journal: IO[bytes], entry: dict[str, Any]) -> None:
    journal.write(json.dumps(entry).encode() + b"\n")
    journal.flush()


def _require_same(earlier: dict[str, Any], recipe: dict[str, Any], folder: Path) -> None:
    for name, value in recipe.items():
        if earlier.get(name) != value:
            cause = (
                f"This folder was started with {name} {json.dumps(earlier.get(name))}, not "
                f"{json.dumps(value)}. Give the same options again, or name a new folder."
            )
            raise InputError(Problem(str(folder), cause))


def _entries(job: Job, folder: Path, start: int) -> Iterator[dict[str, Any]]:
    """Yield journal entries in order. Consecutive failures are held back, to retry on resuming."""
    failures, seen = 0, {entry.get("sha256") for entry in _read_journal(folder / JOURNAL)}
    for number, outcome in enumerate(_submit_ahead(job, range(start, job.count)), start):
        try:
            entry = _store(job, number, outcome.result(), folder, seen)
        except DroppedError as dropped_error:
            entry = {"dropped": dropped_error.args[0]}
        except (CallFailedError, NoAnswerError) as error:
            if (failures := failures + 1) >= min(MAX_FAILURES, job.count):
                raise InputError(
                    f"Stopped, since each of the last {failures} failed. {error}"
                ) from None
            continue
        yield from [*[{"dropped": _FAILED}] * failures, entry]
        failures = 0
    yield from [{"dropped": _FAILED}] * failures


def _submit_ahead(job: Job, numbers: Iterable[int]) -> Iterator[Future[Sample]]:
    pool, waiting = ThreadPoolExecutor(job.threads), deque[Future[Sample]]()
    try:
        for number in numbers:
            waiting.append(pool.submit(job.make, number))
            if len(waiting) > 4 * job.threads:
                yield waiting.popleft()
        yield from waiting
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _store(
    job: Job, number: int, sample: Sample, folder: Path, seen: set[str | None]
) -> dict[str, Any]:
    seed, sha256 = job.recipe["seed"], hashlib.sha256(sample.png).hexdigest()
    if sha256 in seen:
        raise DroppedError(_REPEATED)
    seen.add(sha256)
    id_, name = sha256[:16], f"{job.name}-{seed}-{number:06}.png"
    (folder / "images" / name).write_bytes(sample.png)
    item = {"id": id_, "name": name, "image": f"images/{name}", **sample.item}
    item["questions"] = [
        {"id": f"{id_}-{position}", **question}
        for position, question in enumerate(item.get("questions", ()), 1)
    ]
    item["decided_by"] = "generator"
    item["synthesis"] |= {"seed": seed, "number": number}
    return {"item": item, "sha256": sha256}


def _read_journal(journal: Path) -> Iterator[dict[str, Any]]:
    with journal.open("rb") as file:
        next(file)
        yield from map(json.loads, file)


def _write_release(job: Job, folder: Path, recipe: dict[str, Any], report: Report) -> None:
    def kept_entries() -> Iterator[dict[str, Any]]:
        return (entry for entry in _read_journal(folder / JOURNAL) if "item" in entry)

    kind = kind_named(job.kind)
    tallies = {name: Counter[str]() for name in ("by_language", "by_label", "by_licence")}
    with ReleaseWriter(folder) as writer, (folder / MANIFEST).open("wb") as manifest:
        for entry in kept_entries():
            writer.add(item := entry["item"], entry["sha256"])
            _append(manifest, {k: item[k] for k in ("image", "language", *LONGEST) if k in item})
            tallies["by_language"][item["language"]] += 1
            tallies["by_licence"][item.get("licence", "not stated")] += 1
            for part in item["answer"][kind.field]:
                tallies["by_label"].update(kind.labels_of(part))
        counts = {name: dict(sorted(tally.items())) for name, tally in tallies.items()}
        facts = {
            "format": FORMAT,
            "name": f"synthetic-{job.name}",
            "version": "1.0.0",
            "kind": job.kind,
            "synthetic": True,
            "taxonomy": preset(job.taxonomy).model_dump(mode="json"),
            "agreement": {},
            "synthesis": recipe,
            "counts": {"released": report.kept, "dropped": report.dropped, **counts},
        }
        writer.finish(facts, datasheet(facts, job.description, str(report)))
    contact_sheet(folder, (entry["item"] for entry in kept_entries()), kind).save(folder / SHEET)
