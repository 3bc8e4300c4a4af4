"""The jobs that import images, from a path or from a browser's upload."""

import hashlib
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from django.db import transaction
from django.utils.translation import gettext_lazy

from accounts.models import User
from annotation import jobs
from annotation.db.chunks import CHUNK
from annotation.images.batches import plain_name
from annotation.images.erasure import discard_unused
from annotation.images.items import (
    KEY_LENGTH,
    add_items,
    find_without_files,
    insert_images,
    sync_images,
    write_image,
)
from annotation.images.languages import set_language
from annotation.images.rights import set_rights
from annotation.messages import Lines
from annotation.models import Image, Item, Job, Project
from annotation.storage import uploads
from twinread.errors import InputError, Message, Problem
from twinread.formats.answers import format_names
from twinread.formats.encodings import encoding_named
from twinread.images import Entry, open_source, open_upload, page_frames, page_name, prepare
from twinread.languages import language_tag
from twinread.rights import check_rights

CORES = os.cpu_count() or 1
THREADS = min(4 * CORES, 64)
"""About one thread for each core decodes, while the others wait for file storage."""
BATCH = min(32 * CORES, CHUNK)
MAX_KEPT_BYTES = 64_000_000 // BATCH
_decoding = threading.Semaphore(CORES + 1)  # One more, since each also waits for the GIL.


class ImageArguments(uploads.UploadArguments, frozen=True):
    """The inputs of an image import, which has either a `path` or `uploads`."""

    path: str = ""
    language: str
    """For images whose manifest states none."""
    batch: str
    encoding: str = ""
    found: Mapping[str, str] | None = None
    """For images that the job's author found: the `source`, `url` and `licence` they gave."""


class _File(NamedTuple):
    entry: Entry
    sha256: str
    pages: int
    data: bytes | None = None
    """The content of a small file, which saves reading and hashing it again."""


_Outcomes = list[Item | Problem]
"""For each page of a file, its unsaved item or the reason for refusing it."""
_Storing = Iterable[tuple[_File, _Outcomes]]


def import_path(
    project: Project, path: Path, language: str = "", batch: str = "", encoding: str = ""
) -> Job:
    """Create a job that imports the images of a folder, a zip or a manifest."""
    arguments = ImageArguments(
        path=str(path.absolute()),
        language=language_tag(language),
        batch=plain_name(batch),
        encoding=encoding_named(encoding),
    )
    return jobs.new_job(project, IMPORT_IMAGES, arguments, path.absolute().name, None)


def import_upload(
    project: Project,
    files: uploads.Files,
    language: str,
    author: User,
    *,
    batch: str = "",
    encoding: str = "",
    found: Mapping[str, str] | None = None,
) -> Job:
    """Store uploaded images, zips and manifests, and create the job that imports them."""
    check_rights(found or {})
    arguments = ImageArguments(
        language=language_tag(language),
        batch=plain_name(batch),
        encoding=encoding_named(encoding),
        found=found,
        uploads=uploads.keep(files),  # Last, so that bad input leaves no files behind.
    )
    title = uploads.title_of([name for name, _ in files])
    return jobs.new_job(project, IMPORT_UPLOAD, arguments, title, author)


def _work_on_path(job: Job, arguments: ImageArguments, progress: jobs.Progress) -> jobs.Report:
    with open_source(Path(arguments.path), arguments.encoding) as source:
        return _import(job, arguments, progress, source.entries, source.ignored)


def _work_on_upload(job: Job, arguments: ImageArguments, progress: jobs.Progress) -> jobs.Report:
    with (
        uploads.download_to_folder(job) as folder,
        open_upload(folder, arguments.encoding) as source,
    ):
        return _import(job, arguments, progress, source.entries, source.ignored)


def _import(
    job: Job,
    arguments: ImageArguments,
    progress: jobs.Progress,
    entries: Sequence[Entry],
    ignored: int,
) -> jobs.Report:
    problems: list[Problem] = []
    pages = 0
    storing: _Storing = ()
    with ThreadPoolExecutor(THREADS) as pool, ThreadPoolExecutor(THREADS) as checking:
        for start in range(0, len(entries), BATCH):
            previous = storing
            try:
                progress.report(start, len(entries))
                # Hashing first lets a repeated or resumed import skip files without decoding them.
                files = list(pool.map(_inspect, entries[start : start + BATCH]))
                pages += sum(file.pages for file in files)
                storing = _start_storing(job, arguments, files, pool)
            finally:  # A cancelled job keeps the images that it has stored.
                problems += _add_stored(job, arguments, previous, checking)
        problems += _add_stored(job, arguments, storing, checking)
    progress.report(len(entries), len(entries))
    # Counted from the rows, so that a resumed job also counts what its earlier attempts added.
    added = job.items.count()
    summary = Message(
        "Added: %(added)s. Already here: %(present)s. Refused: %(refused)s. "
        "Other files skipped: %(ignored)s.",
        added=added,
        present=pages - added - len(problems),
        refused=len(problems),
        ignored=ignored,
    )
    if columns := dict.fromkeys(column for entry in entries for column in entry.metadata):
        kept = Message(
            "Columns kept as metadata, which releases repeat: %(names)s.",
            names=format_names(columns),
        )
        return jobs.Report(Lines([summary, kept]), problems)
    return jobs.Report(summary, problems)


