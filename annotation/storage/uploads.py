"""Uploaded files, which wait in file storage until a worker on any machine has read them."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import NAMESPACE_URL, uuid4, uuid5

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.jobs.arguments import Arguments
from annotation.models import Job
from twinread.errors import InputError, Message

MAX_NAME_BYTES = 255
MAX_DEPTH = 10
HELD_FOR = timedelta(days=1)
IS_HELD = Q(arguments__has_key="held")
"""Selects the jobs whose `UploadArguments.held` is true."""

Files = Sequence[tuple[str, "File[Any] | str"]]
"""Each file's path, with its content or, if it is stored already, its name in file storage."""


class UploadArguments(Arguments, frozen=True):
    """The inputs that every job which reads uploaded files has."""

    uploads: dict[str, str] = {}
    """Maps each file's original path to its name in file storage."""
    held: bool = False
    """Whether the files outlast the job, until a lead confirms or discards them."""


def keep(files: Files, seed: str = "") -> dict[str, str]:
    """Store files under their paths, and return the value for `UploadArguments.uploads`.

    The same `seed` gives the same names, so that a retry overwrites what a killed request left.
    """
    names = [clean_path(name) for name, _ in files]
    taken = {str(folder) for name in names for folder in Path(name).parents}
    for name in names:
        if name in taken:
            raise InputError(Message("Two of the files are named “%(name)s”.", name=name))
        taken.add(name)
    prefix = uuid5(NAMESPACE_URL, seed).hex if seed else uuid4().hex
    return {
        name: file if isinstance(file, str) else default_storage.save(f"uploads/{prefix}-{n}", file)
        for n, (name, (_, file)) in enumerate(zip(names, files, strict=True))
    }


def title_of(names: Sequence[str]) -> str:
    """Return a job's title: the file's name, the shared folder, or the first name and a count."""
    if len(names) == 1:
        return names[0]
    folder, *others = {name.partition("/")[0] for name in names}
    return f"{names[0]} +{len(names) - 1}" if others or "/" not in names[0] else folder


@contextmanager
def download_to_folder(job: Job) -> Iterator[Path]:
    """Download a job's uploads to a temporary folder, under their original paths."""
    with TemporaryDirectory() as temporary:
        folder = Path(temporary, "upload")
        for name, stored_as in UploadArguments.from_job(job).uploads.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with default_storage.open(stored_as) as upload, (folder / name).open("wb") as copy:
                shutil.copyfileobj(upload, copy)
        yield folder


def get_uploaded_path(folder: Path) -> Path:
    """Return the only file or folder inside `folder`, or `folder` itself if it has several."""
    first, *others = folder.iterdir()
    return folder if others else first


@transaction.atomic
def take_held(job: Job) -> dict[str, str]:
    """Remove the held uploads from a finished job and return them. Only one caller succeeds."""
    locked = Job.objects.select_for_update().get(pk=job.pk)
    arguments = UploadArguments.from_job(locked)
    if not (locked.is_finished and arguments.held):
        raise InputError(Message("These files have been imported or discarded already."))
    del locked.arguments["held"], locked.arguments["uploads"]
    locked.save(update_fields=["arguments"])
    return arguments.uploads


def discard_held(job: Job) -> None:
    with suppress(InputError), transaction.atomic():
        delete(take_held(job))


def discard_abandoned() -> None:
    """Delete the held uploads that nobody has confirmed within `HELD_FOR`."""
    before = timezone.now() - HELD_FOR
    for job in Job.objects.filter(IS_HELD, finished_at__lt=before):
        discard_held(job)


def discard(job: Job) -> None:
    delete(UploadArguments.from_job(job).uploads)


def delete(stored: Mapping[str, str]) -> None:
    for stored_as in stored.values():
        default_storage.delete(stored_as)


def names_in_use(jobs: QuerySet[Job]) -> Iterator[str]:
    """Yield the storage name of each upload that one of these jobs still needs."""
    for job in jobs.filter(IS_HELD | Q(state__in=Job.UNFINISHED)).only("arguments"):
        yield from UploadArguments.from_job(job).uploads.values()


def clean_path(name: str) -> str:
    parts = name.replace("\\", "/").split("/")
    if len(parts) > MAX_DEPTH or any(
        part in ("", ".", "..") or "\0" in part or len(part.encode()) > MAX_NAME_BYTES
        for part in parts
    ):
        raise InputError(Message("“%(name)s” cannot be a file’s name here.", name=name[:200]))
    return "/".join(parts)
