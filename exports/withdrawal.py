"""Withdrawing the releases that contain an image which is erased or blacked out."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from annotation import jobs
from annotation.models import Item
from exports.models import Release
from exports.signals import releases_withdrawn
from twinread.formats.release import BENCHMARK, CHECKSUMS, DATASHEET, lists_item


def releases_with(item: Item) -> list[Release]:
    def holds(release: Release) -> bool:
        with default_storage.open(f"{release.folder}/{BENCHMARK}") as file:
            return lists_item(file, item.key)

    return list(filter(holds, item.project.releases.frozen()))


def withdraw_releases(item: Item, lead: User, **_: object) -> None:
    for unfrozen in item.project.releases.filter(frozen_at=None).select_related("job"):
        jobs.cancel(unfrozen.job)  # It may have read the item already.
    releases = releases_with(item)
    for release in releases:
        release.withdrawn_at = timezone.now()
        release.save(update_fields=["withdrawn_at"])
        audit.record(audit.Event.WITHDRAWN, lead, item.project.slug, release.version)
        transaction.on_commit(partial(delete_text_files, release))
    releases_withdrawn.send(Release, releases=releases, item=item)


def delete_text_files(release: Release) -> None:
    for name in (BENCHMARK, DATASHEET, CHECKSUMS):
        default_storage.delete(f"{release.folder}/{name}")
