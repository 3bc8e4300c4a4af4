"""Blacking out part of an image, and erasing an image. Nothing else deletes history."""

from collections.abc import Sequence
from functools import partial

from django.core.cache import cache
from django.core.files.storage import default_storage
from django.db import transaction

from accounts import audit
from accounts.models import User
from annotation.db.pacing import in_short_transactions
from annotation.images.items import save_image
from annotation.models import Answer, GuidelinePicture, Image, Item, Seat
from annotation.queue.seats import lock_item
from annotation.signals import item_erased
from twinread import images
from twinread.boxes import Box, require_inside
from twinread.errors import InputError, Message


def black_out(item: Item, boxes: Sequence[Box], lead: User) -> None:
    """Paint boxes black. The item keeps its id and its answers; see `blackouts.py`."""
    original = item.image
    for box in boxes:
        require_inside(box, original.size)
    with default_storage.open(original.path) as file:
        painted = images.black_out(file.read(), boxes)
    if painted.sha256 == original.sha256:
        raise InputError(Message("That part of the image is black already."))
    with transaction.atomic():
        _begin(item, lead, boxes)
        item.image = save_image(painted)
        item.save(update_fields=["image"])
        discard_unused([original.pk])


@transaction.atomic
def erase(item: Item, lead: User) -> None:
    """Delete an item with all of its answers, gold and questions."""
    _begin(item, lead)
    Seat.objects.filter(subject__item=item).delete()
    Answer.objects.filter(assignment__subject__item=item).delete()
    item.delete()
    discard_unused([item.image_id])
    transaction.on_commit(cache.clear)  # Cached figures can quote its gold.


def other_projects_with(item: Item) -> int:
    """Count the other projects that use the picture. Its file stays while there are any."""
    users = Item.objects.filter(image=item.image_id).values_list("project", flat=True)
    shown = GuidelinePicture.objects.filter(image=item.image_id).values_list("project", flat=True)
    return len(set(users.union(shown)) - {item.project_id})


def _begin(item: Item, lead: User, boxes: Sequence[Box] = ()) -> None:
    """Lock the item, tell the other apps, and record the erasure of `boxes` or else of it all."""
    whole = not boxes
    default_storage.exists(item.image.path)  # Raises if storage is down, so no pixels stay behind.
    project = item.project.lock()
    lock_item(item.pk)
    if not project.items.filter(pk=item.pk, image=item.image_id).exists():
        raise InputError(Message("The image has changed meanwhile. Look at it again."))
    event = audit.Event.ERASED if whole else audit.Event.BLACKED_OUT
    audit.record(event, lead, project.slug, images=[item.key])
    item_erased.send(Item, item=item, whole=whole, lead=lead)
    project.guideline_pictures.filter(image=item.image_id).delete()
    project.erasures.create(key=item.key, whole=whole, boxes=list(boxes), author=lead)


def discard_unused(sha256s: Sequence[str]) -> None:
    """After the commit, delete those of these pictures that no project uses."""
    transaction.on_commit(partial(in_short_transactions, sorted(sha256s), _delete_unused))


def _delete_unused(sha256s: list[str]) -> None:
    """Delete unused pictures. Their files go under the rows' locks: see `insert_images`."""
    rows = Image.objects.filter(pk__in=sha256s)
    list(rows.select_for_update().order_by("pk").values_list("pk"))
    unused = list(rows.filter(items=None, guideline_pictures=None))
    for image in unused:
        default_storage.delete(image.path)
        default_storage.delete(image.thumbnail_path)
    Image.objects.filter(pk__in=[image.pk for image in unused]).delete()