def _start_storing(
    job: Job, arguments: ImageArguments, files: Sequence[_File], pool: Executor
) -> _Storing:
    """Start to store the files that the project lacks, and update the images that it has."""
    known = defaultdict(list)
    existing = job.project.items.filter(original_sha256__in=[file.sha256 for file in files])
    for sha256, pk in existing.values_list("original_sha256", "pk"):
        known[sha256].append(pk)
    if arguments.found is None:  # Only a lead's manifest corrects an image.
        _update_existing(
            job, [(file.entry, known[file.sha256]) for file in files if file.sha256 in known]
        )
    unseen = [file for file in files if len(known.get(file.sha256, ())) < file.pages]
    erased = set(job.project.erasures.values_list("key", flat=True))
    return zip(unseen, pool.map(partial(_store_file, job, arguments, erased), unseen), strict=True)


def _add_stored(
    job: Job, arguments: ImageArguments, storing: _Storing, pool: Executor
) -> list[Problem]:
    """Wait for a batch's files, add their items, and return the problems of the refused ones."""
    outcomes = [(file, outcome) for file, pages in storing for outcome in pages]
    stored = [(file, item) for file, item in outcomes if isinstance(item, Item)]
    items, images = [item for _, item in stored], [item.image for _, item in stored]
    sync_images(images)
    try:
        for start in range(0, len(items), CHUNK):
            add_items(job.project, items[start : start + CHUNK], arguments.batch)
    except Project.DoesNotExist:  # The project has just been deleted, so delete these too.
        with transaction.atomic():
            insert_images(images)
            discard_unused([image.sha256 for image in images])
        raise jobs.Progress.Stopped from None
    lost = find_without_files(images, pool)
    for file, item in stored:
        if item.pk and item.image_id in lost:
            _store_file(job, arguments, set(), file)
            sync_images([item.image])
    return [outcome for _, outcome in outcomes if isinstance(outcome, Problem)]


def _update_existing(job: Job, present: Sequence[tuple[Entry, list[int]]]) -> None:
    """Give images that the project already has the details that a manifest states."""
    languages: dict[str, list[int]] = defaultdict(list)
    for entry, item_ids in present:
        if rights := _get_rights(entry):
            set_rights(item_ids, **rights)
        if entry.language:
            languages[entry.language] += item_ids
    for tag, item_ids in languages.items():
        set_language(job.project, item_ids, tag, by=job.author)
    if details := {pk: e for e, ids in present if e.split or e.metadata for pk in ids}:
        _update_details(details)


@transaction.atomic
def _update_details(entries: Mapping[int, Entry]) -> None:
    """Set the split and add the metadata of these items, by id."""
    items = Item.objects.filter(pk__in=list(entries)).only("split", "metadata")
    locked = list(items.select_for_update(no_key=True).order_by("pk"))
    for item in locked:
        item.split = entries[item.pk].split or item.split
        item.metadata |= entries[item.pk].metadata
    Item.objects.bulk_update(locked, ["split", "metadata"], CHUNK)


def _inspect(entry: Entry) -> _File:
    try:
        data = entry.read()
        kept = data if len(data) <= MAX_KEPT_BYTES else None
        return _File(entry, hashlib.sha256(data).hexdigest(), len(page_frames(data)), kept)
    except InputError:
        return _File(entry, "", 1)  # No item has this hash, so the file is tried and reported.


def _get_rights(entry: Entry) -> dict[str, Any]:
    rights = {
        name: getattr(entry, name) for name in ("source", "url", "licence", "redistributable")
    }
    return {name: value for name, value in rights.items() if value not in ("", None)}


def _store_file(job: Job, arguments: ImageArguments, erased: set[str], file: _File) -> _Outcomes:
    """Store each page of a file."""
    entry, found = file.entry, arguments.found
    try:
        with _decoding if file.data is None else nullcontext():
            frames = page_frames(data := file.data or entry.read())
    except InputError as error:
        return [entry.problem(error)]
    sha256 = file.sha256 if file.data else hashlib.sha256(data).hexdigest()
    outcomes: _Outcomes = []
    for number, frame in enumerate(frames, 1):
        page = replace(entry, name=page_name(entry.name, number))
        try:
            image = _store_page(data, frame, erased)
        except InputError as error:
            outcomes.append(page.problem(error))
            continue
        outcomes.append(
            Item(
                image=image,
                name=page.name,
                original_sha256=sha256,
                language=entry.language or arguments.language,
                found_by_id=None if found is None else job.author_id,
                job=job,
                split=entry.split,
                metadata=dict(entry.metadata),
                **dict(found or {}) | _get_rights(entry),
            )
        )
    return outcomes


def _store_page(data: bytes, frame: int, erased: set[str]) -> Image:
    with _decoding:
        prepared = prepare(data, frame)
    if prepared.sha256[:KEY_LENGTH] in erased:
        raise InputError(Message("A lead has erased this picture, or a part of it, for good."))
    return write_image(prepared)


IMPORT_IMAGES = jobs.JobType(
    "import_images", gettext_lazy("Import images"), ImageArguments, _work_on_path
)
IMPORT_UPLOAD = jobs.JobType(
    "import_upload", gettext_lazy("Import images"), ImageArguments, _work_on_upload, uploads.discard
)
