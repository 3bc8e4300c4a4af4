"""The cards in the grid of images."""

from collections.abc import Iterator, Sequence

from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from adjudication.releasable import waiting_sent_back
from annotation.models import Flag, Item
from frontend.templatetags.figures import state_chip


def list_cards(items: Sequence[Item], grid_url: str, query: str) -> Iterator[dict[str, str]]:
    """Yield each card's values. Translating and branching in the template takes twice as long."""
    ids = [item.pk for item in items]
    flags = Flag.objects.filter(item__in=ids, outcome=Flag.Outcome.OPEN)
    flagged = set(flags.values_list("item", flat=True))
    sent_back = set(waiting_sent_back().filter(item__in=ids).values_list("item", flat=True))
    select, rendered = _("Select %(name)s"), dict[object, SafeString]()
    for item in items:
        marks = item.pk in flagged, item.pk in sent_back, bool(item.lookalike_id)
        if (key := (item.state, item.excluded, item.language, marks)) not in rendered:
            rendered[key] = _chips(item, *marks)
        yield {
            "id": str(item.pk),
            "name": item.name,
            "select": select % {"name": item.name},
            "url": f"{grid_url}/{item.key}{'?' if query else ''}{query}",
            "thumbnail": item.thumbnail_url,
            "chips": rendered[key],
        }


def _chips(item: Item, flagged: bool, sent_back: bool, lookalike: bool) -> SafeString:
    chips = state_chip(item)
    for is_shown, style, text in (
        (flagged, "chip bad", _("Flagged")),
        (sent_back, "chip warn", _("Sent back")),
        (lookalike, "chip warn", _("Near-duplicate")),
        (item.language != "und", "hint", item.language),
    ):
        if is_shown:
            chips = format_html('{} <span class="{}">{}</span>', chips, style, text)
    return chips
