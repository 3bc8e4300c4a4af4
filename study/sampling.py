"""Drawing images at random from a selection."""

from collections.abc import Sequence
from random import SystemRandom

from django.db.models import QuerySet

from annotation.db.chunks import chunks_of
from annotation.models import Item


def draw_items(eligible: QuerySet[Item], item_ids: Sequence[int], size: int | None) -> list[int]:
    """Return `size` of the eligible ids at random, or all of them.

    This reads the whole selection, so call it before taking a lock, and check the result again.
    """
    ids = eligible.order_by("pk").values_list("pk", flat=True)
    pool = [pk for chunk in chunks_of(item_ids) for pk in ids.filter(pk__in=chunk)]
    return pool if size is None else SystemRandom().sample(pool, min(size, len(pool)))
