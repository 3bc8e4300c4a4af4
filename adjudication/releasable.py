"""Whether an image can be released. Releases, samples, targets and the dashboard all ask here."""

from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, TextChoices, Value, When
from django.utils.translation import gettext_lazy as _

from adjudication.models import Recheck
from annotation.images.flags import is_flagged
from annotation.models import Flag, Item, Project


class Hold(TextChoices):
    """What keeps an image out of releases, whether or not it has gold."""

    EXCLUDED = "excluded", _("Excluded")
    FLAGGED = "flagged", _("Flagged")
    SENT_BACK = "sent_back", _("Sent back")


def release_status() -> Case:
    """Return an expression on items: their `Hold` if they have one, and otherwise their state.

    An image can be released exactly when this is `Item.State.GOLD`.
    """
    return Case(
        When(excluded=True, then=Value(Hold.EXCLUDED.value)),
        When(is_flagged(), then=Value(Hold.FLAGGED.value)),
        When(is_sent_back(), then=Value(Hold.SENT_BACK.value)),
        default=F("state"),
    )


def releasable_items(project: Project) -> QuerySet[Item]:
    """Return the images that a release would take now."""
    return project.items.filter(state=Item.State.GOLD).exclude(pk__in=held_ids(project))


def held_items(project: Project) -> QuerySet[Any]:
    """Return the images that have a `Hold`, which is in their `status`."""
    # Flags and rechecks are few, so starting from them is quicker than testing every image.
    flagged = Flag.objects.filter(outcome=Flag.Outcome.OPEN).values("item")
    sent_back = waiting_sent_back().values("item")
    excluded = project.items.filter(state__in=Item.State.values, excluded=True).values("pk")
    candidates = project.items.filter(Q(pk__in=flagged.union(sent_back, excluded)))
    return candidates.annotate(status=release_status()).filter(status__in=Hold.values)


def held_ids(project: Project) -> QuerySet[Item, int]:
    return held_items(project).values_list("pk", flat=True)


def is_sent_back() -> Exists:
    """Return a condition on items: their gold waits for an adjudicator to look at it again."""
    return Exists(waiting_sent_back().filter(item=OuterRef("pk")))


def waiting_sent_back() -> QuerySet[Recheck]:
    return Recheck.objects.filter(reason=Recheck.Reason.SENT_BACK, changed=None)
