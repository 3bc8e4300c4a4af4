"""The images of a frozen release that a reader may no longer be given."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from django.core.files.storage import default_storage

from annotation.access import Access
from annotation.images.visibility import Audience, hidden_keys
from annotation.models import Item
from exports.models import Release
from twinread.errors import Message
from twinread.formats.release import CHECKSUMS


def hidden_among(access: Access, items: Iterable[Item]) -> set[str]:
    """Return the keys of those released images whose pixels this person may not see."""
    queryset = access.project.items.filter(pk__in=[item.pk for item in items])
    return hidden_keys(queryset, access.release_audience)


def count_hidden(release: Release, audience: Audience) -> int:
    """Count the image files of a release that `audience` may not see now."""
    if not (hidden := hidden_keys(release.project.items.all(), audience)):
        return 0
    with default_storage.open(f"{release.folder}/{CHECKSUMS}") as file:
        paths = (PurePosixPath(line.split()[1].decode()) for line in file)
        return sum(path.parent.name == "images" and path.stem in hidden for path in paths)


def download_refusal(release: Release, access: Access) -> Message | None:
    """Return why this person cannot download the release with its images, or None if they can.

    A release's bytes never change, so an image that was flagged or withheld after the freeze
    cannot be left out of its zip.
    """
    if not (count := count_hidden(release, access.release_audience)):
        return None
    return Message(
        "Images of this version that are now flagged for personal details or withheld: %(count)s. "
        "Only its JSON can be downloaded. Ask a lead to reply to the flags or to freeze a new "
        "version.",
        count=count,
    )
