"""Who may see an image's pixels. Every page, download, run and draft asks `visible_to`."""

from enum import Enum, auto

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Flag, Item


class Audience(Enum):
    LEAD = auto()
    TEAM = auto()
    """Annotators, adjudicators and reviewers, for the images that the queue gives them."""
    RESEARCHER = auto()
    PUBLIC = auto()
    """Anyone, for the images of a published release."""
    HOSTED_MODEL = auto()
    """Any model behind an address, since even one on localhost may pass the image on."""
    LOCAL_MODEL = auto()
    """A model that runs inside a worker."""


def visible_to(audience: Audience, item: str = "") -> Q:
    """Return the condition that `audience` may see an image.

    It is a condition on items or, with a path such as `item="subject__item"`, on related rows.
    """
    path = f"{item}__" if item else ""
    if audience in (Audience.LEAD, Audience.LOCAL_MODEL):
        return Q()
    # A lead who excludes a flagged image has confirmed the flag, until they return the image.
    flags = Flag.objects.filter(
        Q(outcome=Flag.Outcome.OPEN) | Q(outcome=Flag.Outcome.EXCLUDED, item__excluded=True),
        item=OuterRef(item or "pk"),
        reason=Flag.Reason.PERSONAL,
    )
    not_personal = ~Exists(flags) & ~Q((f"{path}rejected_for", Item.Rejection.PERSONAL))
    if audience is Audience.TEAM:
        return not_personal & Q((f"{path}excluded", False))
    unrestricted = not_personal & Q((f"{path}redistributable", True))
    if audience in (Audience.RESEARCHER, Audience.PUBLIC):
        return unrestricted
    return unrestricted | Q((f"{path}project__sends_restricted_images", True))


def hidden_keys(items: QuerySet[Item], audience: Audience) -> set[str]:
    """Return the keys of those of `items` that `audience` may not see."""
    if not (visible := visible_to(audience)):
        return set()
    return set(items.exclude(visible).values_list("key", flat=True))
