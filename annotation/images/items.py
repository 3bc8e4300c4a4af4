"""Putting prepared images into the store and into a project."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from itertools import compress

from django.core.files.storage import default_storage
from django.db import transaction

from annotation.images.batches import batch_named
from annotation.images.near_duplicates import quarters_of
from annotation.models import Image, Item, Project
from annotation.stages.annotate import open_for_annotation
from annotation.stages.screening import open_for_screening
from annotation.storage.local import sync_files, write_file
from twinread.images import PreparedImage

KEY_LENGTH = 16


def store_image(prepared: PreparedImage) -> Image:
    """Write an image's files and return its unsaved row. Safe in any thread."""
    sync_images([image := write_image(prepared)])
    return image


def save_image(prepared: PreparedImage) -> Image:
    """Save an image's row and files. Call it in the transaction that adds a reference to it."""
    insert_images([_new_image(prepared)])
    return store_image(prepared)


def write_image(prepared: PreparedImage) -> Image:
    """Store one of many images. Pass them to `sync_images` before their rows are saved."""
    image = _new_image(prepared)
    write_file(image.path, prepared.content)
    write_file(image.thumbnail_path, prepared.thumbnail)
    return image


def insert_images(images: Iterable[Image]) -> None:
    """Insert the rows that are missing, and lock the others against `discard_unused`.

    Until then, erasing the same picture in another project deletes its files. So after the commit,
    write again those that `find_without_files` returns.
    """
    by_hash = {image.sha256: image for image in images}
    Image.objects.bulk_create(
        # In one order, so that imports into two projects cannot deadlock on the same pictures.
        [by_hash[sha256] for sha256 in sorted(by_hash)],
        update_conflicts=True,
        unique_fields=["sha256"],
        update_fields=["extension"],
    )


def find_without_files(images: Sequence[Image], pool: Executor) -> set[str]:
    """Return the hashes of the images that lack a file."""

    def lacks_file(image: Image) -> bool:
        return not all(map(default_storage.exists, (image.path, image.thumbnail_path)))

    return {image.sha256 for image in compress(images, pool.map(lacks_file, images))}


def sync_images(images: Iterable[Image]) -> None:
    sync_files(path for image in images for path in (image.path, image.thumbnail_path))


@transaction.atomic
def add_items(project: Project, offered: Sequence[Item], batch_name: str = "") -> None:
    """Add those unsaved items whose stored pictures the project lacks, and open their seats."""
    screens = project.lock().screens
    batch = batch_named(project, batch_name)
    for item in offered:
        item.project, item.key, item.batch = project, item.image.sha256[:KEY_LENGTH], batch
        item.state = Item.State.CANDIDATE if screens else Item.State.NEW
    present = {item.key: item for item in project.items.filter(key__in=[i.key for i in offered])}
    new = [item for item in offered if present.setdefault(item.key, item) is item]
    insert_images(item.image for item in new)
    (open_for_screening if screens else open_for_annotation)(Item.objects.bulk_create(new))


def _new_image(prepared: PreparedImage) -> Image:
    return Image(
        sha256=prepared.sha256,
        extension=prepared.extension,
        width=prepared.width,
        height=prepared.height,
        **quarters_of(prepared.likeness),
    )
