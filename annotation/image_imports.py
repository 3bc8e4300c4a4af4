"""The jobs that import images, from a path or from a browser's upload."""

import hashlib
import os
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from django.core.files import File
from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs, uploads
from annotation.batches import plain_name
from annotation.chunks import CHUNK
from annotation.items import KEY_LENGTH, add_items, store_image
from annotation.models import Item, Job, Project
from annotation.rights import set_rights
from twinread.errors import InputError, Message, Problem
from twinread.images import Entry, has_image_suffix, open_source, prepare
from twinread.languages import language_tag
from twinread.rights import check_rights

CORES = os.cpu_count() or 1
THREADS = min(4 * CORES, 64)
"""One for each core decodes, while the others wait for the file store."""
BATCH = min(32 * CORES, CHUNK)
_cores = threading.Semaphore(CORES)


def import_path(project: Project, path: Path, language: str = "", batch: str = "") -> Job:
    """A job for a folder, a zip or a manifest. `language` is for images that name none."""
    return jobs.new_job(
        project,
        IMPORT_IMAGES,
        path.absolute().name,
        None,
        path=str(path.absolute()),
        language=language_tag(language),
        batch=plain_name(batch),
    )


def import_upload(
    project: Project,
    files: Sequence[tuple[str, "File[Any]"]],
    language: str,
    author: User,
    *,
    batch: str = "",
    found: Mapping[str, str] | None = None,
) -> Job:
    """A job for images, zips and manifests, each sent with its path inside the chosen folder.

    `found` says that the author found them, and has the `source`, `url` and `licence` they gave.
    """
    check_rights(found or {})
    options = {"language": language_tag(language), "batch": plain_name(batch)}
    title = files[0][0] if len(files) == 1 else f"{files[0][0]} +{len(files) - 1}"
    return jobs.new_job(
        project, IMPORT_UPLOAD, title, author, uploads=uploads.keep(files), found=found, **options
    )


def _work_on_path(job: Job, progress: jobs.Progress) -> jobs.Report:
    with open_source(Path(job.arguments["path"])) as source:
        return _import(job, progress, source.entries, source.ignored, [])


def _work_on_upload(job: Job, progress: jobs.Progress) -> jobs.Report:
    names = sorted(job.arguments["uploads"])
    zips = [name for name in names if name.lower().endswith(".zip")]
    entries: list[Entry] = []
    problems, ignored = [], len(names) - len(zips)
    with uploads.fetched(job) as folder, ExitStack() as stack:
        if not zips or any(map(has_image_suffix, names)):
            loose = stack.enter_context(open_source(folder))
            entries += loose.entries
            ignored = max(loose.ignored - len(zips), 0)
        for name in zips:
            try:
                source = stack.enter_context(open_source(folder / name))
            except InputError as error:
                problems += error.problems
            else:
                entries += source.entries
                ignored += source.ignored
        if not entries:
            raise InputError(*problems)
        return _import(job, progress, entries, ignored, problems)


def _import(
    job: Job,
    progress: jobs.Progress,
    entries: Sequence[Entry],
    ignored: int,
    problems: list[Problem],
) -> jobs.Report:
    unopened = len(problems)
    with ThreadPoolExecutor(THREADS) as pool:
        for start in range(0, len(entries), BATCH):
            progress.report(start, len(entries))
            problems += _import_batch(job, entries[start : start + BATCH], pool)
    progress.report(len(entries), len(entries))
    # Counted from the rows, so that a resumed job also counts what its earlier runs added.
    added, refused = job.items.count(), len(problems) - unopened
    summary = Message(
        "Added: %(added)s. Already here: %(present)s. Refused: %(refused)s. "
        "Other files passed over: %(ignored)s.",
        added=added,
        present=len(entries) - added - refused,
        refused=len(problems),
        ignored=ignored,
    )
    return jobs.Report(summary, problems)


def _import_batch(job: Job, batch: Sequence[Entry], pool: Executor) -> list[Problem]:
    # Hashing first lets a repeated or resumed import pass over files without decoding them.
    hashes = list(pool.map(_hash_of, batch))
    known = job.project.items.filter(original_sha256__in=hashes)
    seen, unseen = dict(known.values_list("original_sha256", "pk")), []
    for entry, sha256 in zip(batch, hashes, strict=True):
        if sha256 not in seen:
            unseen.append(entry)
        elif job.arguments.get("found") is None and (rights := _rights_in(entry)):
            set_rights([seen[sha256]], **rights)
    erased = set(job.project.erasures.values_list("key", flat=True))
    outcomes = list(pool.map(partial(_item_from, job, erased), unseen))
    if items := [outcome for outcome in outcomes if isinstance(outcome, Item)]:
        add_items(job.project, items, job.arguments["batch"])
    return [outcome for outcome in outcomes if isinstance(outcome, Problem)]


def _hash_of(entry: Entry) -> str:
    try:
        return hashlib.sha256(entry.read()).hexdigest()
    except InputError:
        return ""  # No item has this, so the file is tried again, and reported then.


def _rights_in(entry: Entry) -> dict[str, Any]:
    given = {name: getattr(entry, name) for name in ("source", "url", "licence", "redistributable")}
    return {name: value for name, value in given.items() if value not in ("", None)}


def _item_from(job: Job, erased: set[str], entry: Entry) -> Item | Problem:
    try:
        with _cores:
            prepared = prepare(data := entry.read())
        if prepared.sha256[:KEY_LENGTH] in erased:
            raise InputError(Message("A lead has erased this picture, or a part of it, for good."))
    except InputError as error:
        return entry.problem(error)
    found = job.arguments.get("found")
    return Item(
        image=store_image(prepared),
        name=entry.name,
        original_sha256=hashlib.sha256(data).hexdigest(),
        language=entry.language or job.arguments["language"],
        found_by_id=None if found is None else job.author_id,
        job=job,
        **(found or {}) | _rights_in(entry),
    )


IMPORT_IMAGES = jobs.JobType("import_images", gettext_lazy("Import images"), _work_on_path)
IMPORT_UPLOAD = jobs.JobType(
    "import_upload", gettext_lazy("Import images"), _work_on_upload, uploads.discard
)
