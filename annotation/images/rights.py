"""Where a project's images came from, and what may be done with them."""

from collections import Counter
from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count

from accounts import audit
from accounts.models import User
from annotation.db.chunks import chunks_of
from annotation.images.visibility import Audience, visible_to
from annotation.models import Flag, Item, Project
from twinread.rights import check_rights, is_known


@transaction.atomic
def set_rights(
    item_ids: Sequence[int],
    *,
    source: str = "",
    url: str = "",
    licence: str = "",
    redistributable: bool | None = None,
) -> None:
    """Change the given rights fields of these images, and leave the others."""
    texts = {"source": source, "url": url, "licence": licence}
    check_rights(texts)
    given = {**texts, "redistributable": redistributable}
    if changes := {name: value for name, value in given.items() if value not in ("", None)}:
        for chunk in chunks_of(item_ids):
            Item.objects.filter(pk__in=chunk).update(**changes)


def count_restricted(project: Project) -> int:
    """Count the images that researchers and hosted models may not see."""
    # Few images can be restricted, and indexes find those without reading the others.
    items = project.items.values("pk")
    candidates = (
        Flag.objects.filter(reason=Flag.Reason.PERSONAL)
        .values("item")
        .union(
            items.filter(redistributable=False),
            items.filter(state=Item.State.REJECTED),
            items.filter(state__in=Item.State.values, excluded=True),
        )
    )
    return project.items.filter(pk__in=candidates).exclude(visible_to(Audience.RESEARCHER)).count()


def count_licences(project: Project) -> Counter[str]:
    return Counter(dict(project.items.values_list("licence").annotate(Count("pk"))))


def unknown_licences(project: Project) -> list[str]:
    """Return the spellings with which this project's images say that their licence is unknown."""
    return [licence for licence in count_licences(project) if not is_known(licence)]


@transaction.atomic
def allow_restricted_images(project: Project, allowed: bool, by: User | None = None) -> None:
    """Set whether hosted models may be sent images that are flagged or withheld."""
    project.sends_restricted_images = allowed
    row = Project.objects.filter(pk=project.pk, sends_restricted_images=not allowed)
    if row.update(sends_restricted_images=allowed):
        event = audit.Event.SENDING_ALLOWED if allowed else audit.Event.SENDING_STOPPED
        audit.record(event, by, project.slug)
