"""Matching each picture of imported gold to an item of the project, or to a new one."""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import PIL.ExifTags
import PIL.Image
from django.db.models import Q

from annotation.images.items import KEY_LENGTH, find_without_files, sync_images, write_image
from annotation.models import Image, Item, Project
from imports.image_names import ImageNames
from twinread.errors import InputError, Message
from twinread.formats.finished import Picture
from twinread.images import PreparedImage, prepare
from twinread.text import fold

BATCH = 64
THREADS = min(os.cpu_count() or 1, 8)

_KEY = re.compile(rf"[A-Za-z0-9_-]{{1,{KEY_LENGTH}}}")


class _File(NamedTuple):
    original_sha256: str
    prepared: PreparedImage
    """Its bytes are in the spool folder instead."""


class ImageMatcher:
    """Matches pictures to items.

    Files stay in the `spool` folder until `store`, so that a refused import leaves none behind.
    """

    def __init__(self, project: Project, spool: Path) -> None:
        self._project, self._spool = project, spool
        self._erased = set(project.erasures.values_list("key", flat=True))
        self._items: dict[str, Item] = {}
        self._new: dict[str, PreparedImage] = {}
        self._matches: dict[Picture, Item | InputError] = {}
        self.rotated: set[Picture] = set()
        """The photos that were rotated according to their EXIF orientation."""

    def match_all(self, pictures: Sequence[Picture], report: Callable[[int, int], None]) -> None:
        with ThreadPoolExecutor(THREADS) as pool:
            for start in range(0, len(pictures), BATCH):
                report(start, len(pictures))
                batch = pictures[start : start + BATCH]
                self._match(dict(zip(batch, pool.map(self._open, batch), strict=True)))

    def get_item(self, picture: Picture) -> Item:
        """Return a picture's item, unsaved if it is new, or raise the error in matching it.

        Pictures with the same pixels and id share one item.
        """
        if isinstance(match := self._matches[picture], InputError):
            raise match
        return match

    def store(self, report: Callable[[int, int], None]) -> None:
        """Write the new items' files, and give those items their images, still unsaved."""
        images: dict[str, Image] = {}
        with ThreadPoolExecutor(THREADS) as pool:
            waiting = list(self._new.values())
            for start in range(0, len(waiting), BATCH):
                report(start, len(waiting))
                images |= {
                    i.sha256: i for i in pool.map(self._store, waiting[start : start + BATCH])
                }
        sync_images(images.values())
        for item in self._items.values():
            if item.pk is None:
                item.image = images[item.image_id]

    def restore_files(self) -> None:
        """Write the saved items' files again if another project's erasure has deleted them."""
        images = [i.image for i in self._items.values() if i.pk and i.image_id in self._new]
        with ThreadPoolExecutor(THREADS) as pool:
            lost = find_without_files(images, pool)
        sync_images([self._store(self._new[sha256]) for sha256 in lost])

    def _open(self, picture: Picture) -> _File | InputError | None:
        if picture.read is None:
            return None
        try:
            prepared = prepare(data := picture.read())
        except InputError as error:
            return error.at(picture.name)
        if _has_exif_rotation(data):
            self.rotated.add(picture)
        (self._spool / prepared.sha256).write_bytes(prepared.content)
        (self._spool / f"{prepared.sha256}.small").write_bytes(prepared.thumbnail)
        return _File(
            hashlib.sha256(data).hexdigest(), replace(prepared, content=b"", thumbnail=b"")
        )

    def _store(self, prepared: PreparedImage) -> Image:
        content = (self._spool / prepared.sha256).read_bytes()
        thumbnail = (self._spool / f"{prepared.sha256}.small").read_bytes()
        return write_image(replace(prepared, content=content, thumbnail=thumbnail))

    def _match(self, files: dict[Picture, _File | InputError | None]) -> None:
        hashes = [file.prepared.sha256 for file in files.values() if isinstance(file, _File)]
        could_match = (
            Q(key__in=[picture.id for picture in files] + [h[:KEY_LENGTH] for h in hashes])
            | Q(image__in=hashes)
            | Q(original_sha256__in=[p.withheld_sha256 for p in files if p.withheld_sha256])
        )
        candidates = [
            self._intern(item)
            for item in self._project.items.filter(could_match).select_related("image")
        ]
        for picture, file in files.items():
            try:
                if isinstance(file, InputError):
                    raise file
                item = (
                    self._match_by_pixels(picture, file, candidates)
                    if file
                    else self._match_by_name(picture, candidates)
                )
                _require_size(picture, item)
                self._matches[picture] = item
            except InputError as error:
                self._matches[picture] = error

    def _intern(self, item: Item) -> Item:
        """Return the one shared instance of an item."""
        return self._items.setdefault(item.key, item)

    def _match_by_pixels(self, picture: Picture, file: _File, candidates: Sequence[Item]) -> Item:
        """Return the item for a picture that came with its file."""
        prepared = file.prepared
        own_key = prepared.sha256[:KEY_LENGTH]
        key = picture.id if _KEY.fullmatch(picture.id) else own_key
        if same := [item for item in candidates if item.image_id == prepared.sha256]:
            return min(same, key=lambda item: item.key != key)
        if self._erased & {key, own_key}:
            raise InputError(Message("A lead has erased this picture, or a part of it, for good."))
        image = Image(sha256=prepared.sha256, width=prepared.width, height=prepared.height)
        item = self._intern(
            Item(
                project=self._project,
                key=key,
                image=image,
                name=picture.name,
                original_sha256=file.original_sha256,
            )
        )
        if item.image_id != prepared.sha256:
            raise InputError(Message("The id “%(id)s” belongs to another picture here.", id=key))
        self._new[prepared.sha256] = prepared
        return item

    def _match_by_name(self, picture: Picture, candidates: Sequence[Item]) -> Item:
        """Return the existing item for a picture that came without its file."""
        by_id = [item for item in candidates if item.key == picture.id]
        sha256 = picture.withheld_sha256
        by_file = [item for item in candidates if sha256 and item.original_sha256 == sha256]
        if match := by_id or by_file:  # The pages of a TIFF share their file's hash.
            return min(match, key=lambda item: item.name != picture.name)
        try:
            named = self._names.find(picture.name)
        except InputError as error:
            for tail in picture.tails():
                with suppress(InputError):
                    # Refuse an image in another folder whose name only has the same ending.
                    if fold((named := self._names.find(tail)).name) == fold(tail):
                        break
            else:
                hint = Message("The file does not bring this image, so import it first.")
                raise InputError(*error.problems, hint) from None
        return self._items.get(named.key) or self._intern(
            Item.objects.select_related("image").get(pk=named.item_id)
        )

    @cached_property
    def _names(self) -> ImageNames:
        return ImageNames(self._project)


def _has_exif_rotation(data: bytes) -> bool:
    with suppress(Exception), PIL.Image.open(BytesIO(data), formats=["JPEG"]) as image:
        return image.getexif().get(PIL.ExifTags.Base.Orientation) in range(2, 9)
    return False


def _require_size(picture: Picture, item: Item) -> None:
    if picture.size and picture.size != item.image.size:
        raise InputError(
            Message(
                "The gold is for an image of %(given)s pixels, and %(name)s has %(found)s.",
                given="{} × {}".format(*picture.size),
                name=item.name,
                found="{} × {}".format(*item.image.size),
            )
        )
