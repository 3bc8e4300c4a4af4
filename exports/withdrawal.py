"""Withdrawing the releases that contain an image which is erased or blacked out."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.models import User
from annotation import jobs
from annotation.models import Item
from exports.models import Publication, Release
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
        end_publications(release.publications.all())
        audit.record(audit.Event.WITHDRAWN, lead, item.project.slug, release.version)
        transaction.on_commit(partial(delete_text_files, release))
    releases_withdrawn.send(Release, releases=releases, item=item)


def end_publications(publications: QuerySet[Publication]) -> None:
    """Take public copies down and delete their content. Call it with the project locked."""
    for publication in publications.filter(ended_at=None).select_related("job").defer("open_ids"):
        if not publication.folder:
            jobs.cancel(publication.job)
            continue
        # `open_ids` of a published one stays, to warn a lead who hides those answers later.
        row = Publication.objects.filter(pk=publication.pk)
        row.update(ended_at=timezone.now(), facts={}, examples=[], croissant="", warnings=[])
        row.filter(published_at=None).update(open_ids="")
        transaction.on_commit(partial(delete_text_files, publication), robust=True)


def delete_text_files(release: Release | Publication) -> None:
    for name in (BENCHMARK, DATASHEET, CHECKSUMS):
        default_storage.delete(f"{release.folder}/{name}")
