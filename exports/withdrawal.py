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
from exports.release_index import ReleaseIndex, forget_results, is_large
from exports.signals import releases_withdrawn
from twinread.formats.release import BENCHMARK, CHECKSUMS, DATASHEET, lists_item


def holds_item(release: Release, item: Item) -> bool:
    """Return whether a release has this image. Without an index, this reads its benchmark.json."""
    if is_large(release) and (index := ReleaseIndex(release)).exists():
        return index.has_item(item.key)
    with default_storage.open(f"{release.folder}/{BENCHMARK}") as file:
        return lists_item(file, item.key)


def withdraw_releases(item: Item, lead: User, **_: object) -> None:
    for unfrozen in item.project.releases.filter(frozen_at=None).select_related("job"):
        jobs.cancel(unfrozen.job)  # It may have read the item already.
    releases = [each for each in item.project.releases.frozen() if holds_item(each, item)]
    for release in releases:
        release.withdrawn_at = timezone.now()
        release.save(update_fields=["withdrawn_at"])
        forget_results(release)
        audit.record(audit.Event.WITHDRAWN, lead, item.project.slug, release.version)
        transaction.on_commit(partial(delete_text_files, release))
    releases_withdrawn.send(Release, releases=releases, item=item)


def delete_text_files(release: Release) -> None:
    for name in (BENCHMARK, DATASHEET, CHECKSUMS):
        default_storage.delete(f"{release.folder}/{name}")
