"""Finding near-duplicates by their perceptual hashes.

Two hashes that differ in seven bits at most have a quarter that differs in one at most. So it is
enough to look up each quarter and its sixteen neighbours in an index.
"""

from django.db.models import Q

from annotation.images.visibility import Audience, visible_to
from annotation.models import Image, Item, Project
from twinread.splits import group_near_duplicates

MAX_DIFFERENT_BITS = 7
MAX_COMPARED = 2000
"""Plain pictures all share a hash."""
_QUARTERS = [f"likeness_{place}" for place in range(4)]
_BITS = 16


def quarters_of(likeness: int) -> dict[str, int]:
    """Split a perceptual hash into the four fields of an `Image`."""
    return {name: (likeness >> _BITS * n) % (1 << _BITS) for n, name in enumerate(_QUARTERS)}


def earlier_lookalike(item: Item) -> int | None:
    """Return the id of the most similar image that the project had before this one."""
    own = [getattr(item.image, name) for name in _QUARTERS]
    near = Q()
    for name, quarter in zip(_QUARTERS, own, strict=True):
        near |= Q(**{f"{name}__in": [quarter, *(quarter ^ (1 << bit) for bit in range(_BITS))]})
    # Images first: a planner that starts from the project would read every one of its items.
    images = Image.objects.filter(near).values_list("pk", *_QUARTERS)[:MAX_COMPARED]
    distances = {
        sha256: distance
        for sha256, *quarters in images
        if (distance := sum((a ^ b).bit_count() for a, b in zip(own, quarters, strict=True)))
        <= MAX_DIFFERENT_BITS
        and sha256 != item.image_id
    }
    found = Item.objects.filter(image__in=distances).values_list("image", "pk", "project")
    earlier = [(distances[i], pk) for i, pk, of in found if of == item.project_id and pk < item.pk]
    return min(earlier)[1] if earlier else None


def shown_lookalike(item: Item) -> Item | None:
    """Return the image's near-duplicate, unless members may not see it."""
    if item.lookalike_id is None:
        return None
    twin = Item.objects.filter(pk=item.lookalike_id).select_related("image")
    return twin.filter(visible_to(Audience.TEAM)).first()


def near_duplicate_groups(project: Project) -> dict[str, int]:
    """Return a number for each of a project's images, by key. Near-duplicates share theirs."""
    rows = list(project.items.values_list("key", *(f"image__{name}" for name in _QUARTERS)))
    hashes = [sum(quarter << _BITS * n for n, quarter in enumerate(row[1:])) for row in rows]
    groups = group_near_duplicates(hashes, MAX_DIFFERENT_BITS)
    return {row[0]: group for row, group in zip(rows, groups, strict=True)}
